import type { IntegerType } from '@millrace/columns';
import { type Column, nanosPerTick, sameType } from '@millrace/core';
import { hasNulls, isColumn, type Operand, type Rows, type Selection, seenAs } from '../operands/operand.ts';
import { floatColumn, numbersOf, term, termOf } from './numbers.ts';
import { allOrNone, amendedForNulls, between, noRows, otherRows } from './selections.ts';
import { floatRange, largestStored, type Ordering, storedRange } from './stored-ranges.ts';
import { addresses, compareText, placeText, spansOf, textOf } from './text.ts';

// Each of these gives the rows for which a test holds, or nothing if it must fall back to JavaScript.

const MIRRORED = { '<': '>', '<=': '>=', '===': '===', '>=': '<=', '>': '<' } as const;

function holds(op: Ordering, left: unknown, right: unknown): boolean {
  const [a, b] = [left, right] as number[];
  return { '<': a < b, '<=': a <= b, '===': a === b, '>=': a >= b, '>': a > b }[op];
}

function storage(column: Column) {
  return column.kind === 'dictionary' ? { flat: column.entries, codes: column.codes } : { flat: column };
}

function withNumber(rows: Rows, op: Ordering, column: Column, bound: number | bigint): Selection | undefined {
  const { scratch, length } = rows;
  const { flat, codes } = storage(column);
  if (Number.isNaN(bound)) return noRows(rows);
  if (flat.kind === 'f64')
    return typeof bound === 'number' ? between(rows, flat.values, ...floatRange(op, bound), codes) : undefined;
  if (flat.kind !== 'i53' && flat.kind !== 'i64') return undefined;
  const [low, high] = storedRange(column.type as IntegerType, op, bound);
  if (low > high) return noRows(rows);
  if (flat.kind === 'i53') return between(rows, flat.values, Number(low), Number(high), codes);
  const [range, picks] = [scratch.i64(2), scratch.i32(length)];
  range.set([low, high]);
  const from = [flat.values.byteOffset, codes?.byteOffset ?? 0, length] as const;
  return { picks, count: scratch.arena.kernels.selectLongsBetween(...from, range.byteOffset, picks.byteOffset) };
}

function withText(rows: Rows, op: Ordering, column: Column, text: Operand & { kind: 'scalar' }): Selection | undefined {
  const { scratch, length } = rows;
  const spans = spansOf(rows, column);
  if (op !== '===') {
    const other = textOf(rows, text);
    const order = other && compareText(rows, spans, other, true);
    return order && between(rows, order, ...floatRange(op, 0));
  }
  const { address, size } = placeText(rows, text.value as string);
  const picks = scratch.i32(length);
  return {
    picks,
    count: scratch.arena.kernels.selectEqualText(...addresses(spans), length, address, size, picks.byteOffset),
  };
}

function withScalar(
  rows: Rows,
  op: Ordering,
  column: Column,
  other: Operand & { kind: 'scalar' },
): Selection | undefined {
  const { value } = other;
  const [seen, given] = [seenAs(column), seenAs(other)];
  if (seen === 'mixed') return undefined;
  const isAlike = seen === 'integer' ? given === 'number' || given === 'bigint' : seen === given && seen !== 'date';
  let selection: Selection | undefined;
  if (op === '===' && !isAlike) selection = noRows(rows);
  else if (seen === 'string') selection = isAlike ? withText(rows, op, column, other) : undefined;
  else if (seen !== 'object' && given !== 'string' && given !== 'mixed')
    selection = withNumber(rows, op, column, typeof value === 'bigint' ? value : Number(value));
  return selection && amendedForNulls(rows, selection, column, (nothing) => holds(op, nothing, value));
}

/** Columns whose stored numbers are in the order of their values, and how large those can be. */
function comparable(rows: Rows, a: Column, b: Column): [Column, Column, number] | undefined {
  const [first, second] = [storage(a).flat, storage(b).flat];
  const { type } = a;
  if (!a.nulls && !b.nulls && first.kind === second.kind) {
    if (first.kind === 'f64') return [a, b, Number.POSITIVE_INFINITY];
    const isCoarse = type.kind === 'date' || (type.kind === 'timestamp' && nanosPerTick(type) >= 1e6);
    if (first.kind === 'i53' && isCoarse && sameType(type, b.type)) return [a, b, Number(largestStored(type))];
  }
  const [left, right] = [termOf(rows, a), termOf(rows, b)];
  if (!left || !right) return undefined;
  return [floatColumn(numbersOf(rows, left)), floatColumn(numbersOf(rows, right)), Number.POSITIVE_INFINITY];
}

