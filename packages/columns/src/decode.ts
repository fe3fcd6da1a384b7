import { type Column, type DataType, type FlatColumn, MOST_DECIMAL_DIGITS, sameType, TYPES } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { KERNEL_KIND } from './column-records.ts';
import { frameOf, type IntegerType, typeOfEncoded } from './frames.ts';
import { flatten } from './gather.ts';
import { TAG } from './tags.ts';

/** Encoded values to read as one column. The kernels write the address after each to `next`. */
export interface Cursors {
  readonly at: Int32Array;
  readonly next: Int32Array;
  readonly length: number;
}

const OTHER_KIND = -1;

function decodeIntegers(scratch: Scratch, { at, next, length }: Cursors, type: IntegerType): FlatColumn | undefined {
  const states = scratch.u8(length);
  const isWide = type.kind === 'decimal' || (type.kind === 'integer' && type.bits === 64 && !type.signed);
  const widths = [
    ...(type.kind === 'integer' ? [] : ['i53' as const]),
    'i64' as const,
    ...(isWide ? ['i128' as const] : []),
  ];
  for (const kind of widths) {
    const values = scratch.i64(kind === 'i128' ? length * 2 : length);
    const into = [values.byteOffset, states.byteOffset, next.byteOffset] as const;
    const anyNull = scratch.arena.kernels.decodeIntegers(
      at.byteOffset,
      length,
      ...into,
      frameOf(type),
      KERNEL_KIND[kind],
    );
    if (anyNull === OTHER_KIND) return undefined;
    if (anyNull < 0) continue;
    const nulls = anyNull ? states : undefined;
    if (kind !== 'i53') return { kind, type, values, nulls };
    return { kind, type, values: new Float64Array(values.buffer, values.byteOffset, length), nulls };
  }
  return undefined;
}

function decodeNumbers(scratch: Scratch, { at, next, length }: Cursors, type: DataType): FlatColumn | undefined {
  const [values, states] = [scratch.f64(length), scratch.u8(length)];
  const into = [values.byteOffset, states.byteOffset, next.byteOffset] as const;
  const anyNull = scratch.arena.kernels.decodeNumbers(at.byteOffset, length, ...into);
  return anyNull < 0 ? undefined : { kind: 'f64', type, values, nulls: anyNull ? states : undefined };
}

function decodeSpans(scratch: Scratch, { at, next, length }: Cursors, type: DataType): FlatColumn | undefined {
  const { kernels, heap } = scratch.arena;
  const kind = type.kind === 'bytes' ? 'bytes' : 'utf8';
  const [start, states] = [scratch.i32(length), scratch.u8(length)];
  const into = [start.byteOffset, states.byteOffset, next.byteOffset] as const;
  const anyNull = kernels.decodeSpans(at.byteOffset, length, ...into, kind === 'bytes' ? TAG.bytes : TAG.string);
  if (anyNull < 0) return undefined;
  return { kind, type, values: { data: heap.bytes, start, end: next }, nulls: anyNull ? states : undefined };
}

function keepEncoded(scratch: Scratch, { at, next, length }: Cursors, type: DataType): FlatColumn {
  const { kernels, heap } = scratch.arena;
  const states = scratch.u8(length);
  const anyNull = kernels.skipValues(at.byteOffset, length, states.byteOffset, next.byteOffset);
  return {
    kind: 'encoded',
    type,
    values: { data: heap.bytes, start: at, end: next },
    nulls: anyNull ? states : undefined,
  };
}

/**
 * Decodes values as one type, or returns nothing if any is stored as another. The kernel stops at the first such value.
 */
function decodeAs(scratch: Scratch, cursors: Cursors, type: DataType): FlatColumn | undefined {
  switch (type.kind) {
    case 'null':
    case 'float':
      return decodeNumbers(scratch, cursors, type);
    case 'integer':
      return (
        (type.bigint ? undefined : decodeNumbers(scratch, cursors, type)) ?? decodeIntegers(scratch, cursors, type)
      );
    case 'decimal':
      return type.scale > MOST_DECIMAL_DIGITS ? undefined : decodeIntegers(scratch, cursors, type);
    case 'boolean':
    case 'date':
    case 'timestamp':
      return decodeIntegers(scratch, cursors, type);
    case 'string':
    case 'time':
    case 'bytes':
      return decodeSpans(scratch, cursors, type);
    case 'list':
    case 'struct':
    case 'map':
      return keepEncoded(scratch, cursors, type);
    case 'any':
      return undefined;
  }
}

/**
 * Reads encoded values, which all have the `expected` type, into the storage that suits them. Of the type `any`, that
 * is the first value's, if the others are like it. Nested values stay encoded.
 */
export function decodeValues(scratch: Scratch, cursors: Cursors, expected: DataType): FlatColumn {
  const column = decodeAs(scratch, cursors, expected);
  if (column) return column;
  const { kernels, heap } = scratch.arena;
  const first = kernels.firstValue(cursors.at.byteOffset, cursors.length);
  const own = first === 0 ? TYPES.null : typeOfEncoded(heap.bytes, first);
  const alike = sameType(own, expected) ? undefined : decodeAs(scratch, cursors, own);
  if (alike) return alike;
  // Of a column of long integers, the first may be small enough for a number.
  const mayBeLong = own.kind === 'float' || own.kind === 'integer';
  const other = own === TYPES.int64 ? TYPES.bigint : TYPES.int64;
  return (mayBeLong ? decodeIntegers(scratch, cursors, other) : undefined) ?? keepEncoded(scratch, cursors, TYPES.any);
}

/** The column without codes, and no longer encoded if its values are all of one type that is not nested. */
export function decodeColumn(scratch: Scratch, given: Column, length: number): FlatColumn {
  const column = flatten(scratch, given, length);
  if (column.kind !== 'encoded') return column;
  let at = column.values.start;
  if (column.nulls) {
    at = scratch.i32(length);
    scratch.arena.kernels.cursorsOfColumn(
      column.values.start.byteOffset,
      column.nulls.byteOffset,
      length,
      at.byteOffset,
    );
  }
  const decoded = decodeValues(scratch, { at, next: scratch.i32(length), length }, column.type);
  return column.text ? { ...decoded, text: column.text } : decoded;
}
