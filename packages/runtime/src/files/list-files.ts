import { readdirSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { compareStrings, type FileInfo, MillraceError, nearestName } from '@millrace/core';
import { pace } from '../task/pacer.ts';
import { matchGlob } from './glob.ts';
import { codeOf, doing, ioFailed } from './io-failed.ts';

export function versionOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}`;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (cause) {
    if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(codeOf(cause) ?? '')) return undefined;
    throw ioFailed('read', path, cause);
  }
}

function infoOf(path: string, stats: Stats): FileInfo {
  // The kernel's own files claim to be empty, and are not.
  const sized = stats.isFile() && !(stats.size === 0 && path.startsWith('/proc/'));
  return { path, size: sized ? stats.size : null, version: versionOf(stats) };
}

/** The identities of the folders that a path goes through. */
type Way = readonly string[];

/** The way one folder further, or null if a link has led back to a folder that is on it. */
function enter(above: Way, { dev, ino }: Stats): Way | null {
  const identity = `${dev}:${ino}`;
  return above.includes(identity) ? null : [...above, identity];
}

/** Gives the way from `base` to a folder beneath it, or null if a link on that way leads back up. */
function waysFrom(base: string): (folder: string) => Way | null {
  const ways = new Map<string, Way | null>();
  return function wayTo(folder): Way | null {
    let way = ways.get(folder);
    if (way !== undefined) return way;
    const above = dirname(folder) === folder || basename(folder) === '..' ? [] : wayTo(dirname(folder));
    const path = join(base, folder);
    const stats = doing('read', path, () => statSync(path));
    way = above && enter(above, stats);
    ways.set(folder, way);
    return way;
  };
}

const isData = (name: string) => !name.startsWith('.') && name !== '_SUCCESS';

function notFound(path: string): MillraceError {
  const neighbours = statOf(dirname(path))?.isDirectory() ? doing('read', path, () => readdirSync(dirname(path))) : [];
  const nearest = nearestName(basename(path), neighbours);
  const hint = nearest === undefined ? '' : ` Did you mean ${join(dirname(path), nearest)}?`;
  return new MillraceError('FILE_NOT_FOUND', `There is no file ${path}.${hint}`, { file: path });
}

/** The files that a path, a folder or a glob names. A folder gives all beneath it but hidden files and `_SUCCESS`. */
export async function listFiles(pattern: string): Promise<FileInfo[]> {
  if (pattern === '-' || pattern === '/dev/stdin') return [{ path: '-', size: null, version: '' }];
  const files: FileInfo[] = [];
  const seen = new Set<string>();
  async function add(path: string, above: Way): Promise<void> {
    if (seen.has(path)) return;
    seen.add(path);
    await pace();
    const stats = statOf(path);
    if (!stats) throw notFound(path);
    if (!stats.isDirectory()) return void files.push(infoOf(path, stats));
    const way = enter(above, stats);
    if (!way) return;
    for (const name of doing('read', path, () => readdirSync(path)).filter(isData)) {
      await add(join(path, name), way);
    }
  }

  // A name that exists is itself, whatever brackets it holds.
  const isGlob = !statOf(pattern) && /[*?[{(]/.test(pattern);
  if (isGlob) {
    const { base, paths } = await matchGlob(pattern);
    const wayTo = waysFrom(base);
    for (const path of paths) {
      const above = wayTo(dirname(path));
      if (above && basename(path) !== '_SUCCESS') await add(join(base, path), above);
    }
  } else {
    await add(pattern, []);
  }
  if (files.length === 0) {
    const message = isGlob ? `No file matches ${pattern}.` : `The folder ${pattern} holds no files.`;
    throw new MillraceError('FILE_NOT_FOUND', message, { file: pattern });
  }
  return files.sort((a, b) => compareStrings(a.path, b.path));
}
