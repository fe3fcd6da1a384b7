import { int, setInt } from './inline/bytes';
import { stateAt } from './inline/column';
import { byte } from './inline/text';

// From Arrow's buffers to columns. Nothing in them is trusted: a kernel returns false if an offset is out of bounds.

/** Writes a byte for each bit from `first` on: the bit, flipped by `flip`, or 1 where `nulls` has a null. Returns whether any is 1. */
export function unpackBitmap(bitmap: usize, first: i32, count: i32, flip: i32, nulls: usize, out: usize): bool {
  let any = 0;
  for (let row = 0; row < count; row++) {
    const bit = (((byte(bitmap + ((first + row) >> 3)) >> ((first + row) & 7)) & 1) ^ flip) | stateAt(nulls, row);
    store<u8>(out + row, bit);
    any |= bit;
  }
  return any !== 0;
}

function offsetAt(offsets: usize, index: i32, width: i32): i64 {
  return width === 4 ? <i64>int(offsets, index) : load<i64>(offsets + ((<usize>index) << 3));
}

/** Rewrites `count + 1` offsets of `width` bytes so that the first is `base`. They must never fall. */
export function rebaseOffsets(offsets: usize, count: i32, width: i32, base: i32, out: usize): bool {
  const first = offsetAt(offsets, 0, width);
  let before = first;
  for (let i = 0; i <= count; i++) {
    const offset = offsetAt(offsets, i, width);
    if (offset < before) return false;
    setInt(out, i, base + <i32>(offset - first));
    before = offset;
  }
  return true;
}

/** Widens indexes of `width` bytes, which must be under `size`. That of a null row becomes 0. */
export function widenIndexes(indexes: usize, nulls: usize, count: i32, width: i32, size: f64, out: usize): bool {
  for (let row = 0; row < count; row++, indexes += width) {
    const index = stateAt(nulls, row) === 0 ? load<u64>(indexes) & (u64.MAX_VALUE >> (64 - width * 8)) : 0;
    if (index >= <u64>size && stateAt(nulls, row) === 0) return false;
    setInt(out, row, <i32>index);
  }
  return true;
}

// A view is [ length i32 ][ up to 12 bytes ], or [ length i32 ][ the first 4 bytes ][ buffer i32 ][ offset i32 ].
const LONGEST_INLINE = 12;

/** Widens each buffer's pair of `ranges` to take in the views on it. */
export function measureViews(views: usize, nulls: usize, count: i32, buffers: i32, ranges: usize): bool {
  for (let row = 0; row < count; row++, views += 16) {
    const length = load<i32>(views);
    if (<u32>length <= <u32>LONGEST_INLINE || stateAt(nulls, row) !== 0) continue;
    const buffer = load<i32>(views, 8);
    const offset = load<i32>(views, 12);
    if (<u32>buffer >= <u32>buffers || (length | offset | (offset + length)) < 0) return false;
    setInt(ranges, buffer * 2, min(int(ranges, buffer * 2), offset));
    setInt(ranges, buffer * 2 + 1, max(int(ranges, buffer * 2 + 1), offset + length));
  }
  return true;
}

/** `origins` has the address that each buffer's first byte has, or would have. The views have been measured. */
export function viewsToSpans(views: usize, nulls: usize, count: i32, origins: usize, starts: usize, ends: usize): void {
  for (let row = 0; row < count; row++, views += 16) {
    const length = stateAt(nulls, row) === 0 ? load<i32>(views) : 0;
    const start = length <= LONGEST_INLINE ? <i32>views + 4 : int(origins, load<i32>(views, 8)) + load<i32>(views, 12);
    setInt(starts, row, start);
    setInt(ends, row, start + length);
  }
}
