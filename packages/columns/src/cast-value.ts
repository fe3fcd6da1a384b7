import {
  type DataType,
  Decimal,
  dateText,
  isDate,
  jsonText,
  nanosOfDate,
  nanosPerTick,
  type TypeOf,
} from '@millrace/core';
import type { IntegerType } from './frames.ts';

// Casts of single values. The kernels do the common casts, and leave the rest to these functions. Each returns nothing
// for a value that the type cannot hold.

const NUMBER = /^-?\d+(\.\d+)?(e[+-]?\d{1,3})?$/i;
const MOMENT = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d:\d\d(?::\d\d)?)(?:\.(\d{1,9}))?(Z|[+-]\d\d:\d\d)?)?$/;
/** Beyond so many digits, a float has only the noise of its arithmetic. */
const FLOAT_DIGITS = 15;

/** The least and the greatest integer that a column of this type holds. */
export function boundsOf(type: IntegerType): readonly [bigint, bigint] {
  if (type.kind === 'boolean') return [0n, 1n];
  if (type.kind === 'decimal') return [1n - 10n ** BigInt(type.precision), 10n ** BigInt(type.precision) - 1n];
  const bits = BigInt(type.kind === 'integer' ? type.bits : type.kind === 'date' ? 32 : 64);
  if (type.kind === 'integer' && !type.signed) return [0n, 2n ** bits - 1n];
  return [-(2n ** (bits - 1n)), 2n ** (bits - 1n) - 1n];
}

function decimalOf(value: unknown): Decimal | undefined {
  if (typeof value === 'string') return NUMBER.test(value) ? Decimal.parse(value) : undefined;
  const isNumber = value instanceof Decimal || typeof value === 'bigint' || Number.isFinite(value);
  return isNumber ? Decimal.of(value as number | bigint | Decimal) : undefined;
}

function divided(dividend: bigint | undefined, divisor: bigint): bigint | undefined {
  return dividend !== undefined && dividend % divisor === 0n ? dividend / divisor : undefined;
}

function unscaledOf(value: unknown, scale: number): bigint | undefined {
  const decimal = decimalOf(value);
  return decimal && divided(decimal.unscaled * 10n ** BigInt(scale), 10n ** BigInt(decimal.scale));
}

/** The nanoseconds since 1970 of a `Date`, or of ISO 8601 text, which is in UTC unless it says otherwise. */
function nanosOf(value: unknown): bigint | undefined {
  if (isDate(value))
    return Number.isNaN(value.getTime())
      ? undefined
      : BigInt(value.getTime()) * 1_000_000n + BigInt(nanosOfDate(value));
  const [, day, clock = '00:00', fraction = '', zone = 'Z'] = (typeof value === 'string' && MOMENT.exec(value)) || [];
  const millis = Date.parse(`${day}T${clock}${zone}`);
  // `Date` takes 30 February for a day in March.
  if (Number.isNaN(millis) || !new Date(day).toISOString().startsWith(day)) return undefined;
  return BigInt(millis) * 1_000_000n + BigInt(fraction.padEnd(9, '0'));
}

/** The integer that stands for a value in a column of this type, whatever its bounds. */
export function asInteger(value: unknown, type: IntegerType, round: boolean): bigint | undefined {
  switch (type.kind) {
    case 'boolean':
      return value === true || value === 'true' ? 1n : value === false || value === 'false' ? 0n : undefined;
    case 'integer':
      return unscaledOf(value, 0);
    case 'decimal': {
      const exact = unscaledOf(value, type.scale);
      if (exact !== undefined || !round || typeof value !== 'number') return exact;
      return unscaledOf(Number(value.toPrecision(FLOAT_DIGITS)), type.scale);
    }
    case 'date':
    case 'timestamp':
      return divided(nanosOf(value), BigInt(nanosPerTick(type)));
  }
}

/** A whole number is never rounded to 64 bits: it may well be an id. */
export function asFloat(value: unknown, { bits }: TypeOf<'float'>, round: boolean): number | undefined {
  if (typeof value === 'number' && (bits === 64 || !Number.isFinite(value))) return value;
  const decimal = decimalOf(value);
  if (!decimal) return undefined;
  const nearest = typeof value === 'number' ? value : decimal.valueOf();
  const float = bits === 32 ? Math.fround(nearest) : nearest;
  if (!Number.isFinite(float)) return undefined;
  return (round && (bits === 32 || decimal.scale > 0)) || Decimal.of(float).compare(decimal) === 0 ? float : undefined;
}

export function asText(value: unknown, type: DataType): string | undefined {
  if (typeof value === 'string') return value;
  if (type.kind !== 'string' || type.format) return undefined;
  if (isDate(value)) return dateText(value) ?? undefined;
  return typeof value === 'object' ? jsonText(value) : String(value);
}
