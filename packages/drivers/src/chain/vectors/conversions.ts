import { decodeStrings, encodeStrings, TAG, totalLength } from '@millrace/codec';
import { MiB, type Spans } from '@millrace/core';
import { filled } from './loops.ts';
import { mustCall, type Rows, type Vector, type VectorOf } from './vector.ts';

/** Kernels take scratch memory in proportion to their text, so a batch with more than this is called. */
const MOST_TEXT = MiB;

export type Typed = VectorOf<'number' | 'boolean' | 'string'>;

/** Where the bytes of `text` are on the heap. */
export function placeText({ scratch }: Rows, text: string): { address: number; size: number } {
  if (text.isWellFormed()) {
    const address = scratch.allocate(text.length * 3);
    return { address, size: scratch.arena.heap.bytes.write(text, address, text.length * 3) };
  }
  const { start, end } = encodeStrings(scratch, [text]);
  return { address: start[0], size: end[0] - start[0] };
}

function repeated(rows: Rows, text: string): Spans {
  const { address, size } = placeText(rows, text);
  const spans = rows.scratch.spans(rows.length);
  spans.start.fill(address);
  spans.end.fill(address + size);
  return spans;
}

/** Columns have no kind for booleans, so they arrive encoded. */
function decodedBooleans({ scratch, length }: Rows, { values: spans, nulls }: VectorOf<'encoded'>): Typed {
  const { data, start, end } = spans;
  const values = scratch.f64(length);
  for (let i = 0; i < length; i++) {
    const isNull = nulls !== undefined && nulls[i] !== 0;
    if (!isNull && data[start[i]] !== TAG.boolean) mustCall();
    values[i] = isNull ? 0 : data[end[i] - 1];
  }
  return { kind: 'boolean', values, nulls };
}

/** A vector whose values, but for nulls, are all of one primitive type. */
export function typed(rows: Rows, vector: Vector): Typed {
  if (vector.kind === 'encoded') return decodedBooleans(rows, vector);
  if (vector.kind === 'record' || vector.kind === 'list') return mustCall();
  if (vector.kind !== 'constant') return vector;
  const { value } = vector;
  if (typeof value === 'string') return { kind: 'string', values: repeated(rows, value) };
  if (value === null || value === undefined) return mustCall();
  return { kind: typeof value === 'number' ? 'number' : 'boolean', values: filled(rows, Number(value)) };
}

function hasNulls({ length }: Rows, { nulls }: Typed): boolean {
  if (nulls) for (let i = 0; i < length; i++) if (nulls[i] !== 0) return true;
  return false;
}

export function isText(vector: Vector): boolean {
  return vector.kind === 'string' || (vector.kind === 'constant' && typeof vector.value === 'string');
}

/** `values` with 0 in each row that is null. */
export function zeroAtNulls(
  { scratch, length }: Rows,
  values: Float64Array,
  nulls: Uint8Array | undefined,
): Float64Array {
  if (!nulls) return values;
  const out = scratch.f64(length);
  for (let i = 0; i < length; i++) out[i] = nulls[i] === 0 ? values[i] : 0;
  return out;
}

/** `Number(value)` for each row. */
export function toNumbers(rows: Rows, vector: Vector): Float64Array {
  if (vector.kind === 'constant') return filled(rows, Number(vector.value));
  const cells = typed(rows, vector);
  if (cells.kind !== 'string') return zeroAtNulls(rows, cells.values, cells.nulls);
  const { scratch, length } = rows;
  const strings = decodeStrings(scratch.arena, bounded(rows, cells.values), length);
  const values = scratch.f64(length);
  for (let i = 0; i < length; i++) values[i] = Number(strings[i]);
  return zeroAtNulls(rows, values, cells.nulls);
}

/** `String(value)` for each row. */
export function toStrings(rows: Rows, vector: Vector): Spans {
  if (vector.kind === 'constant') return bounded(rows, repeated(rows, String(vector.value)));
  const cells = typed(rows, vector);
  if (hasNulls(rows, cells)) mustCall();
  if (cells.kind === 'string') return bounded(rows, cells.values);
  const { kind, values } = cells;
  const strings = new Array<string>(rows.length);
  for (let i = 0; i < rows.length; i++) strings[i] = String(kind === 'boolean' ? values[i] === 1 : values[i]);
  return encodeStrings(rows.scratch, strings);
}

/** The strings that a string method is called on. */
export function textOf(rows: Rows, vector: Vector): Spans {
  return isText(vector) ? toStrings(rows, vector) : mustCall();
}

function bounded({ scratch, length }: Rows, spans: Spans): Spans {
  return totalLength(scratch.arena, spans, length) > MOST_TEXT ? mustCall() : spans;
}
