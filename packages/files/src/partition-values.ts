import {
  type DataType,
  Decimal,
  dateText,
  describeType,
  integerValue,
  isDate,
  nanosOfDate,
  TIME_UNITS,
  TYPES,
  typedDate,
  typeOfDate,
} from '@millrace/core';

// A partition's value and type as text, for its folder and its part's name, and back again with nothing lost.

/** What a folder can be named for. */
export type Scalar = boolean | number | bigint | Decimal | string | Date;

/** `describeType` in the letters that any file's name may have: `int32`, `decimal_10_2`, `timestamp_us_utc`. */
export function typeTag(type: DataType): string {
  return describeType(type).toLowerCase().replace(/\)$/, '').replace(/\W+/g, '_');
}

const TAGGED_TYPES = new Map(
  [
    ...[TYPES.null, TYPES.boolean, TYPES.string, TYPES.json, TYPES.date, TYPES.bigint, TYPES.float32, TYPES.float64],
    { kind: 'string', format: 'uuid' } as const,
    ...[true, false].flatMap((flag): DataType[] => [
      ...([8, 16, 32, 64] as const).map((bits) => ({ kind: 'integer', bits, signed: flag }) as const),
      ...TIME_UNITS.map((unit) => ({ kind: 'timestamp', unit, zoned: flag }) as const),
    ]),
    ...TIME_UNITS.map((unit) => ({ kind: 'time', unit }) as const),
  ].map((type) => [typeTag(type), type]),
);

export function typeOfTag(tag: string): DataType | undefined {
  const digits = /^decimal_(\d\d?)_(\d\d?)$/.exec(tag);
  return digits ? { kind: 'decimal', precision: Number(digits[1]), scale: Number(digits[2]) } : TAGGED_TYPES.get(tag);
}

/** The type of a value that is in no typed column. */
export function typeOfScalar(value: Scalar): DataType {
  if (isDate(value)) return typeOfDate(value);
  if (value instanceof Decimal) return { kind: 'decimal', precision: 38, scale: value.scale };
  if (typeof value === 'bigint') return TYPES.bigint;
  return typeof value === 'number' ? TYPES.float64 : typeof value === 'string' ? TYPES.string : TYPES.boolean;
}

/** A partition value as text, or null for an invalid date. */
export function scalarText(value: Scalar): string | null {
  return isDate(value) ? dateText(value) : String(value);
}

function parseDate(text: string, type: DataType & { kind: 'date' | 'timestamp' }): Date | undefined {
  const [, day, time = 'T00:00:00', fraction = ''] =
    /^([+-]?\d{4,6}-\d\d-\d\d)(?:(T\d\d:\d\d:\d\d)(?:\.(\d{1,9}))?Z?)?$/.exec(text) ?? [];
  const digits = fraction.padEnd(9, '0');
  const date = typedDate(type, Date.parse(`${day}${time}.${digits.slice(0, 3)}Z`), Number(digits.slice(3)));
  const hasTime = date.getTime() % 86_400_000 !== 0 || nanosOfDate(date) !== 0;
  return Number.isNaN(date.getTime()) || (type.kind === 'date' && hasTime) ? undefined : date;
}

function parseDecimal(text: string, { precision, scale }: DataType & { kind: 'decimal' }): Decimal | undefined {
  const read = /^-?\d+(\.\d+)?(e[+-]\d{1,3})?$/.test(text) ? Decimal.parse(text) : undefined;
  if (!read || read.scale > scale) return undefined;
  const unscaled = read.unscaledAt(scale);
  return String(unscaled).replace('-', '').length > precision ? undefined : new Decimal(unscaled, scale);
}

/** The value of a type that a text spells, or nothing if it spells none. */
export function parseScalar(text: string, type: DataType): Scalar | undefined {
  switch (type.kind) {
    case 'string':
    case 'time':
      return text;
    case 'boolean':
      return text === 'true' || (text === 'false' ? false : undefined);
    case 'float':
      return text !== 'NaN' && (text === '' || Number.isNaN(Number(text))) ? undefined : Number(text);
    case 'integer': {
      if (!/^-?\d+$/.test(text)) return undefined;
      const value = BigInt(text);
      if (type.bigint) return value;
      return BigInt[type.signed ? 'asIntN' : 'asUintN'](type.bits, value) === value ? integerValue(value) : undefined;
    }
    case 'decimal':
      return parseDecimal(text, type);
    case 'date':
    case 'timestamp':
      return parseDate(text, type);
    default:
      return undefined;
  }
}
