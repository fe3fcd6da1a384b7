import { type Dirent, readdir } from 'node:fs';
import { relative } from 'node:path';
import { setImmediate } from 'node:timers/promises';
import { codeOf, ioFailed } from './io-failed.ts';

/** The leading folders of a pattern that hold no special character. */
const PLAIN_FOLDERS = /^(?:[^*?[{(\\]*\/)?/;
const HIDDEN = /(^|[/{(,|])\./;

type Listed = (error: NodeJS.ErrnoException | null, entries: Dirent[]) => void;

/**
 * What a pattern matches, and what lies beneath the folders among that; with a last `/`, only what lies beneath. The
 * paths start from `base`, the folder in which the search began.
 */
export async function matchGlob(pattern: string): Promise<{ base: string; paths: string[] }> {
  const { glob } = await import('tinyglobby');
  // From anywhere else, the library would list every folder on the way and work out a relative path for each entry.
  const [base] = pattern.match(PLAIN_FOLDERS) as RegExpMatchArray;
  const cwd = base || '.';
  // A leading `!` would make the rest a pattern to leave out.
  const rest = pattern.slice(base.length).replace(/^!(?!\()/, '[\\!]');

  // The library passes over a folder that it cannot list, whose rows would be lost.
  let failure: Error | undefined;
  const mayHoldMatches = (folder: string) => HIDDEN.test(rest) || !HIDDEN.test(relative(cwd, folder));
  const list = (folder: string, options: { withFileTypes: true }, done: Listed) =>
    readdir(folder, options, (error, entries) => {
      const exists = !['ENOENT', 'ENOTDIR'].includes(codeOf(error) ?? '');
      if (error && exists && mayHoldMatches(folder)) failure ??= ioFailed('read', folder, error);
      done(error, entries);
    });

  // It never gives a link to a folder, but it does give what lies beneath one.
  const patterns = rest.endsWith('/') ? [`${rest}**/*`] : [rest, `${rest}/**/*`];
  const fs = { readdir: list as typeof readdir };
  const found = await glob(patterns, { cwd, fs, expandDirectories: false, onlyFiles: false });
  if (failure) throw failure;
  // It matches a folder's entries in one go, which for a large one is enough for this turn of the event loop.
  await setImmediate();
  // `!(a)` matches the folder itself too.
  return { base: cwd, paths: found.filter((path) => path !== '.') };
}
