import { kindsIn, memberColumn, placeOfField } from '@millrace/columns';
import { type Column, hasMissing, type Member, UNDEFINED } from '@millrace/core';
import {
  hasNulls,
  isColumn,
  lazyRecords,
  type Operand,
  type Records,
  type Rows,
  scalar,
  withMissingAs,
} from '../operands/operand.ts';
import { asRecords } from '../operands/stored.ts';
import { arraysOf, itemAt } from './lists.ts';
import { namedGroups } from './matching.ts';
import { floatColumn, numbersOf, term } from './numbers.ts';
import { textLengths, textMethod, textOf } from './text.ts';

/** An item of arrays, which counts from the end if it is negative. */
export function elementOf(rows: Rows, of: Operand, index: number): Operand | undefined {
  if (of.kind === 'records') {
    if (of.shape.kind !== 'array') return undefined;
    const at = index < 0 ? index + of.shape.length : index;
    return at >= 0 && at < of.shape.length ? of.member(at) : scalar(undefined);
  }
  const arrays = arraysOf(rows, of);
  return arrays && itemAt(rows, arrays, index);
}

function lengthOf(rows: Rows, of: Operand): Operand | undefined {
  if (of.kind === 'records') return of.shape.kind === 'array' ? scalar(of.shape.length) : undefined;
  const text = textOf(rows, of);
  if (text) return floatColumn(textLengths(rows, text));
  const arrays = arraysOf(rows, of);
  return arrays && floatColumn(numbersOf(rows, term(arrays.end, '[i] - ', arrays.start, '[i]')));
}

/** `of[name]` */
export function memberOf(rows: Rows, of: Operand, name: Member): Operand | undefined {
  if (of.kind === 'scalar' || of.kind === 'values' || name in Object.prototype) return undefined;
  if (of.kind === 'records' && of.shape.kind === 'object') {
    const index = placeOfField(of.shape.fields, String(name));
    return index < 0 ? scalar(undefined) : of.member(index);
  }
  if (isColumn(of) && !hasNulls(rows, of) && areObjects(rows, of))
    return memberColumn(rows.scratch, of, String(name), rows.length);
  if (name === 'length') return lengthOf(rows, of);
  if (name === 'groups') return namedGroups(rows, of);
  if (typeof name !== 'number') return undefined;
  const text = textOf(rows, of);
  return text ? textMethod(rows, 'at', text, [scalar(name)]) : elementOf(rows, of, name);
}

/** A member of some records. */
interface Source {
  readonly records: Records;
  readonly index: number;
}

function recordsOf(sources: Record<string, Source>): Records {
  const fields = Object.keys(sources);
  const list = fields.map((field) => sources[field]);
  return lazyRecords({ kind: 'object', fields }, (i) => list[i].records.member(list[i].index));
}

/** An object literal. An entry without a name is spread. */
export function objectOf(rows: Rows, entries: readonly { name?: string; value: Operand }[]): Records | undefined {
  const lacks = ({ records, index }: Source) => {
    const member = records.member(index);
    return isColumn(member) && hasMissing(member, rows.length);
  };
  // Build a real object, so that JavaScript decides the order of fields and which duplicate wins.
  const sources: Record<string, Source> = Object.create(null);
  for (const { name, value } of entries) {
    const records =
      name === undefined
        ? asRecords(rows, value)
        : lazyRecords({ kind: 'object', fields: [name] }, () => withMissingAs(rows, value, UNDEFINED));
    if (records?.shape.kind !== 'object') return undefined;
    for (const [index, field] of records.shape.fields.entries()) {
      // Both would differ from row to row.
      if (field in sources && (lacks(sources[field]) || lacks({ records, index }))) return undefined;
      sources[field] = { records, index };
    }
  }
  return recordsOf(sources);
}

/** What `{ a, b, ...rest }` leaves for the rest. */
export function restOf(rows: Rows, of: Operand, without: readonly string[]): Records | undefined {
  const records = asRecords(rows, of);
  if (records?.shape.kind !== 'object') return undefined;
  const sources: Record<string, Source> = Object.create(null);
  for (const [index, field] of records.shape.fields.entries())
    if (!without.includes(field)) sources[field] = { records, index };
  return recordsOf(sources);
}

function areObjects({ scratch, length }: Rows, column: Column): boolean {
  return kindsIn(scratch.arena, column, length).every((kind) => kind === 'struct');
}
