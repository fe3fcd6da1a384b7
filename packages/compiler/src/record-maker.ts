import type { Shape } from '@millrace/core';
import { generate } from './generate.ts';

/** Makes a new record from one row of a batch's columns, which are given as JavaScript values. */
export type RecordMaker = (columns: readonly ArrayLike<unknown>[], row: number) => unknown;

const MOST_KEPT = 256;
const makers = new Map<string, RecordMaker>();

/** Source for a record of `shape`, given source for each column's value. It reads field names from `fields`. */
export function recordSource(shape: Shape, source: (column: number) => string, fields = 'fields'): string {
  if (shape.kind === 'value') return source(0);
  if (shape.kind === 'array') return `[${Array.from({ length: shape.length }, (_, i) => source(i)).join(', ')}]`;
  // A computed key is as fast as a literal one, keeps names out of the source, and makes `__proto__` an ordinary field.
  return `{ ${shape.fields.map((_, i) => `[${fields}[${i}]]: ${source(i)}`).join(', ')} }`;
}

/** All records from one maker have one hidden class. */
export function recordMaker(shape: Shape): RecordMaker {
  const key = JSON.stringify(shape);
  let maker = makers.get(key);
  if (!maker) {
    if (makers.size === MOST_KEPT) makers.clear();
    const record = recordSource(shape, (column) => `columns[${column}][row]`);
    maker = generate<RecordMaker>(`return (columns, row) => (${record});`, {
      fields: shape.kind === 'object' ? shape.fields : [],
    });
    makers.set(key, maker);
  }
  return maker;
}
