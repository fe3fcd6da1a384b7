import { KeyTable, type RowStore } from '@millrace/codec';
import { type Arena, gatherBatch, Scratch, selectBatch } from '@millrace/columns';
import { BATCH_ROWS, type Batch, MiB, type Reservation } from '@millrace/core';
import type { Space } from '../context.ts';
import { KeptRows } from '../rows/kept-rows.ts';
import { DenseKeys } from './dense-keys.ts';
import type { JoinKeys } from './join-keys.ts';
import type { BuildRows } from './matcher.ts';
import { PackedRows } from './packed-rows.ts';

/** What indexing a row's key, or the next doubling of the table's arrays, may take. It is claimed ahead of time. */
const GROWTH_FOR_ROW = 48;
/** Of the widest row that is kept as columns, with that. */
const MOST_BYTES_FOR_ROW = 128;
/** However large the budget, a thread's heap has to hold the table and its next doubling. */
export const LARGEST_TABLE = 768 * MiB;

/** A build side in memory that can be probed. */
export interface Table extends BuildRows {
  /** The number of each row's key, or -1, lent until the next call. For a key with a null part it is arbitrary. */
  find(probe: Batch, keys: JoinKeys): Int32Array;
}

/**
 * The build side of a hash join, in memory. Keys are assumed to be dense integers until they prove otherwise, and then
 * go to a hash table. `seal` orders the rows by key number, so a key's matches lie side by side and there are no chains
 * to follow.
 */
export class JoinTable implements Table {
  bounds: Int32Array | undefined;
  readonly #arena: Arena;
  readonly #reservation: Reservation;
  readonly #buildKeys: JoinKeys;
  readonly #store: KeptRows;
  readonly #scratch: Scratch;
  readonly #keysOnly: boolean;
  readonly #share: number;
  #index: DenseKeys | KeyTable;
  /** Each row's key number. For dense keys, it holds the key itself until they are numbered. */
  #keyOf: Int32Array;
  /** The row at each place, unless those are the same. */
  #rows: Int32Array | undefined;
  /** The rows themselves at their places, if they are narrow. */
  #packed: PackedRows | undefined;
  /** The rows at their places as columns, if they are no more than a batch. Taking them then only gives codes. */
  #decoded: Batch | undefined;

  /** With `keysOnly` it is only asked whether a key is there, so it may drop the rows of one that it has already. */
  constructor(space: Space, name: string, buildKeys: JoinKeys, keysOnly: boolean) {
    this.#arena = space.arena.child();
    this.#reservation = space.memory.reserve(name);
    this.#buildKeys = buildKeys;
    this.#store = new KeptRows(this.#arena);
    this.#scratch = new Scratch(this.#arena);
    this.#keysOnly = keysOnly;
    this.#share = space.memory.share;
    this.#index = buildKeys.isSingle ? new DenseKeys(this.#arena) : new KeyTable(this.#arena);
    this.#keyOf = this.#arena.i32(BATCH_ROWS);
  }

  get keyCount(): number {
    return this.#index.size;
  }

