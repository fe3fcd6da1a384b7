import { int, setInt } from './inline/bytes';
import { entryAt, loadPrefixes } from './inline/sort-entry';

// A stable radix sort, most significant digit first. A digit is not a fixed byte: it is wherever the prefixes in a range
// lie between that range's least and greatest, so keys that use few byte values still fill the buckets.
//
// The ranges that remain are a stack of [ from i32 | to i32 | depth i32 | whether their prefixes are loaded i32 ].

/** A range of this many or fewer is sorted by insertion. */
const FEW = 20;
const MOST_BITS = 12;

function pushRange(stack: usize, height: i32, from: i32, to: i32, depth: i32, loaded: i32): i32 {
  v128.store(entryAt(stack, height), i32x4(from, to, depth, loaded));
  return height + 1;
}

/** Sorts entries by insertion on their prefixes alone, and stacks each run of them that later bytes must put in order. */
function sortNearlySorted(entries: usize, from: i32, to: i32, depth: i32, stack: usize, height: i32): i32 {
  const first = entryAt(entries, from);
  const end = entryAt(entries, to);
  for (let next = first + 16; next < end; next += 16) {
    const prefix = load<u64>(next);
    const entry = v128.load(next);
    let at = next;
    for (; at > first && prefix < load<u64>(at - 16); at -= 16) v128.store(at, v128.load(at - 16));
    v128.store(at, entry);
  }
  for (let start = from, stop = from + 1; stop < to; start = stop++) {
    const prefix = load<u64>(entryAt(entries, start));
    while (stop < to && load<u64>(entryAt(entries, stop)) === prefix) stop++;
    if (stop - start > 1 && prefix & 8) height = pushRange(stack, height, start, stop, depth + 7, 0);
  }
  return height;
}

/**
 * Sorts ranges from the stack until about `effort` entries have been moved, and returns the stack's new height. `spare`
 * has room for all the entries, and `counts` for 4096 integers.
 */
export function radixSortRanges(
  entries: usize,
  spare: usize,
  counts: usize,
  stack: usize,
  height: i32,
  effort: i32,
): i32 {
  while (height > 0 && effort > 0) {
    const range = entryAt(stack, --height);
    const from = load<i32>(range);
    const to = load<i32>(range, 4);
    let depth = load<i32>(range, 8);
    if (load<i32>(range, 12) === 0) depth = loadPrefixes(entries, from, to, depth);
    effort -= to - from;
    if (to - from <= FEW) {
      height = sortNearlySorted(entries, from, to, depth, stack, height);
      continue;
    }
    const first = entryAt(entries, from);
    const end = entryAt(entries, to);

    let least = u64.MAX_VALUE;
    let greatest: u64 = 0;
    for (let at = first; at < end; at += 16) {
      least = min(least, load<u64>(at));
      greatest = max(greatest, load<u64>(at));
    }
    if (least === greatest) {
      if (least & 8) height = pushRange(stack, height, from, to, depth + 7, 0);
      continue;
    }

    const bits = min(33 - clz(to - from), MOST_BITS);
    const shift = <u64>max(64 - <i32>clz(greatest - least) - bits, 0);
    const buckets = <i32>((greatest - least) >> shift) + 1;
    memory.fill(counts, 0, buckets << 2);
    for (let at = first; at < end; at += 16) {
      const bucket = <i32>((load<u64>(at) - least) >> shift);
      setInt(counts, bucket, int(counts, bucket) + 1);
    }
    let place = 0;
    for (let bucket = 0; bucket < buckets; bucket++) {
      const size = int(counts, bucket);
      setInt(counts, bucket, place);
      place += size;
    }
    for (let at = first; at < end; at += 16) {
      const bucket = <i32>((load<u64>(at) - least) >> shift);
      const next = int(counts, bucket);
      setInt(counts, bucket, next + 1);
      v128.store(entryAt(spare, next), v128.load(at));
    }
    memory.copy(first, spare, end - first);

    // Neighbouring small buckets are in order among themselves, so one insertion sort finishes a whole stretch of them.
    let stretch = from;
    let start = from;
    for (let bucket = 0; bucket < buckets; bucket++) {
      const stop = from + int(counts, bucket);
      if (stop - start > FEW) {
        height = sortNearlySorted(entries, stretch, start, depth, stack, height);
        height = pushRange(stack, height, start, stop, depth, 1);
        stretch = stop;
      }
      start = stop;
    }
    height = sortNearlySorted(entries, stretch, to, depth, stack, height);
  }
  return height;
}
