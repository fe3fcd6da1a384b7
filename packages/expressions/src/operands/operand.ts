import { decodeColumn, type Scratch, selectColumn } from '@millrace/columns';
import { type Column, hasMissing, isDate, MISSING, type Shape } from '@millrace/core';

/** How many rows an expression is evaluated for, and where its results go. */
export interface Rows {
  readonly scratch: Scratch;
  readonly length: number;
}

/** Some of the rows, in order. */
export interface Selection {
  readonly picks: Int32Array;
  readonly count: number;
}

/** The same value in every row. */
export interface Scalar {
  readonly kind: 'scalar';
  readonly value: unknown;
}

/** What JavaScript gave for each row, which need not be anything that a column can hold. */
export interface Values {
  readonly kind: 'values';
  readonly values: ArrayLike<unknown>;
}

/** An object or array that has the same members in every row. Each is worked out when it is first asked for. */
export interface Records {
  readonly kind: 'records';
  readonly shape: Exclude<Shape, { kind: 'value' }>;
  /** Whether the objects have no prototype. */
  readonly isBare: boolean;
  member(index: number): Operand;
}

/** An expression's value in every row. A column's `MISSING` reads as `undefined`. */
export type Operand = Column | Scalar | Values | Records;

/**
 * Thrown to fall back to calling the function, where JavaScript would throw or do what columns cannot. It is not an
 * `Error`, so it costs no stack trace.
 */
export const MUST_CALL = Symbol('the function must be called for this batch');

export function mustCall(): never {
  throw MUST_CALL;
}

export function scalar(value: unknown): Scalar {
  return { kind: 'scalar', value };
}

export function isColumn(operand: Operand): operand is Column {
  return 'type' in operand;
}

function widthOf({ shape }: Records): number {
  return shape.kind === 'object' ? shape.fields.length : shape.length;
}

export function membersOfRecords(records: Records): Operand[] {
  return Array.from({ length: widthOf(records) }, (_, index) => records.member(index));
}

export function lazyRecords(shape: Records['shape'], make: (index: number) => Operand, isBare = false): Records {
  const members: Operand[] = [];
  const member = (index: number) => {
    members[index] ??= make(index);
    return members[index];
  };
  return { kind: 'records', shape, isBare, member };
}

/** The rows at `picks` of an operand that has `size` rows. Of a column, no value is copied. */
export function picked(scratch: Scratch, operand: Operand, size: number, { picks, count }: Selection): Operand {
  switch (operand.kind) {
    case 'scalar':
      return operand;
    case 'values': {
      const values = new Array<unknown>(count);
      for (let i = 0; i < count; i++) values[i] = operand.values[picks[i]];
      return { kind: 'values', values };
    }
    case 'records': {
      const member = (index: number) => picked(scratch, operand.member(index), size, { picks, count });
      return lazyRecords(operand.shape, member, operand.isBare);
    }
    default:
      // Work on a dictionary is kept by the identity of its entries, and a batch's own column lasts only for the batch.
      return selectColumn(scratch, { ...operand }, size, picks, count);
  }
}

/** The operand with its values in their own storage, if they are encoded and all of one type. */
export function decoded({ scratch, length }: Rows, operand: Operand): Operand {
  const { kind } = operand.kind === 'dictionary' ? operand.entries : operand;
  return kind === 'encoded' ? decodeColumn(scratch, operand as Column, length) : operand;
}

export function hasNulls({ length }: Rows, { nulls }: Column): boolean {
  if (nulls) for (let row = 0; row < length; row++) if (nulls[row] !== 0) return true;
  return false;
}

/** The operand with another state in place of `MISSING`. */
export function withMissingAs<Given extends Operand>({ scratch, length }: Rows, operand: Given, state: number): Given {
  if (!isColumn(operand) || !operand.nulls || !hasMissing(operand, length)) return operand;
  const nulls = scratch.u8(length);
  for (let row = 0; row < length; row++) nulls[row] = operand.nulls[row] === MISSING ? state : operand.nulls[row];
  return { ...operand, nulls };
}

/** What `typeof` would tell of the values that are not null, with dates apart. An `integer` is a number or a bigint. */
export type Seen = 'number' | 'integer' | 'bigint' | 'boolean' | 'string' | 'date' | 'object' | 'mixed';

export function seenAs(operand: Operand): Seen {
  if (operand.kind === 'values') return 'mixed';
  if (operand.kind === 'records') return 'object';
  if (operand.kind === 'scalar') {
    const type = typeof operand.value;
    if (type === 'number' || type === 'bigint' || type === 'boolean' || type === 'string') return type;
    return isDate(operand.value) ? 'date' : 'mixed';
  }
  const { type } = operand;
  const { kind } = operand.kind === 'dictionary' ? operand.entries : operand;
  switch (type.kind) {
    case 'null':
    case 'float':
      return 'number';
    case 'integer':
      return type.bigint ? 'bigint' : kind === 'f64' || kind === 'i53' ? 'number' : 'integer';
    case 'decimal':
      return type.scale > 0 || kind === 'i53' ? 'number' : 'integer';
    case 'boolean':
      return 'boolean';
    case 'date':
    case 'timestamp':
      return 'date';
    case 'string':
    case 'time':
      return 'string';
    case 'bytes':
    case 'list':
    case 'struct':
    case 'map':
      return 'object';
    case 'any':
      return 'mixed';
  }
}
