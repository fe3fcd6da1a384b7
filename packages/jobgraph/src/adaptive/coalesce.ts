import { KiB, MiB, partitionBytes } from '@millrace/core';
import type { Range } from '../partitioned-input.ts';

/** Less than this takes less time to process than to hand to a second thread. */
const TRIFLE = 32 * KiB;
const MOST_ROWS = 80_000;
/** Starting a task on a cluster takes tens of milliseconds, and some 20 KB of the coordinator's link. */
const REMOTE_BYTES = 64 * MiB;

/**
 * How many bytes to give each task, so that every thread gets a few tasks. Even a tiny input is spread if the stage
 * calls user functions, since each record may take long.
 */
export function taskBytes(
  bytes: number,
  settings: { memory: number; parallelism: number; remote?: boolean },
  callsFunctions: boolean,
): number {
  const { parallelism, memory, remote } = settings;
  const most = Math.max(partitionBytes(settings), remote ? Math.min(REMOTE_BYTES, memory / parallelism / 16) : 0);
  const share = callsFunctions ? bytes / parallelism : Math.max(TRIFLE, bytes / parallelism);
  return Math.min(most, share > 8 * TRIFLE && parallelism > 1 ? share / 2 : share);
}

/** A sort or a table keeps some 50 bytes beside each row, so narrow rows outgrow the cache long before their bytes do. */
export function bytesOfMostRows(bytes: number, rows: number): number {
  return rows > MOST_ROWS ? (bytes / rows) * MOST_ROWS : Number.POSITIVE_INFINITY;
}

/**
 * Merges neighbouring partitions into runs of about `target` bytes. There is at least one run, and a partition in
 * `alone` gets its own.
 */
export function coalesce(bytes: readonly number[], target: number, alone?: ReadonlySet<number>): Range[] {
  const runs: Range[] = [];
  let from = 0;
  let held = 0;
  for (const [at, size] of bytes.entries()) {
    const full = held > 0 && size > 0 && held + size / 2 > target;
    if (at > from && (full || alone?.has(at) || alone?.has(at - 1))) {
      runs.push([from, at]);
      [from, held] = [at, 0];
    }
    held += size;
  }
  return [...runs, [from, bytes.length]];
}
