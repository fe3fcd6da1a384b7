import { readdirSync, type Stats, statSync } from 'node:fs';
import { basename, dirname, join, parse } from 'node:path';
import { compareStrings, type FileInfo, MillraceError, nearestName, pace } from '@millrace/core';
import { betweenCommits, type EnterFolder } from '../commit/commit-watch.ts';
import { codeOf, doing, ioFailed } from '../io-failed.ts';
import { identityOf, knownSize, NAMES_IGNORE_CASE, withSlashes } from '../platform.ts';
import { type GlobState, isMatch, MATCHED, mayBeGlob, parseGlob, plainNames, stepInto } from './glob.ts';

export function versionOf({ ino, size, mtimeMs }: Stats): string {
  return `${ino}:${size}:${mtimeMs}`;
}

/**
 * Whether a file is a copy of the one with `version`, or the same file through another mount. Inodes differ then. So
 * may times, since a copy can round them to the millisecond, and `tar` and `scp` keep only seconds.
 */
export function isReplica({ size, mtimeMs }: Stats, version: string): boolean {
  const [, listedSize, listedMs] = version.split(':').map(Number);
  const isCutFrom = (cut: number, ms: number) => cut === Math.floor(ms / 1000) * 1000;
  const sameTime = Math.abs(mtimeMs - listedMs) <= 1 || isCutFrom(mtimeMs, listedMs) || isCutFrom(listedMs, mtimeMs);
  return size === listedSize && sameTime;
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path);
  } catch (cause) {
    if (['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'].includes(codeOf(cause) ?? '')) return undefined;
    throw ioFailed('read', path, cause);
  }
}

/** Some file systems count in steps of this many milliseconds. */
const COARSEST_TICK_MS = 2000;

/** Where times are coarse, a file that has just been written may change again and keep its time. */
function changeTime({ ctimeMs }: Stats): number {
  return ctimeMs % 1000 === 0 && Math.abs(Date.now() - ctimeMs) < COARSEST_TICK_MS ? Math.random() : ctimeMs;
}

function infoOf(path: string, stats: Stats): FileInfo {
  return { path, size: knownSize(path, stats), version: versionOf(stats), changed: changeTime(stats) };
}

function notFound(path: string): MillraceError {
  const neighbours = statOf(dirname(path))?.isDirectory() ? doing('read', path, () => readdirSync(dirname(path))) : [];
  const nearest = nearestName(basename(path), neighbours);
  const hint = nearest === undefined ? '' : ` Did you mean ${join(dirname(path), nearest)}?`;
  return new MillraceError('FILE_NOT_FOUND', `There is no file ${path}.${hint}`, { file: path });
}

/** The files beneath `base` that a glob matches. */
async function walk(base: string, glob: GlobState, enter: EnterFolder): Promise<FileInfo[]> {
  const files: FileInfo[] = [];

  /** `above` identifies the folders on the way here, so that a link back to one of them is not followed. */
  async function visit(folder: string, state: GlobState, above: readonly string[]): Promise<void> {
    const identity = doing('read', folder, () => identityOf(folder));
    if (above.includes(identity)) return;
    await enter(folder);
    const spelled = plainNames(state);
    const names = new Set(spelled ?? doing('read', folder, () => readdirSync(folder)));
    for (const name of names) {
      await pace();
      const next = stepInto(state, name, names);
      if (next.size === 0) continue;
      const path = withSlashes(join(folder, name));
      const stats = statOf(path);
      if (stats?.isDirectory()) await visit(path, next, name === '.' || name === '..' ? [] : [...above, identity]);
      else if (stats && isMatch(next)) files.push(infoOf(path, stats));
      else if (!spelled && isMatch(next)) throw notFound(path);
    }
  }

  await visit(base, glob, []);
  return files.sort((a, b) => compareStrings(a.path, b.path));
}

/**
 * Splits a pattern after its longest run of leading folders that exist. Those are literal, whatever characters they
 * hold.
 */
function splitPattern(pattern: string): [base: string, glob: string] {
  let cut = parse(pattern).root.length;
  for (let slash = pattern.indexOf('/', cut); slash >= 0; slash = pattern.indexOf('/', cut)) {
    if (!statOf(pattern.slice(0, slash))?.isDirectory()) break;
    cut = slash + 1;
  }
  return [pattern.slice(0, cut) || '.', pattern.slice(cut)];
}

/** The files that a path, a folder or a glob names. A folder gives all beneath it but hidden files and markers. */
export async function listFiles(pattern: string): Promise<FileInfo[]> {
  if (pattern === '-' || pattern === '/dev/stdin') return [{ path: '-', size: null, version: '' }];
  return betweenCommits(pattern, (enter) => listOnce(pattern, enter));
}

async function listOnce(pattern: string, enter: EnterFolder): Promise<FileInfo[]> {
  const stats = statOf(pattern);
  if (stats && !stats.isDirectory()) return [infoOf(pattern, stats)];
  let files: FileInfo[];
  if (stats) {
    files = await walk(pattern, MATCHED, enter);
  } else {
    const [base, glob] = splitPattern(pattern);
    if (!mayBeGlob(glob)) throw notFound(pattern);
    files = await walk(base, await parseGlob(glob, { ignoreCase: NAMES_IGNORE_CASE }), enter);
  }
  if (files.length > 0) return files;
  const message = stats ? `The folder ${pattern} holds no files.` : `No file matches ${pattern}.`;
  throw new MillraceError('FILE_NOT_FOUND', message, { file: pattern });
}
