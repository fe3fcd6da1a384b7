import {
  BATCH_ROWS,
  type Batch,
  type Block,
  commonType,
  type DataType,
  KiB,
  MiB,
  type Ref,
  type Spans,
  TYPES,
} from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { encodeHeader } from './block-header.ts';
import { typeAt } from './layouts.ts';
import { RowStore } from './row-store.ts';

/** No block is larger, unless it holds a single row. */
export const BLOCK_BYTES = 64 * KiB;
/** What the writer keeps for a row beside its bytes: its span twice, and its partition. */
const ROW_OVERHEAD = 20;
/** Small blocks are packed many at a time, until they fill this much. */
const PACKED_BYTES = 8 * KiB;
/** The words that the kernel writes for each block, which begins at a multiple of 16. */
const ENTRY_WORDS = 4;
const MOST_PACKED = PACKED_BYTES / 16 + 1;

/** A block on its way out, with how many rows it has. */
interface Packed {
  readonly partition: number;
  readonly block: Block;
  readonly rows: number;
}

/**
 * How many bytes a writer should buffer before it flushes, given a thread's `share` of the budget. Partitioning rows is
 * fastest in cache, so the buffer is only as large as useful blocks need. With thousands of partitions, that may be
 * half of the share or more.
 */
export function blockBufferBytes(partitions: number, share: number): number {
  const forLargeBlocks = Math.min(partitions * 48 * KiB, 4 * MiB, share / 4);
  const againstSmallBlocks = Math.min(partitions * 2 * KiB, share / 2);
  const againstTinyBlocks = Math.min((partitions * KiB) / 2, (share * 3) / 4);
  return Math.max(forLargeBlocks, againstSmallBlocks, againstTinyBlocks);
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
  #headerRevision = 0;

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

  /** A type that all the rows so far have at `ref`. */
  typeAt(ref: Ref): DataType {
    return this.#rows.codec.layouts.all.map((layout) => typeAt(layout, ref)).reduce(commonType, TYPES.null);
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
  *flush(): Generator<Packed> {
    if (this.#rows.length === 0) return;
    for (const blocks of this.#pack()) for (let i = 0; i < blocks.length; i++) yield blocks[i];
    this.#rows.clear();
  }

  *#pack(): Generator<Packed[]> {
    const scratch = this.#scratch;
    const { heap, kernels } = this.#arena;
    scratch.reset();
    const { rows, bounds } = this.#byPartition();
    const count = this.#rows.length;
    const header = scratch.u8(this.#currentHeader().length);
    header.set(this.#header);
    const made = scratch.i32(MOST_PACKED * ENTRY_WORDS);
    const usualSize = Math.max(BLOCK_BYTES, header.length * 2);
    const usual = scratch.allocate(PACKED_BYTES + usualSize);
    for (let row = 0, partition = 0; row < count; ) {
      const least = header.length + rows.end[row] - rows.start[row] + 5;
      const oversized = least > usualSize;
      const out = oversized ? this.#arena.allocate(least) : usual;
      const length = kernels.packBlocks(
        rows.start.byteOffset,
        rows.end.byteOffset,
        count,
        bounds.byteOffset,
        row,
        partition,
        header.byteOffset,
        header.length,
        Math.max(least, usualSize),
        out,
        oversized ? out : out + PACKED_BYTES,
        made.byteOffset,
      );
      const blocks: Packed[] = [];
      for (let at = 0; at < length * ENTRY_WORDS; at += ENTRY_WORDS) {
        partition = made[at];
        blocks.push({
          partition,
          block: new Uint8Array(heap.buffer, made[at + 1], made[at + 2]),
          rows: made[at + 3] - row,
        });
        row = made[at + 3];
      }
      yield blocks;
      if (oversized) this.#arena.free(out);
    }
  }

  /** The rows in order of partition, and the place after each partition's last. */
  #byPartition(): { rows: Spans; bounds: Int32Array } {
    const { spans, length } = this.#rows;
    if (this.#partitions === 1) return { rows: spans, bounds: this.#scratch.i32(1).fill(length) };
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
    const { all, revision } = this.#rows.codec.layouts;
    if (revision !== this.#headerRevision) {
      this.#header = encodeHeader(all);
      this.#headerRevision = revision;
    }
    return this.#header;
  }
}
