import { ENTRY_BYTES, type SortAlgorithm } from './algorithm.ts';

const SHORTEST_RUN = 16;

/**
 * A natural merge sort in the manner of TimSort: it finds the runs that are in order already, and merges them in pairs
 * of like length. Sorted or reversed input takes one pass.
 */
export const mergeSort: SortAlgorithm = (arena, entries, count) => {
  const { kernels } = arena;
  const spare = arena.allocate(count * ENTRY_BYTES);
  const depth = kernels.loadSortPrefixes(entries, count);
  /** Where each waiting run starts, and then where the last ends. */
  const bounds = [0];
  /** The length of the run that is `back` from the newest; endless where there is none. */
  const length = (back: number) =>
    back + 2 > bounds.length ? Infinity : bounds[bounds.length - back - 1] - bounds[bounds.length - back - 2];
  const mergeWithOlder = (back: number) => {
    const middle = bounds.length - back - 2;
    kernels.mergeSortedRuns(entries, spare, bounds[middle - 1], bounds[middle], bounds[middle + 1], depth);
    bounds.splice(middle, 1);
  };

  for (let from = 0; from < count; ) {
    from = kernels.takeSortedRun(entries, from, count, SHORTEST_RUN, depth);
    bounds.push(from);
    // Each waiting run must be longer than the two after it together, so merges stay balanced.
    while (bounds.length > 2) {
      if (length(2) <= length(1) + length(0) || (length(3) < Infinity && length(3) <= length(2) + length(1))) {
        mergeWithOlder(length(2) < length(0) ? 1 : 0);
      } else if (length(1) <= length(0)) mergeWithOlder(0);
      else break;
    }
  }
  while (bounds.length > 2) mergeWithOlder(0);
};
