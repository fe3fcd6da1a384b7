import { copyBytes } from '@millrace/columns';
import { BATCH_ROWS, type Batch, type Block, KiB, MiB, type ShuffleReader, type Spans } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { decodeHeader } from './block-header.ts';
import { RowCodec } from './row-codec.ts';

/** Small blocks are gathered into one batch, up to this size. */
const BATCH_BYTES = 256 * KiB;
/** Each column of a batch has a fixed cost, so very wide rows get this much for each, up to a limit. */
const COLUMN_BYTES = KiB;
const WIDE_BATCH_BYTES = 2 * MiB;
const NONE: readonly Batch[] = [];

/** Turns blocks, from any writers, back into batches. Each batch is lent until the next is asked for. */
export class BlockReader {
  readonly #arena: Arena;
  readonly #blocks: Scratch;
  readonly #rows: Spans;
  /** The address of a table that maps the last header's layout numbers to this reader's own. */
  readonly #renumbering: number;
  /** The addresses of `#rows`, cached because reading `byteOffset` costs as much as a small block does. */
  readonly #starts: number;
  readonly #ends: number;
  #codecArena: Arena;
  #codec: RowCodec;
  /** The address of a copy of the last header. Most blocks begin with the same bytes. */
  #header: number;
  #headerLength = 0;
  #length = 0;
  #bytes = 0;
  #mostBytes = BATCH_BYTES;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#blocks = new Scratch(arena);
    this.#rows = { data: arena.heap.bytes, start: arena.i32(BATCH_ROWS), end: arena.i32(BATCH_ROWS) };
    this.#starts = this.#rows.start.byteOffset;
    this.#ends = this.#rows.end.byteOffset;
    this.#renumbering = arena.allocate(256);
    this.#header = arena.allocate(0);
    this.#codecArena = arena.child();
    this.#codec = new RowCodec(this.#codecArena);
  }

  /** Copies a block in, and gives the batches that are full. They must all be taken before the next call. */
  add(block: Block): Iterable<Batch> {
    if (this.#length === 0) {
      this.#blocks.reset();
      this.#bytes = 0;
    }
    const size = block.length;
    const address = this.#blocks.allocate(size);
    const end = address + size;
    copyBytes(block, this.#arena.heap.bytes, address);
    this.#bytes += size;
    if (!this.#hasLastHeader(address, end)) return this.#adoptHeader(address, end);
    const at = this.#findRows(address + this.#headerLength, end);
    // Most small blocks complete no batch, and a generator would cost more than their rows do.
    return this.#length < BATCH_ROWS && this.#bytes < this.#mostBytes ? NONE : this.#fullBatches(at, end);
  }

  /** Gives the rows that are still waiting. */
  finish(): readonly Batch[] {
    const length = this.#length;
    this.#length = 0;
    return length === 0 ? NONE : [this.#codec.open(this.#rows, length)];
  }

  /** All the rows of `blocks`. */
  async *read(blocks: ShuffleReader): AsyncGenerator<Batch> {
    if (Symbol.iterator in blocks) for (const batch of this.#readAtOnce(blocks)) yield batch;
    else for await (const block of blocks) for (const batch of this.add(block)) yield batch;
    yield* this.finish();
  }

  *#readAtOnce(blocks: Iterable<Block>): Generator<Batch> {
    for (const block of blocks) {
      const batches = this.add(block);
      if (batches !== NONE) yield* batches;
    }
  }

  /** Adds rows from `at` until the block ends or the batch is full, and returns where it stopped. */
  #findRows(at: number, end: number): number {
    const offset = this.#length * 4;
    const most = BATCH_ROWS - this.#length;
    const { kernels } = this.#arena;
    this.#length += kernels.unframeRows(at, end, most, this.#renumbering, this.#starts + offset, this.#ends + offset);
    return this.#rows.end[this.#length - 1];
  }

  *#fullBatches(from: number, end: number): Generator<Batch> {
    for (let at = from; this.#length === BATCH_ROWS; ) {
      yield* this.finish();
      if (at < end) at = this.#findRows(at, end);
    }
    if (this.#bytes >= this.#mostBytes) yield* this.finish();
  }

  #hasLastHeader(address: number, end: number): boolean {
    const last = this.#header;
    const length = this.#headerLength;
    if (length === 0 || address + length > end) return false;
    return this.#arena.kernels.compareKeyBytes(last, last + length, address, address + length) === 0;
  }

  *#adoptHeader(address: number, end: number): Generator<Batch> {
    const { bytes } = this.#arena.heap;
    const { layouts, length } = decodeHeader(bytes, address);
    const width = Math.max(...layouts.map(({ types }) => types.length));
    this.#mostBytes = Math.min(Math.max(BATCH_BYTES, width * COLUMN_BYTES), WIDE_BATCH_BYTES);
    const renumber = () => layouts.map((layout) => this.#codec.layouts.numberOf(layout));
    let numbers = renumber();
    if (numbers.includes(-1)) {
      // The writers together have more layouts than one codec can number, so start a new codec.
      yield* this.finish();
      this.#codecArena.close();
      this.#codecArena = this.#arena.child();
      this.#codec = new RowCodec(this.#codecArena);
      numbers = renumber();
    }
    bytes.set(numbers, this.#renumbering);
    this.#arena.free(this.#header);
    this.#header = this.#arena.allocate(length);
    bytes.copyWithin(this.#header, address, address + length);
    this.#headerLength = length;
    yield* this.#fullBatches(this.#findRows(address + length, end), end);
  }
}
