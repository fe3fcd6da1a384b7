import { afterLength, copy, float, int, keepTouched, lengthAt, putLength, setFloat, setInt } from './inline/bytes';
import { COLUMN_BYTES, ColumnRecord, NUMBERS, STRINGS } from './inline/column';

// A row is its layout's number and then a tagged value for each column:
//
//   [layout] [1]  [2]  [3 i32]  [4 f64]  [5 length bytes]  [6.. length bytes]
//            null missing                 a string          any other kind, which only the codec reads
//
// The tags for null and missing are the values of a column's `nulls`.
const MISSING = 2;
const INT32 = 3;
const FLOAT64 = 4;
const STRING = 5;

/** Writes rows end to end, and returns the address after the last. */
export function encodeRows(
  columns: usize,
  width: i32,
  count: i32,
  layout: i32,
  out: usize,
  starts: usize,
  ends: usize,
): usize {
  const last = columns + width * COLUMN_BYTES;
  for (let row = 0; row < count; row++) {
    setInt(starts, row, <i32>out);
    store<u8>(out++, layout);
    for (let record = columns; record < last; record += COLUMN_BYTES) {
      const column = changetype<ColumnRecord>(record);
      if (column.nulls !== 0 && load<u8>(column.nulls + row) !== 0) {
        store<u8>(out++, load<u8>(column.nulls + row));
      } else if (column.kind === NUMBERS) {
        // Adding 1.5 × 2^52 leaves an integer in the low bits. Comparing bits then keeps -0 from passing as 0.
        const value = float(column.values, row);
        const whole = <i32>reinterpret<i64>(value + 6755399441055744.0);
        if (reinterpret<i64>(<f64>whole) === reinterpret<i64>(value)) {
          store<u8>(out, INT32);
          store<i32>(out, whole, 1);
          out += 5;
        } else {
          store<u8>(out, FLOAT64);
          store<f64>(out, value, 1);
          out += 9;
        }
      } else {
        const start = int(column.values, row);
        const length = int(column.ends, row) - start;
        if (column.kind === STRINGS) {
          store<u8>(out, STRING);
          out = putLength(out + 1, length);
        }
        copy(out, start, length);
        out += length;
      }
    }
    setInt(ends, row, <i32>out);
  }
  return out;
}

/** Copies rows end to end, and gives them another number for their layout. */
export function copyRows(
  starts: usize,
  ends: usize,
  count: i32,
  layout: i32,
  out: usize,
  outStarts: usize,
  outEnds: usize,
): void {
  for (let row = 0; row < count; row++) {
    const length = int(ends, row) - int(starts, row);
    copy(out, int(starts, row), length);
    store<u8>(out, layout);
    setInt(outStarts, row, <i32>out);
    out += length;
    setInt(outEnds, row, <i32>out);
  }
}

/** Fills in the lengths of values that have a tag and then room for a length in its long form. */
export function closeValues(starts: usize, ends: usize, count: i32): void {
  for (let i = 0; i < count; i++) store<i32>(int(starts, i), int(ends, i) - int(starts, i) - 6, 2);
}

/** Brings each row's start into cache, and the byte `reach` after it. */
export function touchRows(starts: usize, count: i32, reach: i32): void {
  let sum = 0;
  for (let i = 0; i < count; i++) sum += load<u8>(int(starts, i)) + load<u8>(int(starts, i) + reach);
  keepTouched(sum);
}

/** Points each cursor at its row's first value. Returns the rows' layout, or -1 if they have several. */
export function openRows(starts: usize, count: i32, cursors: usize): i32 {
  const layout = <i32>load<u8>(int(starts, 0));
  let differing = 0;
  for (let i = 0; i < count; i++) {
    const start = int(starts, i);
    differing |= load<u8>(start) ^ layout;
    setInt(cursors, i, start + 1);
  }
  return differing === 0 ? layout : -1;
}

// Each of the next three reads the value at every cursor as one column, and writes the addresses after them to `next`.
// It returns whether any value is null, or -1 on meeting a value of another kind.

export function decodeNumbers(cursors: usize, count: i32, values: usize, nulls: usize, next: usize): i32 {
  let anyNull = 0;
  for (let i = 0; i < count; i++) {
    const at = int(cursors, i);
    const tag = <i32>load<u8>(at);
    if (tag === INT32) {
      setFloat(values, i, <f64>load<i32>(at, 1));
      setInt(next, i, at + 5);
    } else if (tag === FLOAT64) {
      setFloat(values, i, load<f64>(at, 1));
      setInt(next, i, at + 9);
    } else if (tag <= MISSING) {
      if (anyNull === 0) memory.fill(nulls, 0, count);
      anyNull = 1;
      store<u8>(nulls + i, tag);
      setInt(next, i, at + 1);
    } else return -1;
  }
  return anyNull;
}

export function decodeStrings(cursors: usize, count: i32, starts: usize, nulls: usize, next: usize): i32 {
  let anyNull = 0;
  for (let i = 0; i < count; i++) {
    const at = int(cursors, i) + 1;
    const tag = <i32>load<u8>(at - 1);
    if (tag === STRING) {
      const start = <i32>afterLength(at);
      setInt(starts, i, start);
      setInt(next, i, start + lengthAt(at));
    } else if (tag <= MISSING) {
      if (anyNull === 0) memory.fill(nulls, 0, count);
      anyNull = 1;
      store<u8>(nulls + i, tag);
      setInt(starts, i, at);
      setInt(next, i, at);
    } else return -1;
  }
  return anyNull;
}

export function skipValues(cursors: usize, count: i32, nulls: usize, next: usize): i32 {
  let anyNull = 0;
  for (let i = 0; i < count; i++) {
    const at = int(cursors, i) + 1;
    const tag = <i32>load<u8>(at - 1);
    store<u8>(nulls + i, tag <= MISSING ? tag : 0);
    anyNull |= <i32>(tag <= MISSING);
    if (tag >= STRING) setInt(next, i, <i32>afterLength(at) + lengthAt(at));
    else setInt(next, i, at + (tag === INT32 ? 4 : tag === FLOAT64 ? 8 : 0));
  }
  return anyNull;
}
