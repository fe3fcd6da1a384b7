import { formatSize } from '@millrace/core';

/** What is known about an exchange before it runs. */
export interface ShuffleNeeds {
  readonly partitions: number;
  /** An estimate of what it will hold, if there is one. */
  readonly bytes?: number;
  /** How much of the job's budget is shared pages. */
  readonly pageBytes: number;
}

/** A built-in shuffle's name, and why, in words for `explain`. */
export interface ShuffleChoice {
  readonly name: 'memory' | 'sort';
  readonly reason: string;
}

/**
 * What `auto` picks for an exchange. Fresh pages cost about as much as the page cache, and reused ones far less, so
 * whatever fits goes in memory. Anything larger goes to disk, and leaves the pages for other uses. A wrong estimate
 * costs only time, since `memory` spills.
 */
export function chooseShuffle({ partitions, bytes, pageBytes }: ShuffleNeeds): ShuffleChoice {
  if (bytes === undefined) return { name: 'memory', reason: 'its size is unknown, and pages spill if they must' };
  const [size, room] = [formatSize(bytes), formatSize(pageBytes)];
  if (partitions === 1 || bytes <= pageBytes) return { name: 'memory', reason: `about ${size}, with ${room} of pages` };
  return { name: 'sort', reason: `about ${size} would not fit in ${room} of pages` };
}
