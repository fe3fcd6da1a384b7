import type { Batch, Column, Spans } from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { sliceSpans } from './spans.ts';

// Gathering copies numbers and spans, never text, so its result is lent for as long as both its input and `scratch` are.
// `picks` is on the heap.

export function gatherSpans(scratch: Scratch, spans: Spans, picks: Int32Array, count: number): Spans {
  const { kernels } = scratch.arena;
  const out = scratch.spans(count);
  kernels.gatherInts(spans.start.byteOffset, picks.byteOffset, count, out.start.byteOffset);
  kernels.gatherInts(spans.end.byteOffset, picks.byteOffset, count, out.end.byteOffset);
  return out;
}

/** The rows at `picks`. With `gaps`, a pick may be -1, which gives a null. */
export function gatherColumn(scratch: Scratch, column: Column, picks: Int32Array, count: number, gaps = false): Column {
  const { kernels } = scratch.arena;
  let nulls: Uint8Array | undefined;
  if (column.nulls || gaps) {
    nulls = scratch.u8(count);
    if (!kernels.gatherNulls(column.nulls?.byteOffset ?? 0, picks.byteOffset, count, nulls.byteOffset))
      nulls = undefined;
  }
  const text = column.text && gatherSpans(scratch, column.text, picks, count);
  if (column.kind !== 'f64')
    return { kind: column.kind, values: gatherSpans(scratch, column.values, picks, count), nulls, text };
  const values = scratch.f64(count);
  kernels.gatherFloats(column.values.byteOffset, picks.byteOffset, count, values.byteOffset);
  return { kind: 'f64', values, nulls, text };
}

export function gatherBatch(scratch: Scratch, batch: Batch, picks: Int32Array, count: number): Batch {
  const gather = (column: Column) => gatherColumn(scratch, column, picks, count);
  return { length: count, shape: batch.shape, columns: batch.columns.map(gather), slots: batch.slots.map(gather) };
}

export function sliceColumn(column: Column, from: number, to: number): Column {
  const nulls = column.nulls?.subarray(from, to);
  const text = column.text && sliceSpans(column.text, from, to);
  return column.kind === 'f64'
    ? { kind: 'f64', values: column.values.subarray(from, to), nulls, text }
    : { kind: column.kind, values: sliceSpans(column.values, from, to), nulls, text };
}

export function sliceBatch(batch: Batch, from: number, to: number): Batch {
  if (from === 0) return { ...batch, length: to };
  const slice = (column: Column) => sliceColumn(column, from, to);
  return { length: to - from, shape: batch.shape, columns: batch.columns.map(slice), slots: batch.slots.map(slice) };
}
