import { chmodSync, mkdirSync, promises, readdirSync, renameSync, rmSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MillraceError, type OutputFolder } from '@millrace/core';
import { doing } from './io-failed.ts';
import { followLinks, plainFile } from './output-files.ts';
import { stageBeside } from './staging.ts';

function holdsOnlyParts(folder: string): boolean {
  return readdirSync(folder, { withFileTypes: true }).every((entry) =>
    entry.isDirectory()
      ? entry.name.includes('=') && holdsOnlyParts(join(folder, entry.name))
      : /^(part-\d+(-\d+)?(\.[\w.]+)?|_SUCCESS)$/.test(entry.name),
  );
}

/** Returns the folder that is there now, if any. Only an empty one, or an earlier result, may be replaced. */
function replaceable(path: string, target: string): Stats | undefined {
  const old = statSync(target, { throwIfNoEntry: false });
  if (!old) return undefined;
  const names = old.isDirectory() ? readdirSync(target) : undefined;
  if (names && (names.length === 0 || (names.includes('_SUCCESS') && holdsOnlyParts(target)))) return old;
  const what = names ? 'holds files that millrace did not write' : 'is a file';
  throw new MillraceError('IO_FAILED', `${path} ${what}, so it is not replaced. Remove it, or write elsewhere.`, {
    file: path,
  });
}

/** A folder that is filled beside its path, and then changes places with the old one. */
export function createFolder(path: string): OutputFolder {
  const target = doing('write', path, () => followLinks(path));
  doing('write', path, () => mkdirSync(dirname(target), { recursive: true }));
  const { fresh, aside, clear } = stageBeside(target);
  let durable: boolean;
  try {
    durable = doing('write', path, () => replaceable(path, target)) !== undefined;
    doing('write', path, () => mkdirSync(fresh, { mode: durable ? 0o700 : 0o777 }));
  } catch (error) {
    clear();
    throw error;
  }
  return {
    create(name) {
      doing('write', path, () => mkdirSync(dirname(join(fresh, name)), { recursive: true }));
      const file = plainFile(join(path, name), join(fresh, name), durable);
      return {
        ...file,
        abort() {
          rmSync(join(fresh, name), { force: true });
          file.abort();
        },
      };
    },
    async commit() {
      doing('write', path, () => {
        const old = replaceable(path, target);
        if (old) {
          chmodSync(fresh, old.mode & 0o7777);
          renameSync(target, aside);
        }
        try {
          renameSync(fresh, target);
        } catch (error) {
          if (old) renameSync(aside, target);
          throw error;
        }
      });
      // The new result is in place, so nothing may fail now. The old one takes the name of what is never put back,
      // or a kill in the middle of its removal could bring half of it back.
      await promises.rename(aside, fresh).catch(() => {});
      await Promise.allSettled([fresh, aside].map((old) => promises.rm(old, { recursive: true, force: true })));
      clear();
    },
    abort: clear,
  };
}
