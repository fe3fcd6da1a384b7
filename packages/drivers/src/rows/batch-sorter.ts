import { type Arena, KeyEncoder, onHeap, RowCodec, Scratch } from '@millrace/codec';
import type { Batch, Order, Ref, Sorter } from '@millrace/core';
import type { Space } from '../context.ts';

/** Sorts batches, stably and with their slots, through whichever `Sorter` the job uses. It spills as that does. */
export class BatchSorter {
  readonly #arena: Arena;
  readonly #sorter: Sorter;
  readonly #keys: KeyEncoder;
  readonly #codec: RowCodec;
  readonly #scratch: Scratch;

  constructor(space: Space, order: Order<Ref>) {
    this.#arena = space.arena.child();
    this.#sorter = space.sorter();
    this.#keys = new KeyEncoder(this.#arena, order);
    this.#codec = new RowCodec(this.#arena);
    this.#scratch = new Scratch(this.#arena);
  }

  add(batch: Batch): void {
    this.#sorter.add(this.#keys.bytes(batch), this.#codec.encode(batch), batch.length);
  }

  /** Ends the input. Once the last batch has been taken, or the caller leaves, its memory is freed. */
  *sorted(): Generator<Batch> {
    try {
      for (let next = this.#sorter.next(); next; next = this.#sorter.next()) {
        this.#scratch.reset();
        if (next.length > 0) yield this.#codec.open(onHeap(this.#scratch, next.rows, next.length), next.length);
      }
    } finally {
      this.#sorter.close();
      this.#arena.close();
    }
  }
}
