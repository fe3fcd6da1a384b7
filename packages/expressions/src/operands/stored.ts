import { columnOf, constantColumn, flatten, recordColumn } from '@millrace/columns';
import {
  type Batch,
  type Column,
  type FlatColumn,
  hasUndefined,
  isDate,
  isPlainObject,
  MillraceError,
  NULL,
  type TypeOf,
  VALUE_SHAPE,
  WIDEST_TUPLE,
} from '@millrace/core';
import {
  hasNulls,
  isColumn,
  lazyRecords,
  membersOfRecords,
  mustCall,
  type Operand,
  type Records,
  type Rows,
  scalar,
  seenAs,
  withMissingAs,
} from './operand.ts';
import { isPrimitive } from './values.ts';

/**
 * How a result will be used. Storing copies objects and keeps only their data. A `final` result would be stored anyway,
 * but one that is `passed` to more JavaScript is stored only if that makes no visible difference.
 */
export type Use = 'final' | 'passed';

function built({ scratch }: Rows, values: ArrayLike<unknown>, use: Use): FlatColumn | undefined {
  if (use === 'passed') {
    for (let row = 0; row < values.length; row++)
      if (!isPrimitive(values[row]) && !isDate(values[row])) return undefined;
  }
  try {
    return columnOf(scratch, values, 'A function');
  } catch (error) {
    if (error instanceof MillraceError && error.code === 'BAD_VALUE') return undefined;
    throw error;
  }
}

/** The operand as a column, if one can stand for it. */
export function asColumn(rows: Rows, operand: Operand, use: Use): Column | undefined {
  if (operand.kind === 'values') return built(rows, operand.values, use);
  if (operand.kind === 'scalar') {
    const entries = built(rows, [operand.value], use);
    return entries && constantColumn(rows.scratch, entries, rows.length);
  }
  if (operand.kind !== 'records') return operand;
  const batch = batchOfRecords(rows, operand, use);
  return batch && recordColumn(rows.scratch, batch);
}

function batchOfRecords(rows: Rows, records: Records, use: Use): Batch | undefined {
  const members = membersOfRecords(records);
  // One object in two fields is still one object to the next function.
  const objects = members.filter((member) => member.kind !== 'scalar' && ['object', 'mixed'].includes(seenAs(member)));
  if (use === 'passed' && (records.isBare || new Set(objects).size < objects.length)) return undefined;
  const columns = members.map((member) => asColumn(rows, member, use));
  if (!columns.every((column) => column !== undefined)) return undefined;
  return { length: rows.length, shape: records.shape, columns, slots: [] };
}

/** Objects that all have the same fields, taken apart. Nothing if they are not known to. */
export function asRecords(rows: Rows, operand: Operand): Records | undefined {
  if (operand.kind === 'records') return operand;
  if (operand.kind === 'scalar') {
    const { value } = operand;
    if (Array.isArray(value)) return lazyRecords({ kind: 'array', length: value.length }, (i) => scalar(value[i]));
    if (!isPlainObject(value)) return undefined;
    const fields = Object.keys(value);
    return lazyRecords({ kind: 'object', fields }, (i) => scalar(value[fields[i]]));
  }
  if (!isColumn(operand) || operand.type.kind !== 'struct' || hasNulls(rows, operand)) return undefined;
  const struct = flatten(rows.scratch, operand, rows.length);
  if (struct.kind !== 'struct') return undefined;
  const fields = (struct.type as TypeOf<'struct'>).fields.map(({ name }) => name);
  return lazyRecords({ kind: 'object', fields }, (i) => struct.fields[i]);
}

/** Whole records as a batch, which may have more rows than a batch should. */
export function storedBatch(rows: Rows, operand: Operand, use: Use): Batch {
  const records = asRecords(rows, operand);
  if (records && (records.shape.kind === 'object' || records.shape.length <= WIDEST_TUPLE))
    return batchOfRecords(rows, records, use) ?? mustCall();
  const column = asColumn(rows, operand, use);
  // A record that is `undefined` is an error.
  if (!column || hasUndefined(column, rows.length)) return mustCall();
  return { length: rows.length, shape: VALUE_SHAPE, columns: [column], slots: [] };
}

/** A batch's records, as a function's parameter. A cell's text goes no further than a function. */
export function operandOfBatch(rows: Rows, { shape, columns }: Batch): Operand {
  const member = (index: number): Operand => {
    const column = columns[index].text ? { ...columns[index], text: undefined } : columns[index];
    return shape.kind === 'object' ? column : withMissingAs(rows, column, NULL);
  };
  return shape.kind === 'value' ? member(0) : lazyRecords(shape, member);
}
