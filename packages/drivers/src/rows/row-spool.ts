import { RowStore } from '@millrace/codec';
import type { Arena } from '@millrace/columns';
import { BATCH_ROWS, type Batch, type Batches, MiB, type Reservation } from '@millrace/core';
import type { Space } from '../context.ts';
import { BlockFile } from './block-file.ts';

/** Reading a file in order is cheap, so a spool leaves most of the task's memory to operators that gain more from it. */
const SHARE_FRACTION = 1 / 4;
const MOST_IN_MEMORY = 256 * MiB;

/**
 * Any number of rows, to be read back in order, synchronously and as often as needed, by one reader at a time. The
 * first stay in memory, and the rest go to a file.
 */
export class RowSpool {
  length = 0;
  readonly #space: Space;
  readonly #name: string;
  readonly #arena: Arena;
  readonly #reservation: Reservation;
  readonly #store: RowStore;
  #file: BlockFile | undefined;

  static async of(space: Space, name: string, input: Batches): Promise<RowSpool> {
    const spool = new RowSpool(space, name);
    for await (const batch of input) spool.add(batch);
    spool.#file?.seal();
    return spool;
  }

  constructor(space: Space, name: string) {
    this.#space = space;
    this.#name = name;
    this.#arena = space.arena.child();
    this.#reservation = space.memory.reserve(name);
    this.#store = new RowStore(this.#arena);
  }

  /** Whether all the rows are in `head()`. */
  get isOneBatch(): boolean {
    return !this.#file && this.length <= BATCH_ROWS;
  }

  /** Once it has been read, it takes no more rows until it is cleared. */
  add(batch: Batch): void {
    if (this.length > 0 && !this.#file && !this.#hasRoom()) this.#file = new BlockFile(this.#space, this.#name);
    if (this.#file) this.#file.add(batch);
    else this.#store.append(batch);
    this.length += batch.length;
  }

  /** The first rows of a spool that has some, lent until it is next read. */
  head(): Batch {
    return this.#store.slice(0, Math.min(this.#store.length, BATCH_ROWS));
  }

  *batches(): Generator<Batch> {
    yield* this.#store.batches();
    if (this.#file) yield* this.#file.batches();
  }

  clear(): void {
    this.#store.clear();
    this.#file?.close();
    this.#file = undefined;
    if (this.length > BATCH_ROWS) this.#reservation.resize(0);
    this.length = 0;
  }

  close(): void {
    this.#file?.close();
    this.#file = undefined;
    this.#arena.close();
    this.#reservation.close();
  }

  #hasRoom(): boolean {
    const most = Math.min(this.#space.memory.share * SHARE_FRACTION, MOST_IN_MEMORY);
    return this.#store.bytes < most && this.#reservation.resize(this.#arena.bytes);
  }
}
