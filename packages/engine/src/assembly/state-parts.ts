// What a thread needs when its job has a state folder. The package is loaded only then.
import type { Calls, RememberedCalls, ShuffleFactory } from '@millrace/core';
import { shuffles } from '@millrace/shuffle';

/** The name of the shuffle whose files can be stored in the state folder. */
export const KEPT_SHUFFLE = 'state';

export interface StateSetup {
  /** The state folder. */
  readonly state?: string | undefined;
  /** The job's own folder in it. */
  readonly runFolder?: string | undefined;
  /** For `mapAsync`'s `perSecond`. */
  readonly clocks?: BigInt64Array | undefined;
}

export function callsOf({ state, clocks }: StateSetup): Calls {
  const byName = new Map<string, Promise<RememberedCalls>>();
  if (state === undefined) return { clocks };
  return {
    clocks,
    remembered(name) {
      const calls = byName.get(name) ?? import('@millrace/state').then((it) => it.rememberedCalls(state, name));
      byName.set(name, calls);
      return calls;
    },
  };
}

/** The `sort` shuffle, which makes one file for each task, set to write where that file can become a cache entry. */
export function keptShuffle(runFolder: string): ShuffleFactory {
  const { randomBytes } = process.getBuiltinModule('node:crypto');
  const tempPath = () => `${runFolder}/${randomBytes(16).toString('hex')}.tmp`;
  return (context) => shuffles.sort({ ...context, memory: { ...context.memory, tempPath } });
}
