import { type Batches, describeOperator, type NodeOf, setField } from '@millrace/core';
import type { Context } from '../context.ts';
import { KeptCopies } from '../rows/kept-copies.ts';
import { RecordReader } from '../rows/record-reader.ts';

/**
 * What a function with broadcast sets gets as its second argument, or nothing if it has none. `inputs[first + i]` is
 * the set named `names[i]`. Each is read once on a thread, however many of its tasks ask. A decimal that the
 * function would round on its way to a result is refused.
 */
export async function broadcastSets(
  { site, broadcasts: names, broadcastCopies }: Pick<NodeOf<'mapPartition'>, 'site' | 'broadcasts' | 'broadcastCopies'>,
  inputs: readonly Batches[],
  context: Context,
  first = 1,
): Promise<Record<string, unknown> | undefined> {
  if (names.length === 0) return undefined;
  const sets: Record<string, unknown> = {};
  for (const [i, name] of names.entries()) {
    const records = await context.keep(first + i, async ({ arena }) => {
      const all: unknown[] = [];
      const calledCopies = broadcastCopies?.[i];
      const copies = calledCopies && new KeptCopies(arena, describeOperator(site), { calledCopies });
      const reader = new RecordReader(arena, null, copies ? { copies, input: 1 } : 'function');
      for await (const batch of inputs[first + i]) {
        const recordAt = reader.open(batch);
        for (let row = 0; row < batch.length; row++) all.push(recordAt(row));
      }
      return all;
    });
    setField(sets, name, records);
  }
  return sets;
}
