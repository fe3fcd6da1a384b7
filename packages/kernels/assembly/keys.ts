import { copy, firstBytes, float, int, loadPadded, setInt } from './inline/bytes';
import { COLUMN_BYTES, CONSTANT, ColumnRecord, NUMBERS, STRINGS } from './inline/column';
import { NULL, NUMBER, numberKeyLength, putNumber, putString, STRING, sortableBits } from './inline/key-parts';
import { repeatedByte } from './inline/text';

const DESCENDING = 1;
/** The part is inside an array or object, so a null turns round with the rest. */
const NESTED = 2;
/** The part is an object's field, so a null is left out, prefix and all. */
const FIELD = 4;

/** Writes a key for each row, end to end. */
export function encodeKeys(columns: usize, width: i32, count: i32, out: usize, starts: usize, ends: usize): void {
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
    out += numberKeyLength(value);
    setInt(ends, row, <i32>out);
    setInt(hashes, row, finish(mix(0, key)));
  }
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
