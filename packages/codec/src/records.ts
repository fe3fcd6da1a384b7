import { type Batch, type Column, NULL, setField, type Value } from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import { decodeStrings } from './strings.ts';
import { ValueReader } from './value-bytes.ts';
import { readWtf8 } from './wtf8.ts';

/**
 * A column as JavaScript values, with `undefined` for a missing field. Objects are new on each call. Numbers without
 * nulls are the column's own array, which is lent and may be longer than `length`.
 */
export function columnValues(arena: Arena, column: Column, length: number): ArrayLike<Value | undefined> {
  const { nulls } = column;
  let values: (Value | undefined)[];
  if (column.kind === 'f64') {
    if (!nulls) return column.values;
    values = new Array(length);
    for (let i = 0; i < length; i++) values[i] = column.values[i];
  } else if (column.kind === 'utf8') {
    values = decodeStrings(arena, column.values, length);
  } else {
    const reader = new ValueReader(arena.heap.bytes);
    values = new Array(length);
    for (let i = 0; i < length; i++) if (!nulls?.[i]) values[i] = reader.read(column.values.start[i]);
  }
  if (nulls) for (let i = 0; i < length; i++) if (nulls[i] !== 0) values[i] = nulls[i] === NULL ? null : undefined;
  return values;
}

/** One value of a column, as a copy that keeps nothing else alive. A missing field is null. */
export function valueAt(arena: Arena, column: Column, row: number): Value {
  if (column.nulls?.[row]) return null;
  if (column.kind === 'f64') return column.values[row];
  const { start, end } = column.values;
  const { bytes } = arena.heap;
  return column.kind === 'utf8'
    ? readWtf8(bytes, start[row], end[row])
    : (new ValueReader(bytes).read(start[row]) ?? null);
}

/** A batch as new JavaScript records. Hot loops use the compiler's generated readers instead. */
export function recordsOf(arena: Arena, { length, shape, columns }: Batch): unknown[] {
  const values = columns.map((column) => columnValues(arena, column, length));
  const records = new Array<unknown>(length);
  for (let row = 0; row < length; row++) {
    if (shape.kind === 'value') {
      records[row] = values[0][row] ?? null;
    } else if (shape.kind === 'array') {
      records[row] = values.map((column) => column[row] ?? null);
    } else {
      const record: Record<string, unknown> = {};
      for (let i = 0; i < values.length; i++) {
        if (values[i][row] !== undefined) setField(record, shape.fields[i], values[i][row]);
      }
      records[row] = record;
    }
  }
  return records;
}
