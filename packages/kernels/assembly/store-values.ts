import { copy, float, int, setInt } from './inline/bytes';
import { highHalf, I53, I64, lowHalf, NUMBERS, stateAt } from './inline/column';
import { isDigit } from './inline/decimal';
import { byte, repeatedByte } from './inline/text';

// From columns to the values of a typed file: little-endian, end to end, and zero where a row is null.

/** Writes integers of `width` bytes: 1, 2, 4, 8 or 16. `kind` is the storage of the column. */
export function storeIntegers(kind: i32, values: usize, nulls: usize, count: i32, width: i32, out: usize): void {
  if (kind === NUMBERS) kind = I53;
  if (nulls === 0 && kind === I64 && width === 8) {
    memory.copy(out, values, (<usize>count) << 3);
    return;
  }
  if (nulls === 0 && kind === I53 && width <= 8) {
    for (let row = 0; row < count; row++, out += width) store<i64>(out, <i64>float(values, row));
    return;
  }
  for (let row = 0; row < count; row++, out += width) {
    const kept: i64 = stateAt(nulls, row) === 0 ? -1 : 0;
    const low = lowHalf(kind, values, row);
    // Any excess bytes are overwritten by the next value.
    store<i64>(out, low & kept);
    if (width === 16) store<i64>(out, highHalf(kind, values, row, low) & kept, 8);
  }
}

/** Writes floats of 4 or 8 bytes. */
export function storeFloats(values: usize, nulls: usize, count: i32, width: i32, out: usize): void {
  for (let row = 0; row < count; row++, out += width) {
    const value = stateAt(nulls, row) === 0 ? float(values, row) : 0;
    if (width === 4) store<f32>(out, <f32>value);
    else store<f64>(out, value);
  }
}

/** Closes the gaps that null rows leave among values of `width` bytes, and returns how many are left. */
export function dropNullValues(values: usize, nulls: usize, count: i32, width: i32): i32 {
  let kept = 0;
  for (let row = 0; row < count; row++) {
    const to = values + <usize>(kept * width);
    const from = values + <usize>(row * width);
    if (width === 4) store<i32>(to, load<i32>(from));
    else if (width === 8) store<i64>(to, load<i64>(from));
    else if (width === 16) v128.store(to, v128.load(from));
    else store<u8>(to, load<u8>(from));
    kept += <i32>(byte(nulls + row) === 0);
  }
  return kept;
}

/** Packs a bit for each byte, the first lowest: whether it is zero, or with `invert` whether it is not. */
export function packZeroBits(bytes: usize, count: i32, invert: bool, out: usize): void {
  for (let at = 0; at < count; at += 16) {
    const bits = i8x16.bitmask(i8x16.eq(v128.load(bytes + at), i8x16.splat(0))) ^ (invert ? 0xffff : 0);
    store<u16>(out + (at >> 3), count - at < 16 ? bits & ((1 << (count - at)) - 1) : bits);
  }
}

/** Copies spans to `out`, and writes where each ends, counting from `first`. Returns the address after the last. */
export function storeSpans(
  starts: usize,
  ends: usize,
  nulls: usize,
  count: i32,
  out: usize,
  first: i32,
  offsets: usize,
): usize {
  const origin = out - first;
  for (let row = 0; row < count; row++) {
    const length = stateAt(nulls, row) === 0 ? int(ends, row) - int(starts, row) : 0;
    copy(out, int(starts, row), length);
    out += length;
    setInt(offsets, row, <i32>(out - origin));
  }
  return out;
}

/** A bit for each of up to 32 bytes before `end` that is `wanted`. */
function placesOfByte(at: usize, end: usize, wanted: v128): i32 {
  const front = i8x16.bitmask(i8x16.eq(v128.load(at), wanted));
  const back = i8x16.bitmask(i8x16.eq(v128.load(at, 16), wanted));
  return (front | (back << 16)) & ~(<i32>((<i64>-1) << (<i64>min(end - at, 32))));
}

/** Whether any span has half of a surrogate pair, which is 0xed and then a byte from 0xa0 up. */
export function hasLoneSurrogate(starts: usize, ends: usize, nulls: usize, count: i32): bool {
  const lead = repeatedByte(0xed);
  for (let row = 0; row < count; row++) {
    const start = <usize>int(starts, row);
    const end = <usize>int(ends, row);
    if (end - start <= 32 && placesOfByte(start, end, lead) === 0) continue;
    for (let at = start; at < end; at += 32) {
      for (let leads = placesOfByte(at, end, lead); leads !== 0; leads &= leads - 1)
        if (byte(at + ctz(leads) + 1) >= 0xa0 && stateAt(nulls, row) === 0) return true;
    }
  }
  return false;
}

/** The value of a lower-case hexadecimal digit, or a negative number. */
function nibbleAt(at: usize): i32 {
  const digit = byte(at);
  return isDigit(digit) ? digit - 0x30 : <u32>(digit - 0x61) < 6 ? digit - 0x57 : -1;
}

/** Writes 16 bytes for each UUID. Returns false at text that is not one, in lower case. */
export function storeUuids(starts: usize, ends: usize, nulls: usize, count: i32, out: usize): bool {
  for (let row = 0; row < count; row++, out += 16) {
    v128.store(out, i8x16.splat(0));
    if (stateAt(nulls, row) !== 0) continue;
    let at = <usize>int(starts, row);
    if (int(ends, row) - <i32>at !== 36) return false;
    for (let i = 0; i < 16; i++, at += 2) {
      if ((i === 4 || i === 6 || i === 8 || i === 10) && byte(at++) !== 0x2d) return false;
      const value = (nibbleAt(at) << 4) | nibbleAt(at + 1);
      if (value < 0) return false;
      store<u8>(out + i, value);
    }
  }
  return true;
}

/** Two digits, or more than any clock shows. */
function twoDigits(at: usize): i32 {
  return isDigit(byte(at)) && isDigit(byte(at + 1)) ? (byte(at) & 15) * 10 + (byte(at + 1) & 15) : 100;
}

/** Writes times such as `13:05:09.25` as 64-bit counts of 10^-digits seconds. Returns false at any other text. */
export function storeTimes(starts: usize, ends: usize, nulls: usize, count: i32, digits: i32, out: usize): bool {
  for (let row = 0; row < count; row++, out += 8) {
    store<i64>(out, 0);
    if (stateAt(nulls, row) !== 0) continue;
    const at = <usize>int(starts, row);
    const length = int(ends, row) - <i32>at;
    if (length < 8 || length === 9 || length > 9 + digits || byte(at + 2) !== 0x3a || byte(at + 5) !== 0x3a)
      return false;
    if (twoDigits(at) > 24 || twoDigits(at + 3) > 59 || twoDigits(at + 6) > 59) return false;
    if (length > 8 && byte(at + 8) !== 0x2e) return false;
    const seconds = twoDigits(at) * 3600 + twoDigits(at + 3) * 60 + twoDigits(at + 6);
    if (seconds > 86400 || (seconds === 86400 && length > 8)) return false;
    let ticks = <i64>seconds;
    for (let place = 9; place < 9 + digits; place++) {
      const digit = place < length ? byte(at + place) : 0x30;
      if (!isDigit(digit)) return false;
      ticks = ticks * 10 + (digit & 15);
    }
    store<i64>(out, ticks);
  }
  return true;
}
