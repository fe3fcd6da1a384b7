import { float } from './bytes';

// Decimal text to doubles. Whatever these steps cannot prove equal to `Number(text)` is NaN, and is left to JavaScript.

/** Every power of ten that a double holds exactly. */
const POWERS_OF_TEN = memory.data<f64>([
  1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19, 1e20,
  1e21, 1e22,
]);
/** By how many digits follow the point; 16 stands for no point. */
const DIVISORS = memory.data<f64>([
  NaN,
  1e1,
  1e2,
  1e3,
  1e4,
  1e5,
  1e6,
  1e7,
  1e8,
  1e9,
  1e10,
  1e11,
  1e12,
  1e13,
  1e14,
  1e15,
  1,
]);
/** By how many digits come before the point, the least value that has no leading zero. */
const LEAST_VALUES = memory.data<f64>([
  NaN,
  0,
  1e1,
  1e2,
  1e3,
  1e4,
  1e5,
  1e6,
  1e7,
  1e8,
  1e9,
  1e10,
  1e11,
  1e12,
  1e13,
  1e14,
]);
const ZEROS_THEN_ONES = memory.data<i64>([0, 0, -1, -1]);
export const LARGEST_SAFE_INTEGER: u64 = 9007199254740991;

export function powerOfTen(exponent: i32): f64 {
  return float(POWERS_OF_TEN, exponent);
}

export function isDigit(byte: i32): bool {
  return <u32>(byte - 0x30) < 10;
}

/** What `a * b` loses to rounding, exactly: Dekker's product of halves. */
export function productError(a: f64, b: f64): f64 {
  const aHigh = a * 134217729.0 - (a * 134217729.0 - a);
  const bHigh = b * 134217729.0 - (b * 134217729.0 - b);
  const aLow = a - aHigh;
  const bLow = b - bHigh;
  return aHigh * bHigh - a * b + aHigh * bLow + aLow * bHigh + aLow * bLow;
}

export function lastLanes(count: i32): v128 {
  return v128.load(ZEROS_THEN_ONES + count);
}

/** Each 64-bit lane's eight digits, first digit lowest, as two numbers of four digits. */
export function fours(digits: v128, tens: v128, hundreds: v128): v128 {
  return i32x4.dot_i16x8_s(i16x8.shr_u(i16x8.mul(digits, tens), 8), hundreds);
}

export const TENS: u64 = 0x0a010a010a010a01;
export const HUNDREDS: u64 = 0x0001006400010064;
export const MYRIADS: u64 = 0x0001271000012710;

/**
 * Reads `-12.5` and its like, of up to 15 characters after the sign, with no branch on its length or its point. The
 * digits are right-aligned in a vector, those before the point move up over it, and neighbours are summed in pairs.
 * Both sides of the one division are exact, so it rounds as `Number` does. The caller keeps the vectors in registers.
 */
export function shortDecimalWith(
  start: usize,
  end: usize,
  point: v128,
  zeros: v128,
  nines: v128,
  tens: v128,
  hundreds: v128,
  myriads: v128,
): f64 {
  const negative = <i32>(load<u8>(start) === 0x2d);
  const length = <i32>(end - start) - negative;
  if (<u32>(length - 1) >= 15) return NaN;
  const text = v128.load(end - 16);
  const afterPoint = clz(i8x16.bitmask(v128.and(i8x16.eq(text, point), lastLanes(length)))) - 16;
  const count = length - 1 + (afterPoint >> 4);
  const joined = v128.bitselect(text, v128.load(end - 17), lastLanes(afterPoint));
  const digits = v128.and(i8x16.sub(joined, zeros), lastLanes(count));
  if (v128.any_true(i8x16.sub_sat_u(digits, nines))) return NaN;
  const quarters = fours(digits, tens, hundreds);
  const halves = i64x2.extract_lane(i32x4.dot_i16x8_s(i16x8.narrow_i32x4_s(quarters, quarters), myriads), 0);
  const size = <f64>(<i64>(<u32>halves) * 100000000 + (halves >> 32)) / float(DIVISORS, afterPoint);
  if (!(size >= float(LEAST_VALUES, count - (afterPoint & 15)))) return NaN;
  return reinterpret<f64>(reinterpret<i64>(size) | ((<i64>negative) << 63));
}

export function shortDecimal(start: usize, end: usize, point: v128): f64 {
  const zeros = i8x16.splat(0x30);
  const nines = i8x16.splat(9);
  return shortDecimalWith(
    start,
    end,
    point,
    zeros,
    nines,
    i64x2.splat(TENS),
    i64x2.splat(HUNDREDS),
    i64x2.splat(MYRIADS),
  );
}

/** Divides more digits than a double holds, and corrects by the exact remainder. NaN if that is too near a tie. */
function longQuotient(digits: u64, divisor: f64): f64 {
  const high = <f64>digits;
  const low = <f64>(<i64>(digits - <u64>high));
  const quotient = high / divisor;
  const correction = (high - quotient * divisor - productError(quotient, divisor) + low) / divisor;
  const above = quotient + correction * 1.000000001;
  return above === quotient + correction * 0.999999999 ? above : NaN;
}

/** Reads a JSON number of up to 19 digits. A whole part past 2^53 and a bare `1e3` may be ids, so they are NaN too. */
export function longDecimal(start: usize, end: usize, point: i32): f64 {
  const negative = load<u8>(start) === 0x2d;
  const first = start + <usize>negative;
  let at = first;
  let digits: u64 = 0;
  for (; at < end && isDigit(load<u8>(at)); at++) digits = digits * 10 + <u64>(load<u8>(at) & 15);
  let count = <i32>(at - first);
  if (count === 0 || count > 16 || digits > LARGEST_SAFE_INTEGER) return NaN;
  if (count > 1 && load<u8>(first) === 0x30) return NaN;
  if (digits === 0) count = 0;
  let exponent = 0;
  if (at < end && <i32>load<u8>(at) === point) {
    for (at++; at < end && isDigit(load<u8>(at)); at++) {
      digits = digits * 10 + <u64>(load<u8>(at) & 15);
      count += <i32>(digits !== 0);
      exponent--;
      if (count > 19) return NaN;
    }
    if (exponent === 0) return NaN;
  }
  if (at < end) {
    if ((load<u8>(at) | 0x20) !== 0x65) return NaN;
    const sign = load<u8>(at, 1);
    const signed = sign === 0x2d || sign === 0x2b;
    at += signed ? 2 : 1;
    if (at >= end || end - at > 3 || (!signed && exponent === 0)) return NaN;
    let written = 0;
    for (; at < end && isDigit(load<u8>(at)); at++) written = written * 10 + <i32>(load<u8>(at) & 15);
    if (at < end) return NaN;
    exponent += sign === 0x2d ? -written : written;
  }
  if (abs(exponent) > 22) return NaN;
  const scale = powerOfTen(abs(exponent));
  let value: f64 = NaN;
  if (digits <= LARGEST_SAFE_INTEGER) value = exponent < 0 ? <f64>digits / scale : <f64>digits * scale;
  else if (exponent <= 0) value = longQuotient(digits, scale);
  return negative ? -value : value;
}
