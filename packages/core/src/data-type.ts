import { MillraceError } from './errors.ts';
import { suggestNames } from './names.ts';

/** What a timestamp or a time counts. */
export type TimeUnit = 's' | 'ms' | 'us' | 'ns';

/** Coarsest first. A unit at index `i` has `3 * i` digits after the seconds. */
export const TIME_UNITS: readonly TimeUnit[] = ['s', 'ms', 'us', 'ns'];

/** A field of a struct. */
export interface StructField {
  readonly name: string;
  readonly type: DataType;
}

/** What values mean, however a column stores them. Any value may be null. It is plain data. */
export type DataType =
  /** No value has been seen, so it fits every other type. */
  | { readonly kind: 'null' }
  | { readonly kind: 'boolean' }
  /** A function sees a number, or a bigint where a number would round. With `bigint`, it always sees a bigint. */
  | { readonly kind: 'integer'; readonly bits: 8 | 16 | 32 | 64; readonly signed: boolean; readonly bigint?: true }
  /** With `scale`, every value was written as a decimal with at most that many places, so their sum is one too. */
  | { readonly kind: 'float'; readonly bits: 32 | 64; readonly scale?: number }
  /** A function sees the nearest number, or without a `scale`, what it would see of an integer. */
  | { readonly kind: 'decimal'; readonly precision: number; readonly scale: number }
  /** A calendar date. A function sees a `Date` at its midnight in UTC. */
  | { readonly kind: 'date' }
  /** With `zoned` an instant, and otherwise what a wall clock shows. A function sees a `Date`, in UTC. */
  | { readonly kind: 'timestamp'; readonly unit: TimeUnit; readonly zoned: boolean }
  /** A time of day. A function sees text such as `13:05:09.25`. */
  | { readonly kind: 'time'; readonly unit: TimeUnit }
  | { readonly kind: 'string'; readonly format?: 'uuid' | 'json' }
  | { readonly kind: 'bytes' }
  | { readonly kind: 'list'; readonly item: DataType }
  | { readonly kind: 'struct'; readonly fields: readonly StructField[] }
  | { readonly kind: 'map'; readonly key: DataType; readonly value: DataType }
  /** Any JavaScript value. Each is stored with a tag for its type. */
  | { readonly kind: 'any' };

/** The types of some kinds. */
export type TypeOf<Kind extends DataType['kind']> = Extract<DataType, { readonly kind: Kind }>;

/** The types that are used most. */
export const TYPES = {
  null: { kind: 'null' },
  any: { kind: 'any' },
  float64: { kind: 'float', bits: 64 },
  string: { kind: 'string' },
  int64: { kind: 'integer', bits: 64, signed: true },
  int32: { kind: 'integer', bits: 32, signed: true },
  boolean: { kind: 'boolean' },
  date: { kind: 'date' },
  /** What a JavaScript `Date` is. */
  instant: { kind: 'timestamp', unit: 'ms', zoned: true },
  timestamp: { kind: 'timestamp', unit: 'us', zoned: false },
  bigint: { kind: 'integer', bits: 64, signed: true, bigint: true },
  float32: { kind: 'float', bits: 32 },
  bytes: { kind: 'bytes' },
  json: { kind: 'string', format: 'json' },
} as const satisfies Record<string, DataType>;

/** The most digits that a decimal column holds. */
export const MOST_DECIMAL_DIGITS = 38;

const DECLARABLE = new Map<string, DataType>([
  ['string', TYPES.string],
  ['number', TYPES.float64],
  ['bigint', TYPES.bigint],
  ['boolean', TYPES.boolean],
  ['date', TYPES.instant],
  ['day', TYPES.date],
  ['timestamp', TYPES.timestamp],
  ['int32', TYPES.int32],
  ['float32', TYPES.float32],
  ['json', TYPES.json],
]);

/** The type that a name in a `types` option stands for. */
export function declaredType(name: string, column: string): DataType {
  const named = DECLARABLE.get(name);
  if (named) return named;
  const problem = `The type '${name}' for the column '${column}' does not exist.`;
  const digits = /^decimal\(\s*(\d+)\s*,\s*(\d+)\s*\)$/.exec(name);
  if (!digits) {
    const known = suggestNames(String(name), [...DECLARABLE.keys(), 'decimal(p,s)'], 'types');
    throw new MillraceError('BAD_OPTION', `${problem} ${known}`, { column });
  }
  const [precision, scale] = [Number(digits[1]), Number(digits[2])];
  if (precision >= Math.max(1, scale) && precision <= MOST_DECIMAL_DIGITS) return { kind: 'decimal', precision, scale };
  const cure = `A decimal has 1 to ${MOST_DECIMAL_DIGITS} digits, of which some or all follow the point, as in decimal(10,2).`;
  throw new MillraceError('BAD_OPTION', `${problem} ${cure}`, { column });
}

/** A type for people, such as `decimal(10,2)` or `list<int32>`. */
export function describeType(type: DataType): string {
  switch (type.kind) {
    case 'integer':
      return type.bigint ? 'bigint' : `${type.signed ? '' : 'u'}int${type.bits}`;
    case 'float':
      return `float${type.bits}`;
    case 'decimal':
      return `decimal(${type.precision},${type.scale})`;
    case 'date':
      return 'day';
    case 'timestamp':
      return `timestamp(${type.unit}${type.zoned ? ', UTC' : ''})`;
    case 'time':
      return `time(${type.unit})`;
    case 'string':
      return type.format ?? 'string';
    case 'list':
      return `list<${describeType(type.item)}>`;
    case 'struct':
      return `{${type.fields.map((field) => `${field.name}: ${describeType(field.type)}`).join(', ')}}`;
    case 'map':
      return `map<${describeType(type.key)}, ${describeType(type.value)}>`;
    case 'null':
    case 'boolean':
    case 'bytes':
    case 'any':
      return type.kind;
  }
}

/** Whether two types are alike in every detail, the order of a struct's fields too. */
export function sameType(a: DataType, b: DataType): boolean {
  return a === b || (a.kind === b.kind && areAlike(a, b));
}

/** Deep equality of plain data. It runs for each column of each batch, where `isDeepStrictEqual` is too slow. */
function areAlike(a: unknown, b: unknown): boolean {
  if (a === b || typeof a !== 'object' || typeof b !== 'object') return a === b;
  const [left, right] = [a, b] as Record<string, unknown>[];
  for (const key in left) if (!areAlike(left[key], right[key])) return false;
  for (const key in right) if (left[key] === undefined && right[key] !== undefined) return false;
  return true;
}
