import { type Arena, gatherBatch, KeyTable, RowStore, Scratch } from '@millrace/codec';
import { BATCH_ROWS, type Batch, type Keys, MiB, type Reservation } from '@millrace/core';
import type { Space } from '../context.ts';
import type { BuildRows } from './matcher.ts';

/** What the next doubling of the table's arrays takes for each row, at most about. It is claimed ahead of time. */
const GROWTH_FOR_ROW = 48;
/** However large the budget, a thread's heap has to hold the table and its next doubling. */
export const LARGEST_TABLE = 768 * MiB;

/**
 * The build side of a hash join, in memory. Rows stay in the order in which they came. If keys repeat, `seal` sorts the
 * rows' numbers by key, so that the matches of a key lie side by side and no chain has to be followed.
 */
export class JoinTable implements BuildRows {
  bounds: Int32Array | undefined;
  readonly #arena: Arena;
  readonly #reservation: Reservation;
  readonly #keys: KeyTable;
  readonly #store: RowStore;
  readonly #scratch: Scratch;
  readonly #firstOnly: boolean;
  #keyOf: Int32Array;
  /** The row at each place, if keys repeat. */
  #rows: Int32Array | undefined;

  /** With `firstOnly` it keeps one row of each key, which is all that it takes to say whether the key is there. */
  constructor(space: Space, name: string, firstOnly: boolean) {
    this.#arena = space.arena.child();
    this.#reservation = space.memory.reserve(name);
    this.#keys = new KeyTable(this.#arena);
    this.#store = new RowStore(this.#arena);
    this.#scratch = new Scratch(this.#arena);
    this.#keyOf = this.#arena.i32(BATCH_ROWS);
    this.#firstOnly = firstOnly;
  }

  get keyCount(): number {
    return this.#keys.size;
  }

  /** Claims memory for another batch. An empty table always has room, so a join always gets on. */
  hasRoom(): boolean {
    const { length } = this.#store;
    const { bytes } = this.#arena;
    return length === 0 || (bytes < LARGEST_TABLE && this.#reservation.resize(bytes + length * GROWTH_FOR_ROW));
  }

  add(batch: Batch, keys: Keys): void {
    const { numbers, newRows, newCount } = this.#keys.add(keys);
    if (this.#firstOnly) {
      this.#scratch.reset();
      if (newCount > 0) this.#store.append(gatherBatch(this.#scratch, batch, newRows, newCount));
      return;
    }
    this.#keyOf = this.#arena.grown(this.#keyOf, this.#store.length + batch.length);
    this.#keyOf.set(numbers.subarray(0, batch.length), this.#store.length);
    this.#store.append(batch);
  }

  /** Ends the build. */
  seal(): this {
    const arena = this.#arena;
    const { length } = this.#store;
    if (length > this.keyCount) {
      this.bounds = arena.i32(this.keyCount + 1);
      this.#rows = arena.i32(length);
      const [bounds, rows] = [this.bounds.byteOffset, this.#rows.byteOffset];
      arena.kernels.orderRowsByKey(this.#keyOf.byteOffset, length, this.keyCount, bounds, rows);
    }
    arena.free(this.#keyOf.byteOffset);
    this.#reservation.resize(arena.bytes);
    return this;
  }

  /** Each key's number, or -1, lent until the next call. */
  find(keys: Keys): Int32Array {
    return this.#keys.find(keys).numbers;
  }

  take(places: Int32Array, count: number): Batch {
    if (this.#rows) this.#arena.kernels.gatherInts(this.#rows.byteOffset, places.byteOffset, count, places.byteOffset);
    return this.#store.take(places, count);
  }

  batches(): Iterable<Batch> {
    return this.#store.batches();
  }

  close(): void {
    this.#arena.close();
    this.#reservation.close();
  }
}