  /** Spares its arrays their doubling, if there is surely room for so many rows. */
  expecting(rows: number): this {
    const bytes = rows * MOST_BYTES_FOR_ROW;
    if (this.#keysOnly || bytes > Math.min(this.#share / 2, LARGEST_TABLE)) return this;
    this.#keyOf = this.#arena.grown(this.#keyOf, rows);
    this.#store.expectedRows = rows;
    return this;
  }

  /** Claims memory for another batch. An empty table always has room, so a join always makes progress. */
  hasRoom(): boolean {
    const { length } = this.#store;
    const claim = this.#arena.bytes + length * GROWTH_FOR_ROW;
    return length === 0 || (claim < LARGEST_TABLE && this.#reservation.resize(claim));
  }

  add(batch: Batch): void {
    const first = this.#store.length;
    this.#keyOf = this.#arena.grown(this.#keyOf, first + batch.length);
    const keyOf = this.#keyOf.subarray(first);
    if (this.#index instanceof DenseKeys && this.#index.collect(this.#buildKeys.column(batch), batch.length, keyOf)) {
      this.#store.append(batch);
      return;
    }
    const { numbers, newRows, newCount } = this.#hashed().add(this.#buildKeys.keys(batch));
    if (this.#keysOnly) {
      this.#scratch.reset();
      if (newCount > 0) this.#store.append(gatherBatch(this.#scratch, batch, newRows, newCount));
    } else {
      keyOf.set(numbers.subarray(0, batch.length));
      this.#store.append(batch);
    }
  }

  /** Ends the build. */
  seal(): this {
    const arena = this.#arena;
    const { length } = this.#store;
    if (this.#index instanceof DenseKeys && !this.#index.number(this.#keyOf, length)) this.#hashed();
    if (!this.#keysOnly && (length > this.keyCount || this.#index instanceof DenseKeys)) this.#orderByKey();
    arena.free(this.#keyOf.byteOffset);
    if (!this.#keysOnly && length > 0) this.#arrange();
    this.#reservation.resize(arena.bytes);
    return this;
  }

  find(probe: Batch, keys: JoinKeys): Int32Array {
    const index = this.#index;
    return index instanceof DenseKeys
      ? index.find(keys.column(probe), probe.length)
      : index.find(keys.keys(probe)).numbers;
  }

  take(places: Int32Array, count: number): Batch {
    if (this.#decoded) {
      this.#scratch.reset();
      return selectBatch(this.#scratch, this.#decoded, places, count);
    }
    if (this.#packed) return this.#packed.take(places, count);
    const { kernels } = this.#arena;
    if (this.#rows) kernels.gatherInts(this.#rows.byteOffset, places.byteOffset, count, places.byteOffset);
    return this.#store.take(places, count);
  }

  /** The rows so far, of a table that is not sealed. */
  batches(): Iterable<Batch> {
    return this.#store.batches();
  }

  close(): void {
    this.#arena.close();
    this.#reservation.close();
  }

  #orderByKey(): void {
    const arena = this.#arena;
    const { length } = this.#store;
    const bounds = arena.i32(this.keyCount + 1);
    this.#rows = arena.i32(length);
    arena.kernels.orderRowsByKey(
      this.#keyOf.byteOffset,
      length,
      this.keyCount,
      bounds.byteOffset,
      this.#rows.byteOffset,
    );
    if (length > this.keyCount) this.bounds = bounds;
    else arena.free(bounds.byteOffset);
  }

  /** Puts the rows in the form that is quickest to take them from. */
  #arrange(): void {
    const { length, store } = this.#store;
    if (length <= BATCH_ROWS) this.#decode();
    else if (store) this.#pack(store);
    else if (this.#rows) {
      this.#store.reorder(this.#rows);
      this.#arena.free(this.#rows.byteOffset);
      this.#rows = undefined;
    }
  }

  #decode(): void {
    const store = this.#store;
    this.#decoded = {
      ...(this.#rows ? store.take(this.#rows, store.length) : store.slice(0, store.length)),
      slots: [],
    };
  }

  #pack(store: RowStore): void {
    const arena = this.#arena;
    const stride = PackedRows.strideFor(arena, store);
    if (!stride || !this.#reservation.resize(arena.bytes + store.length * stride)) return;
    this.#packed = new PackedRows(arena, store, stride, this.#rows);
    store.clear();
    if (this.#rows) arena.free(this.#rows.byteOffset);
  }

  /** Gives up on dense keys, if it has not yet. */
  #hashed(): KeyTable {
    if (this.#index instanceof KeyTable) return this.#index;
    const table = new KeyTable(this.#arena);
    table.reserve(this.#store.length);
    let first = 0;
    for (const batch of this.#store.batches()) {
      this.#keyOf.set(table.add(this.#buildKeys.keys(batch)).numbers.subarray(0, batch.length), first);
      first += batch.length;
    }
    this.#index = table;
    return table;
  }
}
