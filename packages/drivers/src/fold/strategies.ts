import { Entries, type Lookup } from '@millrace/codec';
import { gatherBatch, Scratch, sliceBatch } from '@millrace/columns';
import { ascending, type Batch, type Batches, type Ref } from '@millrace/core';
import type { Context } from '../context.ts';
import { BatchSorter } from '../rows/batch-sorter.ts';
import type { GroupFoldFactory } from './group-fold.ts';
import { GroupKeys } from './group-keys.ts';
import { GroupTable } from './group-table.ts';

// Three ways to bring a key's rows together. They differ in what they do when the table is full.

export interface Folding {
  readonly key: readonly Ref[];
  readonly createFold: GroupFoldFactory;
  readonly context: Context;
}

/** After this many rows, a combiner decides whether keys repeat enough. */
const TRIAL_ROWS = 2 ** 18;
/**
 * A combiner gives up if it then has more than this many groups a row, or more than the second figure when its memory
 * is full.
 */
const HOPELESS = 0.95;
const NOT_WORTH_FLUSHING = 0.8;
/** With fewer runs in a batch, a table costs next to nothing, and may fold them further. */
const MANY_RUNS = 256;
/** Sorted input needs no table at all, so this only spreads the cost of making one. */
const SORTED_GROUPS = 2 ** 14;

/** A combiner. A full table is flushed, since the final fold will meet the key again; and it gives up if keys do not repeat. */
export async function* combineByHash(input: Batches, { key, createFold, context }: Folding): Batches {
  const { arena, memory } = context;
  const keys = new GroupKeys(arena, key);
  const reservation = memory.reserve('combiner');
  let table: GroupTable | undefined = new GroupTable(context, keys, createFold);
  const passing = createFold(new Entries(arena));
  for await (const batch of input) {
    const classes = keys.classes(batch);
    // In sorted input a key is complete at the end of its run, so no table is needed.
    if (classes?.ascend && classes.count > MANY_RUNS && passing.runs) {
      // What the table holds came earlier, and has to reach the final fold first.
      if (table && table.rows > 0) {
        yield* table.drain();
        table = new GroupTable(context, keys, createFold);
      }
      yield passing.runs(batch, classes);
      continue;
    }
    const ready = table ? table.add(batch, classes) : passing.alone(batch);
    if (ready) yield ready;
    if (!table) continue;
    const full: boolean = !reservation.resize(table.bytes);
    const givesUp: boolean =
      table.size > table.rows * (full ? NOT_WORTH_FLUSHING : table.rows > TRIAL_ROWS ? HOPELESS : 1);
    if (!full && !givesUp) continue;
    yield* table.drain();
    reservation.resize(0);
    table = givesUp ? undefined : new GroupTable(context, keys, createFold);
  }
  if (table) yield* table.drain();
}

function rowsFound(scratch: Scratch, { numbers, newCount }: Lookup, length: number): Int32Array {
  const rows = scratch.i32(length - newCount);
  for (let row = 0, found = 0; row < length; row++) if (numbers[row] >= 0) rows[found++] = row;
  return rows;
}

/**
 * A hash aggregation that gives each key once. A full table takes no new keys. Its own groups go on folding, and all
 * other rows go to a sorter, which can spill, and are folded afterwards. So no group is split, however keys collide.
 */
export async function* foldByHash(input: Batches, folding: Folding): Batches {
  const { key, createFold, context } = folding;
  const { arena, memory } = context;
  const keys = new GroupKeys(arena, key);
  const reservation = memory.reserve('hash table');
  const scratch = new Scratch(arena);
  const table = new GroupTable(context, keys, createFold);
  let overflow: BatchSorter | undefined;
  for await (let batch of input) {
    if (overflow) {
      scratch.reset();
      const lookup = table.find(batch);
      if (lookup.newCount > 0) overflow.add(gatherBatch(scratch, batch, lookup.newRows, lookup.newCount));
      if (lookup.newCount === batch.length) continue;
      batch = gatherBatch(scratch, batch, rowsFound(scratch, lookup, batch.length), batch.length - lookup.newCount);
    }
    const ready = table.add(batch, keys.classes(batch));
    if (ready) yield ready;
    // The sorter will need room too, so the table stops at half of the task's share.
    if (key.length > 0 && !overflow && !(table.bytes < memory.share / 2 && reservation.resize(table.bytes))) {
      overflow = new BatchSorter(context, ascending(key));
    }
  }
  yield* table.drain();
  reservation.resize(0);
  if (overflow) yield* foldSorted(overflow.sorted(), folding);
}

/** For input in which equal keys arrive together. A full table is drained as soon as its last group has ended. */
export async function* foldSorted(input: Batches | Iterable<Batch>, { key, createFold, context }: Folding): Batches {
  const { arena, memory } = context;
  const keys = new GroupKeys(arena, key);
  const reservation = memory.reserve('sorted groups');
  let table = new GroupTable(context, keys, createFold);
  const fold = (batch: Batch): Batch[] => {
    const ready = batch.length > 0 ? table.add(batch, keys.classes(batch)) : undefined;
    return ready ? [ready] : [];
  };
  for await (const batch of input) {
    const full = table.size >= SORTED_GROUPS || (table.size > 0 && !reservation.resize(table.bytes));
    const boundary = batch.length - (full ? table.find(batch).newCount : 0);
    yield* fold(sliceBatch(batch, 0, boundary));
    if (boundary === batch.length) continue;
    yield* table.drain();
    table = new GroupTable(context, keys, createFold);
    yield* fold(sliceBatch(batch, boundary, batch.length));
  }
  yield* table.drain();
}
