import { existsSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { MillraceError } from '@millrace/core';
import { FolderCommit, lockOf } from './folder-commit.ts';
import { SUCCESS } from './folder-modes.ts';

const MOST_LISTINGS = 10;

/** Every commit replaces `_SUCCESS`. */
function versionOf(folder: string): string {
  const path = join(folder, SUCCESS);
  const stats = existsSync(path) ? statSync(path, { bigint: true, throwIfNoEntry: false }) : undefined;
  return `${stats?.ino}:${stats?.ctimeNs}`;
}

export type EnterFolder = (folder: string) => Promise<void>;

/**
 * Makes a listing that sees no partial commit. `list` calls `enter` before it reads a folder, which waits for a commit
 * there, or undoes a killed one. If another commit has begun by the end, the listing is repeated.
 */
export async function betweenCommits<T>(pattern: string, list: (enter: EnterFolder) => Promise<T>): Promise<T> {
  for (let listings = 0; listings < MOST_LISTINGS; listings++) {
    const versions = new Map<string, string>();
    async function enter(folder: string): Promise<void> {
      for (;;) {
        versions.set(folder, versionOf(folder));
        if (!existsSync(lockOf(folder))) return;
        await FolderCommit.awaitEnd(folder);
      }
    }
    // A partition is changed by commits to the folder that holds it.
    let above = resolve(pattern);
    do {
      above = dirname(above);
      await enter(above);
    } while (basename(above).includes('='));

    const listing = list(enter);
    await listing.catch(() => {});
    const stands = ([folder, version]: [string, string]) =>
      !existsSync(lockOf(folder)) && versionOf(folder) === version;
    if ([...versions].every(stands)) return listing;
  }
  const message = `${pattern} was written to each time that it was listed. Run the job again when fewer jobs write to it.`;
  throw new MillraceError('INPUT_CHANGED', message, { file: pattern });
}
