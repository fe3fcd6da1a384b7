import { TAG } from '@millrace/codec';
import { type ComparisonOperator, NULL, type Spans, sameShape } from '@millrace/core';
import { isText, type Typed, textOf, toNumbers, typed, zeroAtNulls } from './conversions.ts';
import { filled, forEachRow } from './loops.ts';
import { compareText } from './text.ts';
import { mustCall, nullsOf, type Rows, type Vector } from './vector.ts';

// A mask is 1 in each row where something is true, and 0 elsewhere.

function isNullish(vector: Vector): boolean {
  return vector.kind === 'constant' && (vector.value === null || vector.value === undefined);
}

export function not(rows: Rows, mask: Float64Array): Float64Array {
  return forEachRow(rows, '1 - a[i]', mask);
}

export function truthMask(rows: Rows, vector: Vector): Float64Array {
  if (vector.kind === 'constant') return filled(rows, vector.value ? 1 : 0);
  const cells = typed(rows, vector);
  if (cells.kind !== 'string') {
    const mask = cells.kind === 'boolean' ? cells.values : forEachRow(rows, 'a[i] ? 1 : 0', cells.values);
    return zeroAtNulls(rows, mask, cells.nulls);
  }
  const { start, end } = cells.values;
  const mask = rows.scratch.f64(rows.length);
  for (let i = 0; i < rows.length; i++) mask[i] = end[i] > start[i] ? 1 : 0;
  return zeroAtNulls(rows, mask, cells.nulls);
}

/** Where the value is null or undefined. */
export function nullishMask(rows: Rows, vector: Vector): Float64Array {
  if (vector.kind === 'constant') return filled(rows, isNullish(vector) ? 1 : 0);
  if (vector.kind === 'encoded') return encodedNullMask(rows, vector);
  return not(rows, zeroAtNulls(rows, filled(rows, 1), nullsOf(vector)));
}

/** An encoded null need not be marked in `nulls`. */
function encodedNullMask({ scratch, length }: Rows, { values, nulls }: Vector & { kind: 'encoded' }): Float64Array {
  const mask = scratch.f64(length);
  for (let i = 0; i < length; i++) mask[i] = nulls?.[i] || values.data[values.start[i]] === TAG.null ? 1 : 0;
  return mask;
}

/** The rows where a mask is 1. Nothing here branches on the data, so no pattern in it is slow. */
export function truthPicks({ scratch, length }: Rows, mask: Float64Array): { picks: Int32Array; count: number } {
  const picks = scratch.i32(length);
  let count = 0;
  for (let i = 0; i < length; i++) {
    picks[count] = i;
    count += mask[i] | 0;
  }
  return { picks, count };
}

/** Whether a mask is 1 everywhere or 0 everywhere; undefined if it has both. */
export function uniformly({ length }: Rows, mask: Float64Array): boolean | undefined {
  for (let i = 1; i < length; i++) if (mask[i] !== mask[0]) return undefined;
  return mask[0] === 1;
}

/** Where `a` stands to `b` in one of the ways, of `<`, `=` and `>`, that `op` spells. */
function orderMask(rows: Rows, op: string, a: Float64Array, b = filled(rows, 0)): Float64Array {
  const mask = rows.scratch.f64(rows.length);
  const [less, equal, greater] = ['<', '=', '>'].map((way) => Number(op.includes(way)));
  rows.scratch.arena.kernels.compareNumbers(
    a.byteOffset,
    b.byteOffset,
    rows.length,
    less,
    equal,
    greater,
    mask.byteOffset,
  );
  return mask;
}

function equalMask(rows: Rows, strict: boolean, left: Vector, right: Vector): Float64Array {
  if (left.kind === 'constant' && right.kind === 'constant' && strict)
    return filled(rows, Number(left.value === right.value));
  if (isNullish(left) || isNullish(right)) {
    const [nothing, other] = isNullish(left) ? [left, right] : [right, left];
    const isUndefined = nothing.kind === 'constant' && nothing.value === undefined;
    return strict && isUndefined ? filled(rows, 0) : nullishMask(rows, other);
  }
  const [a, b] = [typed(rows, left), typed(rows, right)];
  let equal: Float64Array;
  if (a.kind !== b.kind) equal = strict ? filled(rows, 0) : mustCall();
  else if (a.kind === 'string') equal = orderMask(rows, '=', compareText(rows, a.values, b.values as Spans, false));
  else equal = orderMask(rows, '=', a.values, b.values as Float64Array);
  if (!a.nulls && !b.nulls) return equal;
  return forEachRow(rows, 'b[i] + c[i] === 0 ? a[i] : b[i] * c[i]', equal, nullishMask(rows, a), nullishMask(rows, b));
}

export function comparisonMask(rows: Rows, op: ComparisonOperator, left: Vector, right: Vector): Float64Array {
  if (op === '===' || op === '==') return equalMask(rows, op === '===', left, right);
  if (op === '!==' || op === '!=') return not(rows, equalMask(rows, op === '!==', left, right));
  if (isText(left) && isText(right)) {
    return orderMask(rows, op, compareText(rows, textOf(rows, left), textOf(rows, right), true));
  }
  return orderMask(rows, op, toNumbers(rows, left), toNumbers(rows, right));
}

function chooseEach<Cells extends Int32Array | Uint8Array>(
  mask: Float64Array,
  yes: Cells,
  no: Cells,
  out: Cells,
): Cells {
  for (let i = 0; i < out.length; i++) out[i] = mask[i] === 1 ? yes[i] : no[i];
  return out;
}

/** `mask ? yes : no`, where both are of one type, or one is null. */
export function choose(rows: Rows, mask: Float64Array, yes: Vector, no: Vector): Vector {
  if (yes.kind === 'record' && no.kind === 'record' && sameShape(yes.shape, no.shape)) {
    const members = yes.members.map((member, i) => choose(rows, mask, member, no.members[i]));
    return { ...yes, members };
  }
  if (yes === no) return yes;
  const { scratch, length } = rows;
  const side = (vector: Vector, other: Vector): Typed =>
    vector.kind === 'constant' && vector.value === null
      ? { ...typed(rows, other), nulls: scratch.u8(length).fill(NULL) }
      : typed(rows, vector);
  const [a, b] = [side(yes, no), side(no, yes)];
  if (a.kind !== b.kind) return mustCall();
  const marks = (cells: Typed) => cells.nulls ?? scratch.u8(length).fill(0);
  const marked = (a.nulls ?? b.nulls) && chooseEach(mask, marks(a), marks(b), scratch.u8(length));
  const nulls = marked?.some((mark) => mark !== 0) ? marked : undefined;
  if (a.kind !== 'string') {
    return {
      kind: a.kind,
      values: forEachRow(rows, 'a[i] === 1 ? b[i] : c[i]', mask, a.values, b.values as Float64Array),
      nulls,
    };
  }
  const values = scratch.spans(length);
  chooseEach(mask, a.values.start, (b.values as Spans).start, values.start);
  chooseEach(mask, a.values.end, (b.values as Spans).end, values.end);
  return { kind: 'string', values, nulls };
}
