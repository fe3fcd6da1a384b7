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

/** The column that each ref selects. Where the batch has that column it costs nothing; otherwise records are decoded. */
export function columnsAt(scratch: Scratch, batch: Batch, refs: readonly Ref[]): Column[] {
  const { shape, columns, length } = batch;
  const scalars = shape.kind === 'value' && columns[0].kind !== 'encoded';
  let records: unknown[] | undefined;
  return refs.map((ref) => {
    if (ref.kind === 'slot') return batch.slots[ref.slot];
    if (ref.kind === 'field' || ref.kind === 'index') {
      if (shape.kind !== 'value' || scalars) {
        let place = -1;
        if (ref.kind === 'field' && shape.kind === 'object') place = shape.fields.indexOf(ref.name);
        if (ref.kind === 'index' && shape.kind === 'array') place = ref.index;
        return columns[place] ?? nullColumn(scratch, length);
      }
    } else if (scalars || (shape.kind === 'value' && ref.kind === 'record')) {
      return columns[0];
    }
    records ??= recordsOf(scratch.arena, batch);
    return columnOf(
      scratch,
      records.map((record) => select(record, ref)),
      'A key',
    );
  });
}
