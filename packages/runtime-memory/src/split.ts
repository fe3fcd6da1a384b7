import { totalmem } from 'node:os';
import { formatSize, GiB, KiB, MiB, MillraceError } from '@millrace/core';

export const PAGE_BYTES = 256 * KiB;
const LEAST_SHARE = 128 * KiB;
/** A thread's heap holds under 2 GiB, and a table that doubles needs room for both sizes. */
const LARGEST_SHARE = GiB;
/** About what Node and its workers take before any buffer. */
const NODE_BYTES = 256 * MiB;

/** The machine's memory, or its cgroup's limit if that is lower. Without a limit, Node reports 0 or 2^64. */
function machineMemory(): number {
  return Math.min(totalmem(), process.constrainedMemory() || Infinity);
}

/** Half of what the machine or its cgroup has to spare. The rest is for Node, user functions and the page cache. */
export function defaultBudget(limit: number = machineMemory()): number {
  return Math.max(16 * MiB, Math.floor((limit - NODE_BYTES) / 2 / MiB) * MiB);
}

/**
 * Divides a budget into each thread's working memory and the bytes of shared pages. The split is fixed, because a
 * private heap never gives back what it has touched: memory that one thread has used cannot later serve another.
 */
export function splitBudget(bytes: number, threads: number, pages = true): { share: number; pageBytes: number } {
  const least = 2 * threads * LEAST_SHARE;
  if (!(bytes >= least)) {
    throw new MillraceError(
      'BAD_OPTION',
      `A memory budget of ${formatSize(bytes)} is too small for ${threads} ${threads === 1 ? 'thread' : 'threads'}. ` +
        `Set memory to at least ${least / KiB}KiB${threads === 1 ? '' : ', or lower parallelism'}.`,
    );
  }
  const share = Math.min(LARGEST_SHARE, Math.floor(bytes / threads / (pages ? 2 : 1)));
  const rest = pages ? Math.min(bytes - share * threads, machineMemory()) : 0;
  return { share, pageBytes: rest - (rest % PAGE_BYTES) };
}
