import type { LogSegment } from './tracker.ts';

const FEWEST_MERGED = 4;

/**
 * How many of a log's newest segments to merge now, or 0. A segment joins in only when the newer ones together are half as
 * large as it is. So a record is rewritten about log n times in all, and there are about log n segments.
 */
export function segmentsToMerge(segments: readonly LogSegment[]): number {
  let count = 0;
  let bytes = 0;
  for (const { outputs } of segments.toReversed()) {
    if (count > 0 && outputs.bytes > bytes * 2) break;
    count++;
    bytes += outputs.bytes;
  }
  return count >= FEWEST_MERGED ? count : 0;
}
