import { ENTRY_BYTES, type SortAlgorithm } from './algorithm.ts';

const BUCKETS = 4096;
/** V8 swaps in optimized WebAssembly only between calls, so a call moves no more than about this many entries. */
const EFFORT = 16_384;

/** Distributes entries by their key prefixes. Only if all came in order, or in reverse, does it gain from that. */
export const radixSort: SortAlgorithm = (arena, entries, count) => {
  if (arena.kernels.takeSortedRun(entries, 0, count, 0, 0) === count) return;
  const spare = arena.allocate(count * ENTRY_BYTES);
  const counts = arena.allocate(BUCKETS * 4);
  // Ranges do not overlap, and each has two entries or more. Hardly any of this is ever touched.
  const stack = arena.i32(4 * Math.ceil(count / 2));
  stack.set([0, count, 0, 1]);
  for (let height = 1; height > 0; ) {
    height = arena.kernels.radixSortRanges(entries, spare, counts, stack.byteOffset, height, EFFORT);
  }
};
