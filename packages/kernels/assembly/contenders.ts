import { int, loadPadded, setInt, swapBytes } from './inline/bytes';

/**
 * Lists the rows that may be among the first `most` of their group, and returns how many. A group's state is the scores
 * of its best rows so far, best first, and zeros. A score is a rank's first eight bytes, flipped, so rows that tie on it
 * may still differ, and pass. Without ranks (`starts` is 0) all rows tie for good, and the earliest pass.
 */
export function listContenders(
  states: usize,
  stride: usize,
  groups: usize,
  starts: usize,
  ends: usize,
  count: i32,
  most: i32,
  rows: usize,
): i32 {
  let passed = 0;
  for (let row = 0; row < count; row++) {
    const best = states + <usize>int(groups, row) * stride;
    let at = best + ((<usize>(most - 1)) << 3);
    let score: u64 = 1;
    if (starts !== 0) {
      const start = int(starts, row);
      score = ~swapBytes(i64x2.extract_lane(loadPadded(start, min(int(ends, row) - start, 8)), 0));
    }
    if (score < load<u64>(at) + <u64>(starts === 0)) continue;
    setInt(rows, passed++, row);
    for (; at > best && score > load<u64>(at - 8); at -= 8) store<u64>(at, load<u64>(at - 8));
    store<u64>(at, score);
  }
  return passed;
}
