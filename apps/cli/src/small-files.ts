// Importing it would also load all that its lazy properties lead to.
const { statSync } = process.getBuiltinModule('node:fs');

/** Below this, starting worker threads takes longer than the work that they would share. */
const SMALL_BYTES = 2 ** 20;

/** Infinity for a folder or a pipe, and nothing for a word that is no path. */
function sizeOf(path: string): number | undefined {
  try {
    const stats = statSync(path);
    return stats.isFile() ? stats.size : Infinity;
  } catch {
    return undefined;
  }
}

/** Whether every path is a plain file, and together they are small. Where that is so, no worker is started ahead of need. */
export function areSmallFiles(paths: readonly string[]): boolean {
  return paths.length > 0 && paths.reduce((sum, path) => sum + (sizeOf(path) ?? Infinity), 0) < SMALL_BYTES;
}

/** Whether any word of a command line is the path of something that is not a small file. It is only a guess. */
export function namesLargeInput(words: readonly string[]): boolean {
  return words.some((word) => (sizeOf(word) ?? 0) >= SMALL_BYTES);
}

/** For `loadJob`. The action that follows still starts workers if it needs them. */
export const NO_WORKERS_AHEAD = { executor: 'inline' } as const;
