import { compareBytes, int, setFloat, setInt } from './inline/bytes';
import { longDecimal, shortDecimal } from './inline/decimal';
import { byte, CR, findByte, SPACE } from './inline/text';

// One loop a column, over the marks that csv-rows.ts has made. `marks` is the mark before the column's first cell.

const FOUND_NULL = 1;
const FOUND_PADDING = 2;
const FOUND_HARD = 4;

/**
 * Makes a span of each cell's value. Spans point into the input, but for cells with doubled quotes, which are copied
 * `mirror` bytes away. An unquoted empty cell is null. Returns 1 if a cell was null, plus 2 if one was trimmed.
 */
export function csvSpans(
  marks: usize,
  stride: i32,
  rows: i32,
  quote: i32,
  trim: bool,
  starts: usize,
  ends: usize,
  nulls: usize,
  mirror: i32,
): i32 {
  let found = 0;
  memory.fill(nulls, 0, rows);
  for (let row = 0; row < rows; row++, marks += (<usize>stride) << 2) {
    let start = <usize>int(marks, 0) + 1;
    let end = <usize>int(marks, 1);
    if (start === end || byte(start) === quote || byte(start) <= SPACE || byte(end - 1) <= SPACE) {
      if (start < end && byte(end - 1) === CR) end--;
      let from = start;
      let to = end;
      while (from < to && byte(from) === SPACE) from++;
      while (from < to && byte(to - 1) === SPACE) to--;
      if (from < to && byte(from) === quote) {
        start = from + 1;
        end = to - 1;
        if (findByte(start, end, quote) < end) {
          let out = start + mirror;
          for (let at = start; at < end; at += byte(at) === quote ? 2 : 1) store<u8>(out++, byte(at));
          start += mirror;
          end = out;
        }
      } else {
        if (trim && to - from < end - start) {
          found |= FOUND_PADDING;
          start = from;
          end = to;
        }
        if (start === end) {
          found |= FOUND_NULL;
          store<u8>(nulls + row, 1);
        }
      }
    }
    setInt(starts, row, <i32>start);
    setInt(ends, row, <i32>end);
  }
  return found;
}

/** Makes each unquoted cell whose span is `word` null, and returns whether there was one. */
export function csvNullWord(
  marks: usize,
  stride: i32,
  rows: i32,
  quote: i32,
  starts: usize,
  ends: usize,
  word: usize,
  length: i32,
  nulls: usize,
): bool {
  let found = false;
  for (let row = 0; row < rows; row++) {
    const start = int(starts, row);
    if (int(ends, row) - start !== length || compareBytes(start, length, word, length) !== 0) continue;
    const cellEnd = <usize>int(marks, row * stride + 1);
    let first = <usize>int(marks, row * stride) + 1;
    while (first < cellEnd && byte(first) === SPACE) first++;
    if (byte(first) === quote) continue;
    store<u8>(nulls + row, 1);
    found = true;
  }
  return found;
}

/**
 * Parses each cell as a number. An empty cell is null, and one that is not plainly a number is NaN. Returns 1 if a cell
 * was null, plus 4 if one was NaN.
 */
export function csvNumbers(
  marks: usize,
  stride: i32,
  rows: i32,
  quote: i32,
  trim: bool,
  point: i32,
  values: usize,
  nulls: usize,
): i32 {
  const points = i8x16.splat(<i8>point);
  let found = 0;
  memory.fill(nulls, 0, rows);
  for (let row = 0; row < rows; row++, marks += (<usize>stride) << 2) {
    let start = <usize>int(marks, 0) + 1;
    let end = <usize>int(marks, 1);
    if (byte(end - 1) === CR && start < end) end--;
    if (byte(start) === quote && byte(end - 1) === quote) {
      start++;
      end--;
    }
    let value = shortDecimal(start, end, points);
    if (isNaN(value)) {
      while (trim && start < end && byte(start) === SPACE) start++;
      while (trim && start < end && byte(end - 1) === SPACE) end--;
      if (start === end) {
        found |= FOUND_NULL;
        store<u8>(nulls + row, 1);
        value = 0;
      } else {
        value = longDecimal(start, end, point);
        if (isNaN(value)) found |= FOUND_HARD;
      }
    }
    setFloat(values, row, value);
  }
  return found;
}
