import { columnValues, LostDigits, recordMaker } from '@millrace/columns';
import { type ColumnOf, type DataType, hasMissing, MISSING, NULL, TYPES, UNDEFINED } from '@millrace/core';
import { isColumn, membersOfRecords, mustCall, type Operand, type Records, type Rows, seenAs } from './operand.ts';

function recordValues(rows: Rows, records: Records): unknown[] {
  const { shape } = records;
  const members = membersOfRecords(records);
  const byMember = new Map([...new Set(members)].map((member) => [member, valuesOf(rows, member, true)]));
  const columns = members.map((member) => byMember.get(member) as ArrayLike<unknown>);
  const make = recordMaker(shape);
  const values = new Array<unknown>(rows.length);
  for (let row = 0; row < rows.length; row++) values[row] = make(columns, row);
  if (shape.kind === 'array') return values;
  if (records.isBare) for (const value of values) Object.setPrototypeOf(value, null);
  for (const [i, member] of members.entries()) {
    if (!isColumn(member) || !hasMissing(member, rows.length)) continue;
    for (let row = 0; row < rows.length; row++)
      if (member.nulls?.[row] === MISSING) Reflect.deleteProperty(values[row] as object, shape.fields[i]);
  }
  return values;
}

/** What a function would see in each row. */
export function valuesOf(rows: Rows, operand: Operand, isMember = false): ArrayLike<unknown> {
  if (operand.kind === 'scalar') return new Array(rows.length).fill(operand.value);
  if (operand.kind === 'values') return operand.values;
  if (operand.kind === 'records') return recordValues(rows, operand);
  try {
    // A lone decimal is assumed to be an operand. Inside an object it may be copied to the result.
    const fidelity = isMember || ['object', 'mixed'].includes(seenAs(operand)) ? 'lossless' : 'function';
    return columnValues(rows.scratch.arena, operand, rows.length, fidelity);
  } catch (error) {
    if (error instanceof LostDigits) mustCall();
    throw error;
  }
}

function unboxed({ scratch, length }: Rows, values: ArrayLike<unknown>, wanted: string, type: DataType) {
  const numbers = scratch.f64(length);
  let nulls: Uint8Array | undefined;
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (typeof value === 'number' && wanted === 'number') numbers[row] = value;
    else if (typeof value === 'boolean' && wanted === 'boolean') numbers[row] = value ? 1 : 0;
    else if (value !== null && value !== undefined) return undefined;
    else {
      nulls ??= scratch.u8(length).fill(0);
      nulls[row] = value === null ? NULL : UNDEFINED;
      numbers[row] = 0;
    }
  }
  return { kind: wanted === 'number' ? 'f64' : 'i53', type, values: numbers, nulls } as ColumnOf<'f64' | 'i53'>;
}

/** Numbers and booleans go straight into a column. Anything else waits, since more JavaScript may want it. */
export function operandOfValues(rows: Rows, values: ArrayLike<unknown>): Operand {
  let first = 0;
  while (first < rows.length && (values[first] === null || values[first] === undefined)) first++;
  let column: Operand | undefined;
  if (first === rows.length) column = unboxed(rows, values, 'number', TYPES.null);
  else if (typeof values[first] === 'number') column = unboxed(rows, values, 'number', TYPES.float64);
  else if (typeof values[first] === 'boolean') column = unboxed(rows, values, 'boolean', TYPES.boolean);
  return column ?? { kind: 'values', values };
}

export function isPrimitive(value: unknown): boolean {
  return value === null || (typeof value !== 'object' && typeof value !== 'function' && typeof value !== 'symbol');
}
