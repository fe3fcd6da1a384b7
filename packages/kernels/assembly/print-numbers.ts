import { float, setInt } from './inline/bytes';
import { putNumber } from './inline/digits';

/**
 * Prints each number to `out`, which has 32 bytes for each, and makes a span of it. A null's span is empty. The rows that
 * it leaves to JavaScript go to `hard`, and it returns how many they are.
 */
export function printNumbers(
  values: usize,
  nulls: usize,
  count: i32,
  point: i32,
  out: usize,
  starts: usize,
  ends: usize,
  hard: usize,
): i32 {
  let hardCount = 0;
  for (let row = 0; row < count; row++) {
    setInt(starts, row, <i32>out);
    if (nulls === 0 || load<u8>(nulls + row) === 0) {
      const after = putNumber(out, float(values, row), point);
      if (after === 0) setInt(hard, hardCount++, row);
      else out = after;
    }
    setInt(ends, row, <i32>out);
  }
  return hardCount;
}
