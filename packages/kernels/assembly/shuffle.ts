import { compareBytes, int, loadPadded, setInt, swapBytes } from './inline/bytes';

/** A key's first 8 bytes as a number that sorts as they do, with zeros for those that it lacks. */
function leadingWord(start: usize, length: i32): u64 {
  return swapBytes(i64x2.extract_lane(loadPadded(start, min(length, 8)), 0));
}

function wordAt(words: usize, index: i32): u64 {
  return load<u64>(words + ((<usize>index) << 3));
}

/** Writes each bound's 8 bytes after the `shared` that all begin with. */
export function boundWords(starts: usize, ends: usize, count: i32, shared: i32, words: usize): void {
  for (let i = 0; i < count; i++) {
    const start = int(starts, i) + shared;
    store<u64>(words + ((<usize>i) << 3), leadingWord(start, int(ends, i) - start));
  }
}

/**
 * Finds each key's place among distinct ascending bounds, of which there is at least one, and writes the entry of
 * `targets` for it: entry 2i for a key just below bound i, and 2i + 1 for one equal to it.
 *
 * The search runs on `words`, without a branch. Whole keys are compared only with the bounds that have the key's word:
 * those from i to `wordEnds[i]`.
 */
export function assignRanges(
  starts: usize,
  ends: usize,
  count: i32,
  boundStarts: usize,
  boundEnds: usize,
  bounds: i32,
  shared: i32,
  words: usize,
  wordEnds: usize,
  targets: usize,
  out: usize,
): void {
  const prefix = int(boundStarts, 0);
  for (let row = 0; row < count; row++) {
    const start = int(starts, row);
    const length = int(ends, row) - start;
    const side = compareBytes(start, min(length, shared), prefix, shared);
    if (side !== 0) {
      setInt(out, row, int(targets, side < 0 ? 0 : bounds << 1));
      continue;
    }
    const word = leadingWord(start + shared, length - shared);
    let low = 0;
    for (let span = bounds; span > 1; span -= span >> 1) {
      low += (span >> 1) & -(<i32>(wordAt(words, low + (span >> 1) - 1) < word));
    }
    low += <i32>(wordAt(words, low) < word);
    let equal = 0;
    let high = low < bounds && wordAt(words, low) === word ? int(wordEnds, low) : low;
    while (low < high) {
      const middle = (low + high) >> 1;
      const bound = int(boundStarts, middle) + shared;
      const order = compareBytes(start + shared, length - shared, bound, int(boundEnds, middle) - bound);
      if (order === 0) {
        low = middle;
        equal = 1;
        break;
      }
      if (order < 0) high = middle;
      else low = middle + 1;
    }
    setInt(out, row, int(targets, (low << 1) + equal));
  }
}

/** Each step can be undone, so a lane that has taken in one wrong word stays wrong. */
function absorb(state: v128, block: v128): v128 {
  const product = i32x4.mul(v128.xor(state, block), i32x4.splat(0x9e3779b1));
  return v128.xor(product, i32x4.shr_u(product, 15));
}

/** A checksum against accidents, in 16 independent lanes so that it runs at about the speed of a copy. */
export function checksumBytes(start: usize, length: i32): i32 {
  const end = start + length;
  let a = i32x4.splat(1);
  let b = i32x4.splat(2);
  let c = i32x4.splat(3);
  let d = i32x4.splat(4);
  let at = start;
  for (; at + 64 <= end; at += 64) {
    a = absorb(a, v128.load(at));
    b = absorb(b, v128.load(at, 16));
    c = absorb(c, v128.load(at, 32));
    d = absorb(d, v128.load(at, 48));
  }
  for (; at < end; at += 16) a = absorb(a, loadPadded(at, min(<i32>(end - at), 16)));
  const lanes = absorb(absorb(absorb(absorb(absorb(i32x4.splat(5), a), b), c), d), i32x4.splat(length));
  let sum = i32x4.extract_lane(lanes, 0);
  sum = sum * 31 + i32x4.extract_lane(lanes, 1);
  sum = sum * 31 + i32x4.extract_lane(lanes, 2);
  return sum * 31 + i32x4.extract_lane(lanes, 3);
}
