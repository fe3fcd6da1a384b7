import { statSync } from 'node:fs';

/** Below this, starting worker threads takes longer than the work that they would share. */
const SMALL_BYTES = 2 ** 20;

/** Whether every path is a plain file, and together they are small. Where that is so, no worker is started ahead of need. */
export function areSmallFiles(paths: readonly string[]): boolean {
  try {
    const sizes = paths.map((path) => statSync(path)).map((stats) => (stats.isFile() ? stats.size : Infinity));
    return paths.length > 0 && sizes.reduce((sum, size) => sum + size) < SMALL_BYTES;
  } catch {
    return false;
  }
}

/** For `loadJob`. The action that follows still starts workers if it needs them. */
export const NO_WORKERS_AHEAD = { executor: 'inline' } as const;
