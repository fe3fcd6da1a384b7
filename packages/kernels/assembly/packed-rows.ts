import { copy, int, setInt } from './inline/bytes';

// Rows that lie `stride` bytes apart, which is a whole number of vectors. What follows a shorter row is arbitrary.

export function longestSpan(starts: usize, ends: usize, count: i32): i32 {
  let longest = 0;
  for (let i = 0; i < count; i++) longest = max(longest, int(ends, i) - int(starts, i));
  return longest;
}

/** Copies row `rows[place]` to each place, or with `rows` 0, each row to the place of its number. */
export function packRows(starts: usize, rows: usize, count: i32, stride: i32, out: usize): void {
  for (let place = 0; place < count; place++, out += stride)
    copy(out, int(starts, rows === 0 ? place : int(rows, place)), stride);
}

/** Copies the rows at `places` side by side, where they stay in cache while they are decoded. */
export function takePackedRows(packed: usize, stride: i32, places: usize, count: i32, out: usize, starts: usize): void {
  // One loop for each vector of a row: the shorter a loop, the more of its cache misses overlap.
  for (let offset = 0; offset < stride; offset += 16) {
    const from = packed + offset;
    for (let at = places, to = out + offset, last = places + ((<usize>count) << 2); at < last; at += 4, to += stride)
      v128.store(to, v128.load(from + load<i32>(at) * stride));
  }
  for (let i = 0; i < count; i++) setInt(starts, i, <i32>out + i * stride);
}
