import { type Batch, type Column, fieldOf, isPlainObject, NULL, type Ref } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { columnOf } from './column-builder.ts';
import { recordsOf } from './records.ts';

/** A column in which every row is null, or missing. */
export function nullColumn(scratch: Scratch, length: number, state: number = NULL): Column {
  return { kind: 'f64', values: scratch.f64(length), nulls: scratch.u8(length).fill(state) };
}

function select(record: unknown, ref: Ref): unknown {
  if (ref.kind === 'field') return fieldOf(record, ref.name);
  if (ref.kind === 'index') return fieldOf(record, ref.index);
  return ref.kind === 'cells' && isPlainObject(record) ? Object.values(record) : record;
}

/** The batch's own column for a ref, if it has one. */
export function ownColumn({ shape, columns, slots }: Batch, ref: Ref): Column | undefined {
  if (ref.kind === 'slot') return slots[ref.slot];
  if (ref.kind === 'field') return shape.kind === 'object' ? columns[shape.fields.indexOf(ref.name)] : undefined;
  if (ref.kind === 'index') return shape.kind === 'array' ? columns[ref.index] : undefined;
  return shape.kind === 'value' && (ref.kind === 'record' || columns[0].kind !== 'encoded') ? columns[0] : undefined;
}

/** The column that each ref selects. Where the batch has that column it costs nothing; otherwise records are decoded. */
export function columnsAt(scratch: Scratch, batch: Batch, refs: readonly Ref[]): Column[] {
  const hidesMembers = batch.shape.kind === 'value' && batch.columns[0].kind === 'encoded';
  let records: unknown[] | undefined;
  return refs.map((ref) => {
    const own = ownColumn(batch, ref);
    if (own) return own;
    if ((ref.kind === 'field' || ref.kind === 'index') && !hidesMembers) return nullColumn(scratch, batch.length);
    records ??= recordsOf(scratch.arena, batch);
    const values = records.map((record) => select(record, ref));
    return columnOf(scratch, values, 'A key');
  });
}
