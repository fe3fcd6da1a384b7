import { commonType, type DataType, sameType, TYPES, type TypeOf, WIDEST_STRUCT } from '@millrace/core';
import type { Columns } from './encoding.ts';

// A column's settled type is the narrowest that holds all its values so far. It says more than the file will:
//
//   null                    no value yet                                   stored as text
//   any                     values of several types                        stored as JSON
//   a struct of no fields   only empty objects                             stored as JSON
//   WHOLE_NUMBERS           JavaScript's numbers, none with a fraction     stored as floats, unless integers join them
//   an integer's `bigint`   some value is too long for a float

export const WHOLE_NUMBERS: DataType = { ...TYPES.float64, scale: 0 };

/** A float tells apart all decimals of so many digits. */
const FLOAT_DIGITS = 15;

export const isNumeric = ({ kind }: DataType): boolean => kind === 'integer' || kind === 'float' || kind === 'decimal';

/** The type with each of its leaves replaced. A struct without fields is one. */
function mapLeaves(type: DataType, replace: (leaf: DataType) => DataType): DataType {
  if (type.kind === 'list') return { kind: 'list', item: mapLeaves(type.item, replace) };
  if (type.kind === 'map')
    return { kind: 'map', key: mapLeaves(type.key, replace), value: mapLeaves(type.value, replace) };
  if (type.kind !== 'struct' || type.fields.length === 0) return replace(type);
  return { kind: 'struct', fields: type.fields.map(({ name, type }) => ({ name, type: mapLeaves(type, replace) })) };
}

/** Without what a type says of how functions see its values, or of how they were spelled. */
function bare(type: DataType): DataType {
  if (type.kind === 'integer' && type.bigint) return { kind: 'integer', bits: type.bits, signed: type.signed };
  return type.kind === 'float' && type.scale !== undefined ? { kind: 'float', bits: type.bits } : type;
}

/** The initial settled type, from a type that the plan or a column has. There, `any` means only that it is unknown. */
export function firstType(given: DataType): DataType {
  return mapLeaves(given, (leaf) => (leaf.kind === 'any' ? TYPES.null : bare(leaf)));
}

/** The type that the file has for a settled one. */
export function storedType(settled: DataType): DataType {
  return mapLeaves(settled, (leaf) => {
    if (leaf.kind === 'null') return TYPES.string;
    return leaf.kind === 'any' || leaf.kind === 'struct' ? TYPES.json : bare(leaf);
  });
}

export function storedColumns(settled: Columns): Columns {
  return new Map(Array.from(settled, ([name, type]) => [name, storedType(type)]));
}

export function isStoredAlike(a: DataType, b: DataType): boolean {
  return sameType(a, b) || sameType(storedType(a), storedType(b));
}

export function hasLeaf(type: DataType, test: (leaf: DataType) => boolean): boolean {
  if (type.kind === 'list') return hasLeaf(type.item, test);
  if (type.kind === 'map') return hasLeaf(type.key, test) || hasLeaf(type.value, test);
  return type.kind === 'struct' ? type.fields.some((field) => hasLeaf(field.type, test)) : test(type);
}

export function leafCount(type: DataType): number {
  if (type.kind === 'list') return leafCount(type.item);
  if (type.kind === 'map') return leafCount(type.key) + leafCount(type.value);
  return (type.kind === 'struct' && type.fields.reduce((count, field) => count + leafCount(field.type), 0)) || 1;
}

function isLong(type: DataType): boolean {
  return type.kind === 'integer' ? type.bigint === true : type.kind === 'decimal' && type.precision > FLOAT_DIGITS;
}

function uniteNumbers(a: DataType, b: DataType): DataType {
  const common = commonType(
    ...([a, b].map((type) => (sameType(type, WHOLE_NUMBERS) ? TYPES.int64 : type)) as [DataType, DataType]),
  );
  const hasLong = isLong(a) || isLong(b);
  if (common.kind === 'float') return hasLong ? TYPES.any : TYPES.float64;
  return common.kind === 'integer' && hasLong ? { ...common, bigint: true } : common;
}

function uniteStructs(a: TypeOf<'struct'>, b: TypeOf<'struct'>): DataType {
  const fields = new Map(a.fields.map(({ name, type }) => [name, type]));
  for (const { name, type } of b.fields) fields.set(name, unite(fields.get(name) ?? TYPES.null, type));
  if (fields.size > Math.max(WIDEST_STRUCT, a.fields.length, b.fields.length)) return TYPES.any;
  return { kind: 'struct', fields: Array.from(fields, ([name, type]) => ({ name, type })) };
}

/** The settled type of the values of both. Unlike `commonType`, it makes no float of what a float would round. */
export function unite(a: DataType, b: DataType): DataType {
  if (sameType(a, b)) return a;
  if (isNumeric(a) && isNumeric(b)) return uniteNumbers(a, b);
  if (a.kind === 'struct' && b.kind === 'struct') return uniteStructs(a, b);
  if (a.kind === 'list' && b.kind === 'list') return { kind: 'list', item: unite(a.item, b.item) };
  if (a.kind === 'map' && b.kind === 'map')
    return { kind: 'map', key: unite(a.key, b.key), value: unite(a.value, b.value) };
  return commonType(a, b);
}
