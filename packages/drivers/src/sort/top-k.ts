import { KeyEncoder } from '@millrace/codec';
import { gatherBatch, Scratch } from '@millrace/columns';
import { BATCH_ROWS, type Batch } from '@millrace/core';
import type { DriverOf } from '../context.ts';
import { BatchSorter } from '../rows/batch-sorter.ts';
import { Bound } from './bound.ts';
import { firstRows } from './limit.ts';

/**
 * The first `count` rows in order. Candidates gather in a sorter, which is cut back to the best whenever it holds twice
 * too many. The last of those is a cut-off that later rows must beat, and soon few do. The scan's runtime filter gets
 * the cut-off too.
 */
export const topK: DriverOf<'topK'> = async function* ({ order, count }, [input], context) {
  if (count === 0) return;
  const { arena } = context;
  const encoder = new KeyEncoder(arena, order);
  const scratch = new Scratch(arena);
  let candidates = new BatchSorter(context, order);
  let held = 0;
  const cutOffMemory = new Scratch(arena);
  let cutOff: Uint8Array | undefined;
  let bound: Bound | undefined;

  const beforeCutOff = (batch: Batch, key: Uint8Array): Batch => {
    scratch.reset();
    const { start, end } = encoder.bytes(batch);
    const rows = scratch.i32(batch.length);
    const found = arena.kernels.rowsBelowKey(
      start.byteOffset,
      end.byteOffset,
      batch.length,
      key.byteOffset,
      key.length,
      rows.byteOffset,
    );
    return gatherBatch(scratch, batch, rows, found);
  };

  for await (const batch of input) {
    const passed = cutOff ? beforeCutOff(batch, cutOff) : batch;
    if (passed.length > 0) candidates.add(passed);
    held += passed.length;
    if (held < 2 * count + BATCH_ROWS) continue;
    const sorted = candidates.sorted();
    candidates = new BatchSorter(context, order);
    for await (const best of firstRows(sorted, count)) {
      candidates.add(best);
      const { data, start, end } = encoder.bytes(best);
      cutOffMemory.reset();
      cutOff = cutOffMemory.u8(end[best.length - 1] - start[best.length - 1]);
      cutOff.set(data.subarray(start[best.length - 1], end[best.length - 1]));
      if (!context.offerBound) continue;
      bound ??= new Bound(arena, order);
      bound.tighten(best);
    }
    if (bound) context.offerBound?.(bound);
    held = count;
  }
  yield* firstRows(candidates.sorted(), count);
};
