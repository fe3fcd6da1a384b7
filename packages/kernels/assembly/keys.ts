import { copy, float, int, loadPadded, setInt, swapBytes } from './inline/bytes';
import { COLUMN_BYTES, CONSTANT, ColumnRecord, NUMBERS, STRINGS } from './inline/column';

// A key is its parts end to end, in bytes that sort as the values do. `key-bytes.ts` in the codec has the whole format.
const NUMBER = 0x20;
const STRING = 0x40;
const NULL = 0xfe;

const DESCENDING = 1;
/** The part is inside an array or object, so a null turns round with the rest. */
const NESTED = 2;
/** The part is an object's field, so a null is left out, prefix and all. */
const FIELD = 4;

function putNumber(out: usize, value: f64): usize {
  // Adding 0 turns -0 into 0. Flipping the sign bit, and every bit of a negative number, makes floats sort as bytes.
  const bits = isNaN<f64>(value) ? 0x7ff8000000000000 : reinterpret<i64>(value + 0.0);
  store<u8>(out, NUMBER);
  store<u64>(out, swapBytes(bits ^ ((bits >> 63) | i64.MIN_VALUE)), 1);
  store<u8>(out, 0, 9);
  return out + 9 + <usize>(abs(value) >= 9007199254740992.0);
}

function putString(out: usize, start: usize, length: i32): usize {
  // UTF-8 has no byte 0xff, so adding 1 to each frees 0 to end the string, with nothing to escape.
  store<u8>(out++, STRING);
  const one = i8x16.splat(1);
  v128.store(out, i8x16.add(v128.load(start), one));
  for (let at = 16; at < length; at += 16) v128.store(out + at, i8x16.add(v128.load(start + at), one));
  store<u8>(out + length, 0);
  return out + length + 1;
}

function encodeAnyKeys(columns: usize, width: i32, count: i32, out: usize, starts: usize, ends: usize): void {
  const last = columns + width * COLUMN_BYTES;
  for (let row = 0; row < count; row++) {
    setInt(starts, row, <i32>out);
    for (let record = columns; record < last; record += COLUMN_BYTES) {
      const column = changetype<ColumnRecord>(record);
      const isNull = column.nulls !== 0 && load<u8>(column.nulls + row) !== 0;
      if (isNull && column.flags & FIELD) continue;
      const first = out;
      if (column.prefixLength !== 0) {
        copy(out, column.prefix, column.prefixLength);
        out += column.prefixLength;
      }
      if (isNull) {
        store<u8>(out++, NULL);
        if (!(column.flags & NESTED)) continue;
      } else if (column.kind === NUMBERS) {
        out = putNumber(out, float(column.values, row));
      } else if (column.kind !== CONSTANT) {
        const start = int(column.values, row);
        const length = int(column.ends, row) - start;
        if (column.kind === STRINGS) {
          out = putString(out, start, length);
        } else {
          copy(out, start, length);
          out += length;
        }
      }
      if (column.flags & DESCENDING) for (let at = first; at < out; at += 16) v128.store(at, v128.not(v128.load(at)));
    }
    setInt(ends, row, <i32>out);
  }
}

/** Writes a key for each row, end to end. The commonest key, one ascending column without nulls, has its own loops. */
export function encodeKeys(columns: usize, width: i32, count: i32, out: usize, starts: usize, ends: usize): void {
  const only = changetype<ColumnRecord>(columns);
  if (width !== 1 || only.nulls !== 0 || only.flags !== 0 || only.kind > STRINGS) {
    encodeAnyKeys(columns, width, count, out, starts, ends);
    return;
  }
  const values = only.values;
  const valueEnds = only.ends;
  const isNumber = only.kind === NUMBERS;
  for (let row = 0; row < count; row++) {
    setInt(starts, row, <i32>out);
    if (isNumber) out = putNumber(out, float(values, row));
    else out = putString(out, int(values, row), int(valueEnds, row) - int(values, row));
    setInt(ends, row, <i32>out);
  }
}

function mix(state: u64, block: v128): u64 {
  state = (state ^ i64x2.extract_lane(block, 0)) * 0x9e3779b97f4a7c15;
  state = (state ^ (state >> 32) ^ i64x2.extract_lane(block, 1)) * 0xd6e8feb86659fd93;
  return state ^ (state >> 32);
}

/** Partitioners use a hash's high bits and tables its low ones, so that one partition's keys still fill a table evenly. */
export function hashKeys(starts: usize, ends: usize, count: i32, hashes: usize): void {
  for (let i = 0; i < count; i++) {
    let at = int(starts, i);
    const end = int(ends, i);
    let state: u64 = 0;
    for (; end - at > 16; at += 16) state = mix(state, v128.load(at));
    state = mix(state, loadPadded(at, end - at));
    setInt(hashes, i, <i32>((state * 0x9e3779b97f4a7c15) >> 32));
  }
}
