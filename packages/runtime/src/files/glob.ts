import { type Dirent, readdir } from 'node:fs';
import { join } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { codeOf, ioFailed } from './io-failed.ts';

/** The leading folders of a pattern that hold no special character. */
const PLAIN_FOLDERS = /^(?:[^*?[{(\\]*\/)?/;

type Listed = (error: NodeJS.ErrnoException | null, entries: Dirent[]) => void;

/** The files and folders that match a pattern. */
export async function matchGlob(pattern: string): Promise<string[]> {
  const { glob } = await import('tinyglobby');
  // From anywhere else, the library would list every folder on the way and work out a relative path for each entry.
  const [base] = pattern.match(PLAIN_FOLDERS) as RegExpMatchArray;
  // It also passes over a folder that it cannot list, whose rows would be lost.
  let failure: Error | undefined;
  const list = (folder: string, options: { withFileTypes: true }, done: Listed) =>
    readdir(folder, options, (error, entries) => {
      if (error && !['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '')) failure ??= ioFailed('read', folder, error);
      done(error, entries);
    });
  // A leading `!` would make the rest of the pattern one to leave out.
  const found = await glob(pattern.slice(base.length).replace(/^!(?!\()/, '[\\!]'), {
    cwd: base || '.',
    expandDirectories: false,
    onlyFiles: false,
    onlyDirectories: pattern.endsWith('/'),
    fs: { readdir: list as typeof readdir },
  });
  if (failure) throw failure;
  // It matches a folder's entries in one go, which for a large one is enough for this turn of the event loop.
  await setImmediate();
  // `!(a)` matches the folder itself too.
  return found.filter((path) => path !== '.').map((path) => join(base, path));
}