function withColumn(rows: Rows, op: Ordering, a: Column, b: Column): Selection | undefined {
  const { scratch, length } = rows;
  const [seen, other] = [seenAs(a), seenAs(b)];
  const isText = seen === 'string' && other === 'string';
  if ((isText || op === '===') && (hasNulls(rows, a) || hasNulls(rows, b))) return undefined;
  if (isText) {
    const order = compareText(rows, spansOf(rows, a), spansOf(rows, b), op !== '===');
    return order && between(rows, order, ...floatRange(op, 0));
  }
  const pair = op !== '===' || (seen === other && seen !== 'date') ? comparable(rows, a, b) : undefined;
  if (!pair) return undefined;
  const [left, right] = [pair[0], pair[1]].map(storage).map(({ flat, codes }) => ({
    values: (flat as Column & { kind: 'f64' }).values.byteOffset,
    codes: codes?.byteOffset ?? 0,
  }));
  const [less, equal, greater] = ['<', '=', '>'].map((way) => Number(op.includes(way)));
  const picks = scratch.i32(length);
  const sides = [left.values, left.codes, right.values, right.codes] as const;
  return {
    picks,
    count: scratch.arena.kernels.selectCompared(...sides, length, less, equal, greater, pair[2], picks.byteOffset),
  };
}

/** Whether a column of numbers cannot have values of a `type`, whatever nulls it has. */
export function isNeverOfType(operand: Operand, type: unknown): boolean {
  return isColumn(operand) && seenAs(operand) === 'number' && (type === 'string' || type === 'bigint');
}

/** Where the value is null or undefined. */
export function nullishRows(rows: Rows, operand: Operand): Selection {
  if (isColumn(operand)) return amendedForNulls(rows, noRows(rows), operand, () => true);
  return rowsWhere(rows, operand, (value) => value === null || value === undefined);
}

function rowsWhere(rows: Rows, operand: Exclude<Operand, Column>, test: (value: unknown) => boolean): Selection {
  if (operand.kind !== 'values') return allOrNone(rows, test(operand.kind === 'scalar' ? operand.value : {}));
  const picks = rows.scratch.i32(rows.length);
  let count = 0;
  for (let row = 0; row < rows.length; row++) if (test(operand.values[row])) picks[count++] = row;
  return { picks, count };
}

export function truthyRows(rows: Rows, operand: Operand): Selection | undefined {
  if (!isColumn(operand)) return rowsWhere(rows, operand, Boolean);
  const seen = seenAs(operand);
  let selection: Selection | undefined;
  if (seen === 'date' || seen === 'object') selection = allOrNone(rows, true);
  else if (seen === 'boolean') selection = withNumber(rows, '===', operand, 1);
  else if (seen === 'string') {
    const { start, end } = spansOf(rows, operand);
    selection = between(rows, numbersOf(rows, term(end, '[i] - ', start, '[i]')), 1, Number.POSITIVE_INFINITY);
  } else {
    const number = termOf(rows, operand);
    selection = number && between(rows, numbersOf(rows, term('Math.abs(', number, ')')), ...floatRange('>', 0));
  }
  return selection && amendedForNulls(rows, selection, operand, () => false);
}

export function comparedRows(rows: Rows, op: string, a: Operand, b: Operand): Selection | undefined {
  if (op === '!==' || op === '!=') {
    const equal = comparedRows(rows, op.replace('!', '='), a, b);
    return equal && otherRows(rows, equal);
  }
  if (op === '==') {
    const isNullish = (side: Operand) => side.kind === 'scalar' && (side.value === null || side.value === undefined);
    if (isNullish(a) || isNullish(b)) return nullishRows(rows, isNullish(a) ? b : a);
    const isAlike = seenAs(a) === seenAs(b) && ['number', 'string', 'boolean'].includes(seenAs(a));
    return isAlike ? comparedRows(rows, '===', a, b) : undefined;
  }
  if (!Object.hasOwn(MIRRORED, op)) return undefined;
  const ordering = op as Ordering;
  if (isColumn(a) && isColumn(b)) return withColumn(rows, ordering, a, b);
  if (isColumn(a) && b.kind === 'scalar') return withScalar(rows, ordering, a, b);
  return a.kind === 'scalar' && isColumn(b) ? withScalar(rows, MIRRORED[ordering], b, a) : undefined;
}
