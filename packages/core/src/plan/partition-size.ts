import { KiB, MiB } from '../sizes.ts';

/**
 * How many bytes of rows one task should take from an exchange: enough to be worth its overhead, and few enough to be
 * sorted, folded or joined in cache. A table takes several times its rows' size, so with a small budget it is fewer,
 * or the task would spill what the shuffle has spilled already.
 */
export function partitionBytes({ memory, parallelism }: { memory: number; parallelism: number }): number {
  return Math.min(4 * MiB, Math.max(512 * KiB, memory / parallelism / 8));
}

const TABLE_BYTES_A_ROW = 32;
/** Every lookup in a larger table misses the cache, which a partitioned join avoids. */
const MOST_TABLE_BYTES = 128 * MiB;

/** Whether every thread can hold a hash table of so many rows and bytes. */
export function broadcastFits(
  { rows, bytes }: { rows: number; bytes: number },
  { memory, parallelism }: { memory: number; parallelism: number },
  hasIntegerKey = false,
): boolean {
  // Whole numbers mostly need no hash table, and so miss the cache less.
  const most = MOST_TABLE_BYTES * (hasIntegerKey ? 2 : 1);
  return bytes + rows * TABLE_BYTES_A_ROW <= Math.min(most, memory / (4 * parallelism));
}

/** How many keys a runtime filter may have, given a thread's share of the budget. Each takes 4 to 12 bytes of it. */
export function mostFilterKeys(share: number): number {
  return Math.floor(Math.min(2 ** 24, share / 64));
}

/** Whether the threads together can hold a hash table of so many rows and bytes throughout a loop, each a part of it. */
export function keptTableFits(
  { rows, bytes }: { rows: number; bytes: number },
  { memory }: { memory: number },
): boolean {
  return bytes + rows * TABLE_BYTES_A_ROW <= memory / 4;
}
