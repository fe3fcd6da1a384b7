import { KiB, MiB } from '../sizes.ts';

/**
 * How many bytes of rows one task should take from an exchange: enough to be worth its overhead, and few enough to be
 * sorted, folded or joined in cache. A table takes several times its rows' size, so with a small budget it is fewer,
 * or the task would spill what the shuffle has spilled already.
 */
export function partitionBytes({ memory, parallelism }: { memory: number; parallelism: number }): number {
  return Math.min(4 * MiB, Math.max(512 * KiB, memory / parallelism / 8));
}
