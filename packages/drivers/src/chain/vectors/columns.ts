import { compositeColumn, TAG } from '@millrace/codec';
import { type Batch, type Column, NULL, VALUE_SHAPE, WIDEST_TUPLE } from '@millrace/core';
import { typed } from './conversions.ts';
import { present } from './members.ts';
import { mustCall, type Rows, type Vector, vectorOfColumn } from './vector.ts';

/** The encoded forms of false, true and null, one after the other, and where each begins. */
const BOOLEANS = [TAG.boolean, 1, 0, TAG.boolean, 1, 1, TAG.null];
const OFFSETS = [0, 3, 6, 7];

export function vectorOfBatch({ shape, columns }: Batch): Vector {
  const members = columns.map(vectorOfColumn);
  return shape.kind === 'value' ? members[0] : { kind: 'record', shape, members };
}

function booleanColumn({ scratch, length }: Rows, truths: Float64Array, nulls: Uint8Array | undefined): Column {
  const values = scratch.spans(length);
  const base = scratch.allocate(BOOLEANS.length);
  values.data.set(BOOLEANS, base);
  for (let i = 0; i < length; i++) {
    const which = nulls?.[i] ? 2 : truths[i] | 0;
    values.start[i] = base + OFFSETS[which];
    values.end[i] = base + OFFSETS[which + 1];
  }
  return { kind: 'encoded', values, nulls };
}

export function columnOfVector(rows: Rows, vector: Vector): Column {
  if (vector.kind === 'encoded') return vector as Column;
  if (vector.kind === 'constant' && vector.value === null) {
    return {
      kind: 'f64',
      values: rows.scratch.f64(rows.length).fill(0),
      nulls: rows.scratch.u8(rows.length).fill(NULL),
    };
  }
  const cells = typed(rows, vector);
  if (cells.kind === 'string') return { kind: 'utf8', values: cells.values, nulls: cells.nulls };
  if (cells.kind === 'number') return { kind: 'f64', values: cells.values, nulls: cells.nulls };
  return booleanColumn(rows, cells.values, cells.nulls);
}

/** What a selector gives, which may be a flat array or object. */
export function selectedColumn(rows: Rows, vector: Vector): Column {
  if (vector.kind !== 'record') return columnOfVector(rows, vector);
  const columns = vector.members.map((member) =>
    columnOfVector(rows, member.kind === 'encoded' ? typed(rows, present(rows, member)) : present(rows, member)),
  );
  return compositeColumn(rows.scratch, { length: rows.length, shape: vector.shape, columns, slots: [] });
}

/** A vector of whole records as a batch, which may have more rows than a batch should. */
export function recordsOfVector(rows: Rows, vector: Vector): Batch {
  const { length } = rows;
  if (vector.kind !== 'record') {
    // Objects that are encoded whole are better off called, which spreads them over columns.
    const column = columnOfVector(rows, vector.kind === 'encoded' ? typed(rows, vector) : vector);
    return { length, shape: VALUE_SHAPE, columns: [column], slots: [] };
  }
  const { shape, members } = vector;
  // One object in two fields is still one object to the next function.
  const shared = members.some((member, i) => member.kind === 'encoded' && members.indexOf(member) < i);
  if (shared || (shape.kind === 'array' && shape.length > WIDEST_TUPLE)) mustCall();
  return { length, shape, columns: members.map((member) => columnOfVector(rows, member)), slots: [] };
}
