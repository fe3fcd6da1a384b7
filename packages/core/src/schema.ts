import { type Member, membersOf, type Shape, VALUE_SHAPE } from './batch.ts';
import { commonType } from './common-type.ts';
import { type DataType, describeType, TYPES } from './data-type.ts';
import { typeOfDate } from './dates.ts';
import { isDate } from './realms.ts';

/** The shape of every record of a set, with a type for each of its columns. */
export interface Schema {
  readonly shape: Shape;
  readonly types: readonly DataType[];
}

/** The schema of records about which nothing is known. */
export const ANY_SCHEMA: Schema = { shape: VALUE_SHAPE, types: [TYPES.any] };

/** Without an object's fields that are not among `members`. */
export function narrowSchema(schema: Schema, members: readonly Member[] | null | undefined): Schema {
  const { shape, types } = schema;
  if (shape.kind !== 'object' || !members) return schema;
  const wanted = new Set(members.map(String));
  const fields = shape.fields.filter((field) => wanted.has(field));
  return { shape: { kind: 'object', fields }, types: types.filter((_, i) => wanted.has(shape.fields[i])) };
}

/** The type of one member, as far as it is known. */
export function typeAt(schema: Schema | undefined, member: Member | undefined): DataType {
  return (member !== undefined && schema?.types[membersOf(schema.shape).indexOf(member)]) || TYPES.any;
}

/** Such as `{city: string, total: decimal(38,2)}`. */
export function describeSchema({ shape, types }: Schema): string {
  if (shape.kind !== 'object')
    return shape.kind === 'array' ? `[${types.map(describeType).join(', ')}]` : describeType(types[0]);
  return describeType({
    kind: 'struct',
    fields: membersOf(shape).map((name, i) => ({ name: String(name), type: types[i] })),
  });
}

/** The type of a JavaScript value, without looking into it. */
export function typeOfValue(value: unknown): DataType {
  if (value === null || value === undefined) return TYPES.null;
  if (typeof value === 'number') return TYPES.float64;
  if (typeof value === 'string') return TYPES.string;
  if (typeof value === 'boolean') return TYPES.boolean;
  if (typeof value === 'bigint') return BigInt.asIntN(64, value) === value ? TYPES.bigint : TYPES.any;
  return isDate(value) ? typeOfDate(value) : TYPES.any;
}

/**
 * A type that covers the values of both types without converting any. Unlike `commonType`, it does not widen integers
 * to floats.
 */
export function eitherType(a: DataType, b: DataType): DataType {
  const isAlike = a.kind === b.kind || a.kind === 'null' || b.kind === 'null';
  return isAlike ? commonType(a, b) : TYPES.any;
}

const IMMUTABLE = new Set(['null', 'boolean', 'integer', 'float', 'decimal', 'time', 'string']);

/** A function cannot change a value of this type, as it can a `Date` or an array. */
export function isImmutable({ kind }: DataType): boolean {
  return IMMUTABLE.has(kind);
}
