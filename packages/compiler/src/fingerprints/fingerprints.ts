import { type FunctionFingerprint, messageOf, type UserFunction } from '@millrace/core';
import { reachedFrom } from '../closures/captured.ts';
import type { Closures } from '../closures/closures.ts';
import { Inspector } from '../closures/inspector.ts';
import { Names, patchedMethods } from '../closures/named.ts';
import { stampsOfPackage, versionsOfPackage } from './packages.ts';
import { type Tools, Unseen, Walk } from './walk.ts';

function hashedOnce(textOf: (folder: string) => string): (folder: string) => string {
  const hashes = new Map<string, string>();
  return (folder) => {
    if (!hashes.has(folder)) hashes.set(folder, process.getBuiltinModule('node:crypto').hash('sha256', textOf(folder)));
    return hashes.get(folder) as string;
  };
}

/** The fingerprints of an action's functions, as they are now. `jobOf` gives the module that made one, if any did. */
export function fingerprintsOf(
  functions: readonly UserFunction[],
  closures: Closures,
  jobOf: (fn: UserFunction) => Tools['job'] = () => undefined,
): Map<UserFunction, FunctionFingerprint> {
  const [stampsOf, versionsOf] = [stampsOfPackage, versionsOfPackage].map(hashedOnce);
  const inspector = new Inspector();
  const tools = { inspector, names: new Names(), patches: patchedMethods(), stampsOf, versionsOf };

  function printOf(fn: UserFunction): FunctionFingerprint {
    const { root, sharedState } = closures.of(fn);
    // What a task gives would depend on the tasks before it.
    if (sharedState) return { whyNot: sharedState.why };
    try {
      const captures = [...reachedFrom([root])].map(({ index }) => index);
      return { ...new Walk({ ...tools, job: jobOf(fn) }).run(fn), captures };
    } catch (error) {
      return { whyNot: error instanceof Unseen ? error.message : `cannot be read: ${messageOf(error)}` };
    }
  }

  try {
    return new Map(functions.map((fn) => [fn, printOf(fn)]));
  } finally {
    inspector.close();
  }
}
