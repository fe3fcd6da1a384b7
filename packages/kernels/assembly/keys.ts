import { copy, firstBytes, float, int, loadPadded, setInt } from './inline/bytes';
import {
  COLUMN_BYTES,
  CONSTANT,
  ColumnRecord,
  GAP,
  highHalf,
  I53,
  I64,
  lowHalf,
  NUMBERS,
  placeRows,
  STRETCH,
  STRINGS,
  stateAt,
  VERBATIM,
} from './inline/column';
import { MICROSECONDS, putDay, putIntegerKey, putLong, putMicros } from './inline/integer-keys';
import { NULL, NUMBER, NUMBER_KEY_BYTES, putNumber, putString, STRING, sortableBits } from './inline/key-parts';
import { TAG_DATE, TAG_INTEGER, TAG_TIMESTAMP } from './inline/tags';
import { repeatedByte } from './inline/text';

const DESCENDING = 1;
/** The part is inside an array or object, so a null turns round with the rest. */
const NESTED = 2;
/** The part is an object's field, so a null is left out, prefix and all. */
const FIELD = 4;

/** Writes one row's part of any kind, and returns the address after it. */
function putPart(column: ColumnRecord, row: i32, out: usize): usize {
  const isNull = column.nulls !== 0 && load<u8>(column.nulls + row) !== 0;
  if (isNull && column.flags & FIELD) return out;
  const first = out;
  if (column.prefixLength !== 0) {
    copy(out, column.prefix, column.prefixLength);
    out += column.prefixLength;
  }
  if (isNull) {
    store<u8>(out++, NULL);
    if (!(column.flags & NESTED)) return out;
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
  return out;
}

/** Writes a key for each row, with gaps between them. It works a column at a time, so each loop handles one type. */
export function encodeKeys(columns: usize, width: i32, count: i32, out: usize, starts: usize, ends: usize): void {
  const last = columns + width * COLUMN_BYTES;
  let fixed = GAP;
  for (let record = columns; record < last; record += COLUMN_BYTES) {
    const column = changetype<ColumnRecord>(record);
    fixed += column.prefixLength + (column.kind === NUMBERS ? NUMBER_KEY_BYTES : 2);
  }
  for (let from = 0; from < count; from += STRETCH) {
    const to = min(from + STRETCH, count);
    out = placeRows(columns, last, fixed, from, to, out, starts, ends);
    for (let record = columns; record < last; record += COLUMN_BYTES) {
      const column = changetype<ColumnRecord>(record);
      const isBare = column.nulls === 0 && column.prefixLength === 0;
      const isPlain = isBare && !(column.flags & DESCENDING);
      const values = column.values;
      const stops = column.ends;
      if (isPlain && column.kind === NUMBERS) {
        for (let row = from; row < to; row++) setInt(ends, row, <i32>putNumber(int(ends, row), float(values, row)));
      } else if (isPlain && column.kind === STRINGS) {
        for (let row = from; row < to; row++) {
          const start = int(values, row);
          setInt(ends, row, <i32>putString(int(ends, row), start, int(stops, row) - start));
        }
      } else if (isBare && column.kind === VERBATIM) {
        const flip = repeatedByte(column.flags & DESCENDING ? 0xff : 0);
        for (let at = from << 2; at < to << 2; at += 4) {
          const start = load<usize>(values + at);
          const length = load<usize>(stops + at) - start;
          const part = load<usize>(ends + at);
          v128.store(part, v128.xor(v128.load(start), flip));
          for (let i: usize = 16; i < length; i += 16) v128.store(part + i, v128.xor(v128.load(start + i), flip));
          store<usize>(ends + at, part + length);
        }
      } else {
        for (let row = from; row < to; row++) setInt(ends, row, <i32>putPart(column, row, int(ends, row)));
      }
    }
  }
}

function mix(state: u64, block: v128): u64 {
  state = (state ^ i64x2.extract_lane(block, 0)) * 0x9e3779b97f4a7c15;
  return (state ^ (state >> 32) ^ i64x2.extract_lane(block, 1)) * 0xd6e8feb86659fd93;
}

function finish(state: u64): i32 {
  return <i32>(((state ^ (state >> 32)) * 0x9e3779b97f4a7c15) >> 32);
}

/** Partitioners use a hash's high bits and tables its low ones, so that one partition's keys still fill a table evenly. */
function hashOf(at: i32, end: i32): i32 {
  let state: u64 = 0;
  for (; end - at > 16; at += 16) state = rotl(mix(state, v128.load(at)), 32);
  return finish(mix(state, loadPadded(at, end - at)));
}

export function hashKeys(starts: usize, ends: usize, count: i32, hashes: usize): void {
  for (let i = 0; i < count; i++) setInt(hashes, i, hashOf(int(starts, i), int(ends, i)));
}

// The commonest key is one ascending column without nulls. These two do for it what `encodeKeys` and `hashKeys` do, in
// one pass, making and hashing each short key in a register. They write only where keys end: each starts at the end before.

export function keysOfNumbers(values: usize, count: i32, out: usize, ends: usize, hashes: usize): void {
  for (let row = 0; row < count; row++) {
    const value = float(values, row);
    const bits = i64x2.splat(sortableBits(value));
    const key = i8x16.shuffle(bits, i32x4(NUMBER, 0, 0, 0), 16, 7, 6, 5, 4, 3, 2, 1, 0, 17, 17, 17, 17, 17, 17, 17);
    v128.store(out, key);
    out += NUMBER_KEY_BYTES;
    setInt(ends, row, <i32>out);
    setInt(hashes, row, finish(mix(0, key)));
  }
}

/**
 * The keys of a column of integers, 16 bytes apart. It lists in `hard` the rows that it leaves to JavaScript, and returns
 * how many they are. A null's span is valid.
 */
export function keysOfIntegers(
  kind: i32,
  frame: i32,
  values: usize,
  nulls: usize,
  count: i32,
  out: usize,
  starts: usize,
  ends: usize,
  hard: usize,
): i32 {
  const tag = frame & 0xff;
  const last = out + ((<usize>count) << 4);
  // The commonest kinds have loops of their own. A null's value is arbitrary there, and so is its key.
  if (kind === I64 && tag === TAG_INTEGER) {
    for (; out < last; out += 16, values += 8, starts += 4, ends += 4) {
      store<usize>(starts, out);
      store<usize>(ends, putLong(out, load<i64>(values)));
    }
    return 0;
  }
  if (kind === I53 && (tag === TAG_DATE || (tag === TAG_TIMESTAMP && frame >> 9 === MICROSECONDS))) {
    for (; out < last; out += 16, values += 8, starts += 4, ends += 4) {
      const value = load<f64>(values);
      store<usize>(starts, out);
      store<usize>(ends, tag === TAG_DATE ? putDay(out, value) : putMicros(out, value));
    }
    return 0;
  }
  let hardCount = 0;
  for (let row = 0; row < count; row++, out += 16) {
    let end = out;
    if (stateAt(nulls, row) === 0) {
      const low = lowHalf(kind, values, row);
      end = putIntegerKey(out, frame, low, highHalf(kind, values, row, low));
      if (end === 0) setInt(hard, hardCount++, row);
    }
    setInt(starts, row, <i32>out);
    setInt(ends, row, <i32>end);
  }
  return hardCount;
}

/** A caller that wants no hashes can at least be spared those of long keys. */
export function keysOfStrings(
  starts: usize,
  stops: usize,
  count: i32,
  out: usize,
  ends: usize,
  hashes: usize,
  hashesLong: bool,
): void {
  const one = repeatedByte(1);
  const tag = repeatedByte(STRING);
  const last = (<usize>count) << 2;
  for (let at: usize = 0; at < last; at += 4) {
    for (; at < last; at += 4) {
      const start = load<usize>(starts + at);
      const length = load<i32>(stops + at) - <i32>start;
      if (length > 14) break;
      const text = v128.and(i8x16.add(v128.load(start), one), firstBytes(length));
      const key = i8x16.shuffle(tag, text, 15, 16, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30);
      v128.store(out, key);
      out += length + 2;
      store<usize>(ends + at, out);
      store<i32>(hashes + at, finish(mix(0, key)));
    }
    if (at === last) return;
    const first = out;
    out = putString(out, int(starts + at, 0), int(stops + at, 0) - int(starts + at, 0));
    store<usize>(ends + at, out);
    if (hashesLong) store<i32>(hashes + at, hashOf(<i32>first, <i32>out));
  }
}

/** Undoes `keysOfStrings`. The strings lie end to end from `out`. */
export function stringsOfKeys(starts: usize, stops: usize, count: i32, out: usize, ends: usize): void {
  const one = repeatedByte(1);
  for (let row = 0; row < count; row++) {
    const start = <usize>int(starts, row) + 1;
    const length = int(stops, row) - <i32>start - 1;
    for (let at = 0; at < length; at += 16) v128.store(out + at, i8x16.sub(v128.load(start + at), one));
    out += length;
    setInt(ends, row, <i32>out);
  }
}
