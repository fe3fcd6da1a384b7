import { int } from './inline/bytes';
import { isDigit } from './inline/decimal';
import { byte, findByte } from './inline/text';

// How numbers are written, beyond their values.

/**
 * Sets bit `n` if a cell that is no integer has `n` places, and bit 0 if such a cell ends in a zero. Only then can two
 * of them, such as `3.1` and `3.10`, be one number.
 */
export function fractionForms(starts: usize, ends: usize, count: i32, point: i32): i32 {
  let forms = 0;
  for (let row = 0; row < count; row++) {
    const end = <usize>int(ends, row);
    const first = findByte(int(starts, row), end, point) + 1;
    let last = end;
    while (last > first && byte(last - 1) === 0x30) last--;
    if (last > first) forms |= (1 << min(<i32>(end - first), 30)) | <i32>(last < end);
  }
  return forms;
}

/** The first cell that is neither null nor an integer as it prints, of at most `most` digits; or `count`. */
export function findNonInteger(starts: usize, ends: usize, nulls: usize, count: i32, most: i32): i32 {
  for (let row = 0; row < count; row++) {
    if (byte(nulls + row) !== 0) continue;
    const start = <usize>int(starts, row);
    const end = <usize>int(ends, row);
    let at = start + <usize>(byte(start) === 0x2d);
    if (at >= end || <i32>(end - at) > most || (byte(at) === 0x30 && end - start > 1)) return row;
    while (at < end && isDigit(byte(at))) at++;
    if (at < end) return row;
  }
  return count;
}

/** The first cell from `row` on with more than a sign, digits and a point; or `count`. With `words`, it has a digit too. */
export function findNonNumeral(starts: usize, ends: usize, row: i32, count: i32, words: bool): i32 {
  for (; row < count; row++) {
    const start = <usize>int(starts, row);
    const end = <usize>int(ends, row);
    let digits = 0;
    // A point counts once, and anything else twice.
    let marks = 0;
    for (let at = start + <usize>(end - start > 1 && byte(start) === 0x2d); at < end; at++) {
      if (isDigit(byte(at))) digits++;
      else marks += byte(at) === 0x2e ? 1 : 2;
    }
    if (digits === 0 ? marks > 0 && !words : marks > 1) return row;
  }
  return count;
}

/** The first cell from `row` on that has only zeros after a point; or `count`. */
export function findPaddedInteger(starts: usize, ends: usize, row: i32, count: i32): i32 {
  for (; row < count; row++) {
    const start = int(starts, row);
    let at = int(ends, row) - 1;
    while (at > start && byte(at) === 0x30) at--;
    if (at > start && byte(at) === 0x2e) return row;
  }
  return count;
}

/**
 * The first cell from `row` on that is neither empty, nor `length` long with the given bytes; or `count`. `marks` has an
 * offset and a byte for each of them.
 */
export function findOtherLayout(
  starts: usize,
  ends: usize,
  row: i32,
  count: i32,
  length: i32,
  marks: usize,
  markCount: i32,
): i32 {
  for (; row < count; row++) {
    const start = int(starts, row);
    const own = int(ends, row) - start;
    if (own === 0) continue;
    if (own !== length) return row;
    for (let i = 0; i < markCount; i++) if (<i32>byte(start + int(marks, i * 2)) !== int(marks, i * 2 + 1)) return row;
  }
  return count;
}

/** The first cell from `row` on whose first two letters differ in case from these; or `count`. */
export function findOtherCase(starts: usize, ends: usize, row: i32, count: i32, first: i32, second: i32): i32 {
  for (; row < count; row++) {
    const start = int(starts, row);
    if (int(ends, row) > start && ((<i32>byte(start) ^ first) | (<i32>byte(start + 1) ^ second)) & 0x20) return row;
  }
  return count;
}
