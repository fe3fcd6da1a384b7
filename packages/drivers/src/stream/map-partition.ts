import { describeOperator } from '@millrace/core';
import { broadcastSets } from '../chain/broadcast-sets.ts';
import type { DriverOf } from '../context.ts';
import { GroupRecords } from '../group/group-records.ts';
import { KeptCopies } from '../rows/kept-copies.ts';
import { RecordReader } from '../rows/record-reader.ts';
import { Results } from '../rows/results.ts';
import { RowSpool } from '../rows/row-spool.ts';

const isAsyncIterable = (value: unknown): value is AsyncIterable<unknown> => Symbol.asyncIterator in Object(value);

/** Calls a function once, with all of the task's records. It iterates them without waiting, so they are spooled first. */
export const mapPartition: DriverOf<'mapPartition'> = async function* (node, inputs, context) {
  const operator = describeOperator(node.site);
  const fn = context.fn(node.fn.id);
  const sets = await broadcastSets(node, inputs, context);
  const spool = await RowSpool.of(context, operator, inputs[0]);
  const copies = new KeptCopies(context.arena, operator, node.fn);
  const reader = RecordReader.for(context.arena, node.fn, copies);
  const records = GroupRecords.inBatches(operator, reader, spool.batches());
  const results = new Results(context, operator, copies);
  try {
    const returned = await results.awaited(() => fn(records, sets), context.signal);
    if (isAsyncIterable(returned)) {
      yield* results.batchesFrom(returned, context.signal);
    } else {
      results.begin(returned);
      yield* results.batchesOf(() => results.drain());
    }
    yield* results.rest();
  } finally {
    GroupRecords.expire(records);
    spool.close();
  }
};
