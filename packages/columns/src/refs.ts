import { type Batch, type Column, type FlatColumn, isPlainObject, placeOf, type Ref } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { columnOf } from './column-builder.ts';
import { recordColumn } from './encode.ts';
import { flatten } from './gather.ts';
import { memberColumn, nullColumn } from './nested.ts';
import { parseText } from './parse-text.ts';
import { recordsOf } from './records.ts';

/** The batch's own column for a ref, if it has one. */
export function ownColumn({ shape, columns, slots }: Batch, ref: Ref): Column | undefined {
  if (ref.kind === 'slot') return ref.parsed ? undefined : slots[ref.slot];
  if (ref.kind === 'parsed') return undefined;
  if (ref.kind === 'field') return shape.kind === 'object' ? columns[placeOfField(shape.fields, ref.name)] : undefined;
  if (ref.kind === 'index') return shape.kind === 'array' ? columns[ref.index] : undefined;
  const mayBeObject = columns[0]?.type.kind === 'any' || columns[0]?.type.kind === 'struct';
  return shape.kind === 'value' && (ref.kind === 'record' || !mayBeObject) ? columns[0] : undefined;
}

const FEW_FIELDS = 32;
const places = new WeakMap<readonly string[], Map<string, number>>();

/** As `indexOf`, in a time that does not grow with the number of fields. */
export function placeOfField(fields: readonly string[], name: string): number {
  if (fields.length <= FEW_FIELDS) return fields.indexOf(name);
  const known = places.get(fields) ?? new Map(fields.map((field, i) => [field, i]));
  places.set(fields, known);
  return known.get(name) ?? -1;
}

/** The column that a ref selects, in whatever storage it has. Where the batch has that column it costs nothing. */
export function columnAt(scratch: Scratch, batch: Batch, ref: Ref): Column {
  const own = ownColumn(batch, ref);
  if (own) return own;
  const { shape, length } = batch;
  if (ref.kind === 'slot' && ref.parsed) return parseText(scratch, batch.slots[ref.slot], length, ref.parsed);
  if (ref.kind === 'parsed') return parseText(scratch, columnAt(scratch, batch, placeOf(ref.member)), length, ref);
  if (ref.kind === 'field' || ref.kind === 'index') {
    if (shape.kind !== 'value') return nullColumn(scratch, length);
    return memberColumn(scratch, batch.columns[0], ref.kind === 'field' ? ref.name : ref.index, length);
  }
  if (ref.kind === 'record' && shape.kind === 'object') return recordColumn(scratch, batch);
  const records = recordsOf(scratch.arena, batch, 'exact');
  const values = records.map((record) =>
    ref.kind === 'cells' && isPlainObject(record) ? Object.values(record) : record,
  );
  return columnOf(scratch, values, 'A key');
}

/** The column that each ref selects, without codes. */
export function columnsAt(scratch: Scratch, batch: Batch, refs: readonly Ref[]): FlatColumn[] {
  return refs.map((ref) => flatten(scratch, columnAt(scratch, batch, ref), batch.length));
}
