import { float, setFloat } from './inline/bytes';
import { highHalf, I53, I64, I128, lowHalf, NUMBERS, stateAt } from './inline/column';
import { isSafe } from './inline/integers';

// The usual conversions between columns of numbers. Each returns false at the first value that it cannot convert exactly.
// `kind` is the storage of the column: NUMBERS, I53, I64 or I128.

/** Floats of whole numbers are stored as I53 is. */
function integerKind(kind: i32): i32 {
  return kind === NUMBERS ? I53 : kind;
}

function isLess(low: i64, high: i64, otherLow: i64, otherHigh: i64): bool {
  return high < otherHigh || (high === otherHigh && <u64>low < <u64>otherLow);
}

/** Whether every value is a safe integer. -0 is not. */
export function areWhole(values: usize, nulls: usize, count: i32): bool {
  for (let row = 0; row < count; row++) {
    const value = float(values, row);
    const isWhole = isSafe(<i64>value) && reinterpret<i64>(<f64>(<i64>value)) === reinterpret<i64>(value);
    if (!isWhole && stateAt(nulls, row) === 0) return false;
  }
  return true;
}

/** The 64-bit integer that is nearest to a 128-bit one. */
function clamped(at: usize): i64 {
  const high = load<i64>(at, 8);
  return high === load<i64>(at) >> 63 ? load<i64>(at) : (high >> 63) ^ i64.MAX_VALUE;
}

/** It checks the values under nulls too, so true is certain and false is not. */
export function areFloatsWithin(values: usize, count: i32, least: f64, most: f64): bool {
  const lows = f64x2.splat(least);
  const highs = f64x2.splat(most);
  let inside = i64x2.splat(-1);
  for (let row = 0; row + 1 < count; row += 2) {
    const pair = v128.load(values + (row << 3));
    inside = v128.and(inside, v128.and(f64x2.ge(pair, lows), f64x2.le(pair, highs)));
  }
  return count > 0 && i64x2.all_true(inside) && float(values, count - 1) >= least && float(values, count - 1) <= most;
}

/** Whether every integer lies between the two 128-bit integers at `bounds`, or is one of them. */
export function areWithin(kind: i32, values: usize, nulls: usize, count: i32, bounds: usize): bool {
  kind = integerKind(kind);
  const least = clamped(bounds);
  const most = clamped(bounds + 16);
  if (kind === I64 && least === i64.MIN_VALUE && most === i64.MAX_VALUE) return true;
  if (kind === I53 && areFloatsWithin(values, count, <f64>least, <f64>most)) return true;
  for (let row = 0; row < count; row++) {
    const low = lowHalf(kind, values, row);
    const high = highHalf(kind, values, row, low);
    const isOutside =
      isLess(low, high, load<i64>(bounds), load<i64>(bounds, 8)) ||
      isLess(load<i64>(bounds, 16), load<i64>(bounds, 24), low, high);
    if (isOutside && stateAt(nulls, row) === 0) return false;
  }
  return true;
}

/** Multiplies and then divides integers, to 64 bits. */
export function scaleIntegers(
  kind: i32,
  values: usize,
  nulls: usize,
  count: i32,
  multiplier: f64,
  divisor: f64,
  out: usize,
): bool {
  kind = integerKind(kind);
  const most = i64.MAX_VALUE / <i64>multiplier;
  for (let row = 0; row < count; row++) {
    let value: i64 = 0;
    if (stateAt(nulls, row) === 0) {
      value = lowHalf(kind, values, row);
      if (highHalf(kind, values, row, value) !== value >> 63 || value > most || value < -most) return false;
      value *= <i64>multiplier;
      if (divisor !== 1 && value % <i64>divisor !== 0) return false;
      if (divisor !== 1) value /= <i64>divisor;
    }
    store<i64>(out + ((<usize>row) << 3), value);
  }
  return true;
}

/** A float tells apart all decimals of up to 15 digits. */
const DISTINCT: f64 = 1e15;

/** Divides integers by a power of ten that a float holds exactly. */
export function integersToFloats(kind: i32, values: usize, nulls: usize, count: i32, power: f64, out: usize): bool {
  for (let row = 0; row < count; row++) {
    const low = lowHalf(kind, values, row);
    const isShort = kind !== I128 || highHalf(kind, values, row, low) === low >> 63;
    const isExact = isShort && isSafe(low) && (power === 1 || abs(<f64>low) < DISTINCT);
    if (!isExact && stateAt(nulls, row) === 0) return false;
    setFloat(out, row, <f64>low / power);
  }
  return true;
}

/** Multiplies floats by a power of ten, which must make integers of the decimals that they print as. */
export function floatsToUnscaled(values: usize, nulls: usize, count: i32, power: f64, out: usize): bool {
  for (let row = 0; row < count; row++) {
    const value = stateAt(nulls, row) === 0 ? float(values, row) : 0;
    const unscaled = nearest(value * power) + 0.0;
    if (!(abs(unscaled) < DISTINCT) || unscaled / power !== value) return false;
    setFloat(out, row, unscaled);
  }
  return true;
}

/** Rounds floats to 32 bits. With `round`, only one that is too large ends it. */
export function floatsToSingles(values: usize, nulls: usize, count: i32, round: bool, out: usize): bool {
  for (let row = 0; row < count; row++) {
    const value = float(values, row);
    const single = <f64>(<f32>value);
    const isKept = single === value || isNaN(value) || (round && isFinite(single));
    if (!isKept && stateAt(nulls, row) === 0) return false;
    setFloat(out, row, single);
  }
  return true;
}
