import { type Column, type DataType, Decimal, integerValue, TYPES } from '@millrace/core';
import type { Arena } from '@millrace/kernels';

/** What is known of the values that a sum has met, which decides the type of its results. */
export interface Addends {
  /** The most decimal places of any value. It is infinite once an arbitrary float has been seen. */
  readonly places: number;
  readonly hasFloats: boolean;
  readonly hasDecimals: boolean;
  readonly hasBigints: boolean;
}

export const NO_ADDENDS: Addends = { places: 0, hasFloats: false, hasDecimals: false, hasBigints: false };

/** A float holds the powers of ten up to here exactly. */
const MOST_PLACES = 22;

/** `addends`, after values of this type too. */
export function withType(addends: Addends, type: DataType): Addends {
  if (type.kind === 'integer') return type.bigint ? { ...addends, hasBigints: true } : addends;
  if (type.kind !== 'decimal' && type.kind !== 'float') return addends;
  const places = Math.max(addends.places, type.scale ?? Infinity);
  return {
    places,
    hasFloats: addends.hasFloats || (type.kind === 'float' && places > 0),
    hasDecimals: addends.hasDecimals || type.kind === 'decimal',
    hasBigints: addends.hasBigints,
  };
}

/** One small number for `Addends`, so that a combiner can pass them on beside each sum. */
export function packAddends({ places, hasFloats, hasDecimals, hasBigints }: Addends): number {
  return (places === Infinity ? -1 : places) * 8 + Number(hasFloats) * 4 + Number(hasDecimals) * 2 + Number(hasBigints);
}

export function withPacked(addends: Addends, packed: number): Addends {
  return {
    places: Math.max(addends.places, packed < 0 ? Infinity : packed >> 3),
    hasFloats: addends.hasFloats || (packed & 4) !== 0,
    hasDecimals: addends.hasDecimals || (packed & 2) !== 0,
    hasBigints: addends.hasBigints || (packed & 1) !== 0,
  };
}

export function plus(a: Decimal | undefined, b: Decimal): Decimal {
  if (!a) return b;
  const scale = Math.max(a.scale, b.scale);
  return new Decimal(a.unscaledAt(scale) + b.unscaledAt(scale), scale);
}

/**
 * Rounds a sum of floats to the sum of their decimal text. A compensated sum is off by far less than half a unit in the
 * last decimal place, so rounding to that place is exact.
 */
function roundToPlaces(sum: number, places: number): number {
  const unit = Number(`1e${places}`);
  return places <= MOST_PLACES && Math.abs(sum * unit) < 2 ** 51 ? Math.round(sum * unit) / unit + 0 : sum;
}

/** A sum in parts: that of the numbers, what rounding has lost from it, and that of the other values. */
export interface Total {
  readonly sum: number;
  readonly lost: number;
  readonly exact: Decimal | undefined;
}

/** A total as one value, with every digit unless floats are in it. */
export function valueOfTotal({ sum, lost, exact }: Total, addends: Addends): number | bigint | Decimal {
  const isWhole = Number.isInteger(sum) && Number.isInteger(lost);
  if (addends.hasFloats && !(exact && isWhole)) {
    return roundToPlaces((Number.isFinite(sum) ? sum + lost : sum) + Number(exact ?? 0), addends.places);
  }
  const total = plus(exact, new Decimal(BigInt(sum) + BigInt(lost), 0));
  if (addends.hasDecimals) return plus(total, new Decimal(0n, Number.isFinite(addends.places) ? addends.places : 0));
  return addends.hasBigints && exact ? total.unscaled : integerValue(total.unscaled);
}

/**
 * Sums that were added up as floats, in units of `10 ** -scale`, as a column. Nothing if they should be exact, and one
 * is too large for that.
 */
export function columnOfSums(
  { kernels }: Arena,
  { values, nulls }: { values: Float64Array; nulls: Uint8Array | undefined },
  length: number,
  scale: number,
  { hasFloats, hasDecimals, places }: Addends,
): Column | undefined {
  if (hasFloats) {
    if (scale > 0) return undefined;
    if (places <= MOST_PLACES) kernels.roundSums(values.byteOffset, length, Number(`1e${places}`));
    return {
      kind: 'f64',
      type: places > MOST_PLACES ? TYPES.float64 : { ...TYPES.float64, scale: places },
      values,
      nulls,
    };
  }
  if (kernels.hasUnsafeSum(values.byteOffset, length)) return undefined;
  if (!hasDecimals) return { kind: 'f64', type: TYPES.int64, values, nulls };
  return scale === places ? { kind: 'i53', type: { kind: 'decimal', precision: 38, scale }, values, nulls } : undefined;
}

/** The type of one value of a column whose values have several. */
export function typeOfExact(value: number | bigint | Decimal): DataType {
  if (value instanceof Decimal) return { kind: 'decimal', precision: 38, scale: value.scale };
  return typeof value === 'bigint' ? TYPES.bigint : TYPES.float64;
}
