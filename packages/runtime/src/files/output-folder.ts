import { chmodSync, mkdirSync, promises, readdirSync, renameSync, rmSync, type Stats, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { MillraceError, type OutputFolder } from '@millrace/core';
import { doing, ioFailed } from './io-failed.ts';
import { followLinks, plainFile } from './output-files.ts';
import { stageBeside } from './staging.ts';

// A result may have thousands of folders, so whatever walks one gives the event loop its turns.

async function holdsOnlyParts(folder: string): Promise<boolean> {
  for (const entry of await promises.readdir(folder, { withFileTypes: true })) {
    const isOwn = entry.isDirectory()
      ? entry.name.includes('=') && (await holdsOnlyParts(join(folder, entry.name)))
      : /^(part-\d+(-\d+)?(\.[\w.]+)?|_SUCCESS)$/.test(entry.name);
    if (!isOwn) return false;
  }
  return true;
}

/** One entry at a time: a recursive `rm` starts on all at once, and their answers then fill one long turn. */
async function removeFolder(folder: string): Promise<void> {
  for (const name of await promises.readdir(folder)) await promises.rm(join(folder, name), { recursive: true });
  await promises.rmdir(folder);
}

/** Returns the folder that is there now, if any. Only an empty one, or an earlier result, may be replaced. */
async function replaceable(path: string, target: string): Promise<Stats | undefined> {
  const old = doing('write', path, () => statSync(target, { throwIfNoEntry: false }));
  if (!old) return undefined;
  const names = old.isDirectory() ? doing('write', path, () => readdirSync(target)) : undefined;
  const refuse = (cause: unknown) => Promise.reject(ioFailed('write', path, cause));
  if (names?.length === 0 || (names?.includes('_SUCCESS') && (await holdsOnlyParts(target).catch(refuse)))) return old;
  const what = names ? 'holds files that millrace did not write' : 'is a file';
  throw new MillraceError('IO_FAILED', `${path} ${what}, so it is not replaced. Remove it, or write elsewhere.`, {
    file: path,
  });
}

/** A folder that is filled beside its path, and then changes places with the old one. */
export async function createFolder(path: string): Promise<OutputFolder> {
  const target = doing('write', path, () => followLinks(path));
  doing('write', path, () => mkdirSync(dirname(target), { recursive: true }));
  const { fresh, aside, clear } = stageBeside(target);
  let durable: boolean;
  try {
    durable = (await replaceable(path, target)) !== undefined;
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
      const old = await replaceable(path, target);
      doing('write', path, () => {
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
      await Promise.allSettled([fresh, aside].map(removeFolder));
      clear();
    },
    async abort() {
      await removeFolder(fresh).catch(() => {});
      clear();
    },
  };
}
