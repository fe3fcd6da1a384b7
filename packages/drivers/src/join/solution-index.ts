import { KeyTable, RowStore } from '@millrace/codec';
import { type Arena, gatherBatch, Scratch, sliceBatch } from '@millrace/columns';
import type { Reservation } from '@millrace/core';
import { BATCH_ROWS, type Batch, type Batches, type ExchangeInput, type Keys, type Ref } from '@millrace/core';
import type { Space } from '../context.ts';
import { wholeGroups } from '../group/whole-groups.ts';
import { BatchSorter } from '../rows/batch-sorter.ts';
import type { JoinKeys } from './join-keys.ts';
import { LARGEST_TABLE, type Table } from './join-table.ts';
import { KeyKinds } from './key-kinds.ts';

type Log = NonNullable<ExchangeInput['log']>;

/**
 * One partition of a delta loop's solution: the latest row of each key. It lasts from round to round and reads only new
 * segments of the log, so a round's cost follows what changed.
 */
export class SolutionIndex implements Table {
  readonly bounds = undefined;
  readonly kinds: KeyKinds;
  readonly #arena: Arena;
  readonly #reservation: Reservation;
  readonly #keys: KeyTable;
  #storeArena: Arena;
  #store: RowStore;
  #rowOf: Int32Array;
  #round = Number.NEGATIVE_INFINITY;
  #fits = true;

  constructor(space: Space, name: string, keyParts: number) {
    this.kinds = new KeyKinds(keyParts);
    this.#arena = space.arena.child();
    this.#reservation = space.memory.reserve(name);
    this.#keys = new KeyTable(this.#arena);
    this.#storeArena = this.#arena.child();
    this.#store = new RowStore(this.#storeArena);
    this.#rowOf = this.#arena.i32(BATCH_ROWS);
  }

  get keyCount(): number {
    return this.#keys.size;
  }

  /**
   * Catches up with the log, or returns false, now and for good, if the solution does not fit. A merged segment may hold
   * rows that were applied before. Applying them again is harmless, since the last row of a key wins.
   */
  async update(log: Log, keys: JoinKeys): Promise<boolean> {
    for (const segment of log) {
      if (!this.#fits) break;
      if (segment.round <= this.#round) continue;
      for await (const batch of segment.read()) {
        if (!this.#makeRoom()) break;
        this.#apply(batch, keys.keys(batch));
      }
      this.#round = segment.round;
      this.kinds.absorb(keys.kinds);
    }
    return this.#fits;
  }

  find(probe: Batch, keys: JoinKeys): Int32Array {
    return this.#keys.find(keys.keys(probe)).numbers;
  }

  take(places: Int32Array, count: number): Batch {
    this.#arena.kernels.gatherInts(this.#rowOf.byteOffset, places.byteOffset, count, places.byteOffset);
    return this.#store.take(places, count);
  }

  #apply(batch: Batch, keys: Keys): void {
    const { numbers } = this.#keys.add(keys);
    const first = this.#store.length;
    this.#rowOf = this.#arena.grown(this.#rowOf, this.keyCount);
    for (let row = 0; row < batch.length; row++) this.#rowOf[numbers[row]] = first + row;
    this.#store.append(batch);
  }

  #makeRoom(): boolean {
    if (this.#store.length > 2 * this.keyCount + BATCH_ROWS) this.#dropReplacedRows();
    // Half as much again is for the next doubling of the arrays, or the copy that drops replaced rows.
    const { bytes } = this.#arena;
    this.#fits = this.keyCount === 0 || (bytes < LARGEST_TABLE && this.#reservation.resize(Math.ceil(bytes * 1.5)));
    if (!this.#fits) {
      this.#arena.close();
      this.#reservation.close();
    }
    return this.#fits;
  }

  #dropReplacedRows(): void {
    const arena = this.#arena.child();
    const store = new RowStore(arena);
    for (let first = 0; first < this.keyCount; first += BATCH_ROWS) {
      const rows = this.#rowOf.subarray(first, Math.min(first + BATCH_ROWS, this.keyCount));
      store.append(this.#store.take(rows, rows.length));
      for (let i = 0; i < rows.length; i++) rows[i] = first + i;
    }
    this.#storeArena.close();
    this.#storeArena = arena;
    this.#store = store;
  }
}

/** The solution without an index: the log is sorted, stably, and the last row of each key is taken. */
export async function* latestRows(space: Space, name: string, log: Log, key: readonly Ref[]): Batches {
  const sorter = new BatchSorter(
    space,
    key.map((by) => ({ by, descending: false })),
  );
  for (const segment of log) for await (const batch of segment.read()) sorter.add(batch);
  const scratch = new Scratch(space.arena);
  for await (const { batch, bounds, count, spool } of wholeGroups(space, name, sorter.sorted(), key)) {
    if (spool) {
      let left = spool.length;
      for (const part of spool.batches()) {
        left -= part.length;
        if (left === 0) yield sliceBatch(part, part.length - 1, part.length);
      }
    } else {
      scratch.reset();
      const lastRows = scratch.i32(count);
      for (let group = 0; group < count; group++) lastRows[group] = bounds[group + 1] - 1;
      yield gatherBatch(scratch, batch, lastRows, count);
    }
  }
}
