import { afterLength, copy, int, lengthAt, putLength, setInt, touchSpans } from './inline/bytes';

/**
 * A stable counting sort of rows by partition. Writes their spans in the new order, and to `bounds` the place after each
 * partition's last row.
 */
export function orderByPartition(
  partitionOf: usize,
  starts: usize,
  ends: usize,
  count: i32,
  partitions: i32,
  bounds: usize,
  outStarts: usize,
  outEnds: usize,
): void {
  memory.fill(bounds, 0, partitions << 2);
  for (let i = 0; i < count; i++) {
    const partition = int(partitionOf, i);
    setInt(bounds, partition, int(bounds, partition) + 1);
  }
  let before = 0;
  for (let partition = 0; partition < partitions; partition++) {
    const rows = int(bounds, partition);
    setInt(bounds, partition, before);
    before += rows;
  }
  for (let i = 0; i < count; i++) {
    const partition = int(partitionOf, i);
    const place = int(bounds, partition);
    setInt(bounds, partition, place + 1);
    setInt(outStarts, place, int(starts, i));
    setInt(outEnds, place, int(ends, i));
  }
}

/**
 * Writes rows from `first` on, each after its length, for as long as they fit before `limit`. Returns the first row that
 * it left, and stores the address after the last at `endOut`. It looks ahead among all `total` rows, past its own
 * `count`, since a block may hold only one or two.
 */
export function frameRows(
  starts: usize,
  ends: usize,
  first: i32,
  count: i32,
  total: i32,
  out: usize,
  limit: usize,
  endOut: usize,
): i32 {
  let i = first;
  for (; i < count; i++) {
    if ((i & 63) === 0) touchSpans(starts, ends, i, min(i + 64, total));
    const start = int(starts, i);
    const length = int(ends, i) - start;
    if (out + length + 5 > limit) break;
    out = putLength(out, length);
    copy(out, start, length);
    out += length;
  }
  store<usize>(endOut, out);
  return i;
}

/** Copies between ranges that do not overlap, and may overwrite 16 bytes past the end of the copy. */
export function copyBlock(to: usize, from: usize, length: i32): void {
  copy(to, from, length);
}

/**
 * Finds at most `most` framed rows before `end`, and returns how many. Each row's layout number is replaced by the byte
 * at that place in `layouts`.
 */
export function unframeRows(at: usize, end: usize, most: i32, layouts: usize, starts: usize, ends: usize): i32 {
  let i = 0;
  for (; i < most && at < end; i++) {
    const start = afterLength(at);
    at = start + lengthAt(at);
    store<u8>(start, load<u8>(layouts + load<u8>(start)));
    setInt(starts, i, <i32>start);
    setInt(ends, i, <i32>at);
  }
  return i;
}
