import { BATCH_ROWS, type Batch, type Block, KiB, MiB, type Spans } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { encodeHeader } from './block-header.ts';
import { RowStore } from './row-store.ts';

/** No block is larger, unless it holds a single row. */
export const BLOCK_BYTES = 64 * KiB;
/** What the writer keeps for a row beside its bytes: its span twice, and its partition. */
const ROW_OVERHEAD = 20;

/**
 * How much should wait in a writer before it is flushed, given a thread's `share` of the budget. Rows are scattered on
 * the way out, which is fastest in cache, so this is no more than blocks of a useful size need. Only where thousands
 * of partitions would get a row or two each is it worth half the share.
 */
export function blockBufferBytes(partitions: number, share: number): number {
  const forLargeBlocks = Math.min(partitions * 48 * KiB, 4 * MiB, share / 4);
  const againstTinyBlocks = Math.min(partitions * 2 * KiB, share / 2);
  return Math.max(forLargeBlocks, againstTinyBlocks);
}

/**
 * Gathers rows, and gives them back as blocks, partition by partition. A block stands alone:
 *
 *   [ header's length, u32 ][ header: the layouts, as JSON ][ length, row ][ length, row ] …
 *
 * Rows wait in one buffer in the order in which they came, and are sorted by partition on the way out, so the memory
 * that this takes does not depend on how many partitions there are.
 */
export class BlockWriter {
  readonly #arena: Arena;
  readonly #partitions: number;
  readonly #rows: RowStore;
  readonly #scratch: Scratch;
  #partitionOf: Int32Array;
  #header: Uint8Array = new Uint8Array(0);
  #headerLayouts = 0;

  constructor(arena: Arena, partitions = 1) {
    this.#arena = arena;
    this.#partitions = partitions;
    this.#rows = new RowStore(arena);
    this.#scratch = new Scratch(arena);
    this.#partitionOf = arena.i32(BATCH_ROWS);
  }

  /** The memory that the waiting rows take. The caller flushes when that is enough. */
  get bytes(): number {
    return this.#rows.bytes + this.#rows.length * ROW_OVERHEAD;
  }

  /** `partitionOf` gives each row's partition, and is not needed when there is only one. */
  add(batch: Batch, partitionOf?: Int32Array): void {
    if (partitionOf) {
      this.#partitionOf = this.#arena.grown(this.#partitionOf, this.#rows.length + batch.length);
      this.#partitionOf.set(partitionOf.subarray(0, batch.length), this.#rows.length);
    }
    this.#rows.append(batch);
  }

  /** Gives every waiting row, by ascending partition. Each block is lent until the next is asked for. */
  *flush(): Generator<{ partition: number; block: Block; rows: number }> {
    if (this.#rows.length === 0) return;
    const { heap, kernels } = this.#arena;
    this.#scratch.reset();
    const { rows, bounds } = this.#byPartition();
    const header = this.#currentHeader();
    const end = this.#scratch.i32(1);
    const usual = { size: Math.max(BLOCK_BYTES, header.length * 2), address: 0 };
    usual.address = this.#scratch.allocate(usual.size);
    heap.bytes.set(header, usual.address);
    const [starts, ends, endAt, total] = [
      rows.start.byteOffset,
      rows.end.byteOffset,
      end.byteOffset,
      this.#rows.length,
    ];
    for (let partition = 0, row = 0; partition < bounds.length; partition++) {
      while (row < bounds[partition]) {
        const least = header.length + rows.end[row] - rows.start[row] + 5;
        const oversized = least > usual.size;
        const address = oversized ? this.#arena.allocate(least) : usual.address;
        if (oversized) heap.bytes.set(header, address);
        const first = row;
        const limit = address + Math.max(least, usual.size);
        const body = address + header.length;
        row = kernels.frameRows(starts, ends, row, bounds[partition], total, body, limit, endAt);
        yield { partition, block: new Uint8Array(heap.buffer, address, end[0] - address), rows: row - first };
        if (oversized) this.#arena.free(address);
      }
    }
    this.#rows.clear();
  }

  #byPartition(): { rows: Spans; bounds: ArrayLike<number> } {
    const { spans, length } = this.#rows;
    if (this.#partitions === 1) return { rows: spans, bounds: [length] };
    const rows = this.#scratch.spans(length);
    const bounds = this.#scratch.i32(this.#partitions);
    this.#arena.kernels.orderByPartition(
      this.#partitionOf.byteOffset,
      spans.start.byteOffset,
      spans.end.byteOffset,
      length,
      this.#partitions,
      bounds.byteOffset,
      rows.start.byteOffset,
      rows.end.byteOffset,
    );
    return { rows, bounds };
  }

  #currentHeader(): Uint8Array {
    const layouts = this.#rows.codec.layouts.all;
    if (layouts.length !== this.#headerLayouts) {
      this.#header = encodeHeader(layouts);
      this.#headerLayouts = layouts.length;
    }
    return this.#header;
  }
}
