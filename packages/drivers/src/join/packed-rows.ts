import type { RowCodec, RowStore } from '@millrace/codec';
import { type Arena, Scratch } from '@millrace/columns';
import type { Batch } from '@millrace/core';

const VECTOR_BYTES = 16;
const WIDEST = 3 * VECTOR_BYTES;

/** Narrow rows at a fixed stride. Reading one costs one cache miss, where a `RowStore` needs a second to find it. */
export class PackedRows {
  readonly #codec: RowCodec;
  readonly #scratch: Scratch;
  readonly #stride: number;
  readonly #address: number;

  /** The distance at which a store's rows would lie, or nothing if one is too wide. */
  static strideFor(arena: Arena, { spans, length }: RowStore): number | undefined {
    const widest = arena.kernels.longestSpan(spans.start.byteOffset, spans.end.byteOffset, length);
    return widest <= WIDEST ? Math.ceil(widest / VECTOR_BYTES) * VECTOR_BYTES : undefined;
  }

  /** Copies the store's rows. `rows` has the row for each place; without it, they keep their order. */
  constructor(arena: Arena, store: RowStore, stride: number, rows: Int32Array | undefined) {
    this.#codec = store.codec;
    this.#scratch = new Scratch(arena);
    this.#stride = stride;
    this.#address = arena.allocate(store.length * stride);
    arena.kernels.packRows(store.spans.start.byteOffset, rows?.byteOffset ?? 0, store.length, stride, this.#address);
  }

  /** The rows at `places`, lent until the next call. */
  take(places: Int32Array, count: number): Batch {
    const scratch = this.#scratch;
    const { kernels, heap } = scratch.arena;
    scratch.reset();
    const start = scratch.i32(count);
    const copies = scratch.allocate(count * this.#stride);
    kernels.takePackedRows(this.#address, this.#stride, places.byteOffset, count, copies, start.byteOffset);
    return this.#codec.decode({ data: heap.bytes, start, end: start }, count);
  }
}
