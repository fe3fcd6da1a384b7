import { compareBytes, int, setInt } from './inline/bytes';

/** Writes the first row of each run of equal keys, and then `count`. Returns how many runs there are. */
export function findGroupBounds(starts: usize, ends: usize, count: i32, bounds: usize): i32 {
  let groups = 1;
  setInt(bounds, 0, 0);
  for (let row = 1; row < count; row++) {
    const start = int(starts, row);
    const before = int(starts, row - 1);
    setInt(bounds, groups, row);
    groups += <i32>(compareBytes(before, int(ends, row - 1) - before, start, int(ends, row) - start) !== 0);
  }
  setInt(bounds, groups, count);
  return groups;
}

/** Negative, zero or positive, as the first key sorts before, with or after the second. */
export function compareGroupKeys(start: i32, end: i32, otherStart: i32, otherEnd: i32): i32 {
  return compareBytes(start, end - start, otherStart, otherEnd - otherStart);
}
