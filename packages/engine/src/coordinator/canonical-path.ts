import { lstatSync, readlinkSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { NAMES_IGNORE_CASE, normalPath, schemeOf, withSlashes } from '@millrace/files/platform';

const MOST_LINKS = 40;

/** Follows links as far as they lead, even to nothing. */
function realPath(path: string, links = 0): string {
  try {
    return realpathSync.native(path);
  } catch {
    if (dirname(path) === path) return path;
    const at = join(realPath(dirname(path), links), basename(path));
    const isLink = statsOf(at, lstatSync)?.isSymbolicLink() && links < MOST_LINKS;
    return isLink ? realPath(resolve(dirname(at), readlinkSync(at)), links + 1) : at;
  }
}

/** Ignores errors, since whoever opens the path will report them. */
export function statsOf(path: string, stat = statSync) {
  try {
    return stat(path);
  } catch {
    return undefined;
  }
}

/** A canonical form of a path, so that two names for one file compare equal. */
export function canonicalPath(given: string): string {
  const path = normalPath(given);
  if (schemeOf(path) !== undefined) return path.replace(/^[^:]+/, (scheme) => scheme.toLowerCase()).replace(/\/$/, '');
  const real = withSlashes(realPath(resolve(path))).replace(/\/$/, '');
  return NAMES_IGNORE_CASE ? real.toLowerCase() : real;
}
