import {
  type DataType,
  MOST_DECIMAL_DIGITS,
  sameType,
  TIME_UNITS,
  type TimeUnit,
  TYPES,
  type TypeOf,
} from './data-type.ts';

/** Objects with more distinct fields than this are treated as maps, whose names are data, and not as structs. */
export const WIDEST_STRUCT = 256;

type Numeric = TypeOf<'integer' | 'float' | 'decimal'>;

const INTEGER_DIGITS = { 8: 3, 16: 5, 32: 10, 64: 20 };

function isNumeric(type: DataType): type is Numeric {
  return type.kind === 'integer' || type.kind === 'float' || type.kind === 'decimal';
}

function finer(a: TimeUnit, b: TimeUnit): TimeUnit {
  return TIME_UNITS.indexOf(a) > TIME_UNITS.indexOf(b) ? a : b;
}

function scaleOf(type: Numeric): number | undefined {
  return type.kind === 'integer' ? 0 : type.scale;
}

function commonNumber(a: Numeric, b: Numeric): DataType {
  if (a.kind === 'float' || b.kind === 'float') {
    const scale = Math.max(scaleOf(a) ?? Number.NaN, scaleOf(b) ?? Number.NaN);
    return Number.isNaN(scale) ? TYPES.float64 : { ...TYPES.float64, scale };
  }
  if (a.kind === 'integer' && b.kind === 'integer') {
    const signed = a.signed || b.signed;
    const bits = Math.max(...[a, b].map((type) => type.bits * (type.signed === signed ? 1 : 2)));
    if (bits <= 64) return { kind: 'integer', bits: bits as typeof a.bits, signed };
  }
  const scale = Math.max(scaleOf(a) ?? 0, scaleOf(b) ?? 0);
  const wholeDigits = [a, b].map((type) =>
    type.kind === 'integer' ? INTEGER_DIGITS[type.bits] : type.precision - type.scale,
  );
  return { kind: 'decimal', precision: Math.min(Math.max(...wholeDigits) + scale, MOST_DECIMAL_DIGITS), scale };
}

function commonStruct(a: TypeOf<'struct'>, b: TypeOf<'struct'>): DataType {
  const fields = new Map(a.fields.map(({ name, type }) => [name, type]));
  for (const { name, type } of b.fields) fields.set(name, commonType(fields.get(name) ?? TYPES.null, type));
  if (fields.size > Math.max(WIDEST_STRUCT, a.fields.length, b.fields.length)) return TYPES.any;
  return { kind: 'struct', fields: Array.from(fields, ([name, type]) => ({ name, type })) };
}

/**
 * The narrowest type for values of both types, or `any`. It is `a` itself if that will do. A few values may still not
 * fit, such as a 64-bit integer among floats, so whoever converts to it checks them.
 */
export function commonType(a: DataType, b: DataType): DataType {
  if (b.kind === 'null' || a.kind === 'any' || sameType(a, b)) return a;
  if (a.kind === 'null') return b;
  const common = widened(a, b);
  return sameType(a, common) ? a : common;
}

function widened(a: DataType, b: DataType): DataType {
  if (isNumeric(a) && isNumeric(b)) return commonNumber(a, b);
  if (a.kind === 'timestamp' && b.kind === 'timestamp')
    return { kind: 'timestamp', unit: finer(a.unit, b.unit), zoned: a.zoned || b.zoned };
  if (a.kind === 'timestamp' && b.kind === 'date') return a;
  if (a.kind === 'date' && b.kind === 'timestamp') return b;
  if (a.kind === 'time' && b.kind === 'time') return { kind: 'time', unit: finer(a.unit, b.unit) };
  if ([a, b].every(({ kind }) => kind === 'string' || kind === 'time')) return TYPES.string;
  if (a.kind === 'list' && b.kind === 'list') return { kind: 'list', item: commonType(a.item, b.item) };
  if (a.kind === 'struct' && b.kind === 'struct') return commonStruct(a, b);
  if (a.kind === 'map' && b.kind === 'map')
    return { kind: 'map', key: commonType(a.key, b.key), value: commonType(a.value, b.value) };
  return TYPES.any;
}
