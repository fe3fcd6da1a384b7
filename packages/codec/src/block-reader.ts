import { BATCH_ROWS, type Batch, type Block, KiB, type Shape, type ShuffleReader, type Spans } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { RowCodec } from './row-codec.ts';
import { copyBytes } from './spans.ts';

/** Small blocks are gathered into one batch, up to this size. */
const BATCH_BYTES = 96 * KiB;
const NONE: readonly Batch[] = [];

/** Turns blocks, from any writers, back into batches. Each batch is lent until the next is asked for. */
export class BlockReader {
  readonly #arena: Arena;
  readonly #blocks: Scratch;
  readonly #rows: Spans;
  /** For each layout number in the last header, this reader's own. */
  readonly #renumbering: Uint8Array;
  #codecArena: Arena;
  #codec: RowCodec;
  #header: Uint8Array = new Uint8Array(0);
  #length = 0;
  #bytes = 0;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#blocks = new Scratch(arena);
    this.#rows = { data: arena.heap.bytes, start: arena.i32(BATCH_ROWS), end: arena.i32(BATCH_ROWS) };
    this.#renumbering = arena.u8(256);
    this.#codecArena = arena.child();
    this.#codec = new RowCodec(this.#codecArena);
  }

  /** Copies a block in, and gives the batches that are full. They must all be taken before the next call. */
  *add(block: Block): Generator<Batch> {
    const { heap, kernels } = this.#arena;
    if (!this.#hasLastHeader(block)) yield* this.#adoptHeader(block);
    if (this.#length === 0) {
      this.#blocks.reset();
      this.#bytes = 0;
    }
    const address = this.#blocks.allocate(block.length);
    copyBytes(block, heap.bytes, address);
    this.#bytes += block.length;
    const { start, end } = this.#rows;
    for (let at = address + this.#header.length; at < address + block.length; ) {
      const offset = this.#length * 4;
      const room = BATCH_ROWS - this.#length;
      const table = this.#renumbering.byteOffset;
      this.#length += kernels.unframeRows(
        at,
        address + block.length,
        room,
        table,
        start.byteOffset + offset,
        end.byteOffset + offset,
      );
      at = end[this.#length - 1];
      if (this.#length === BATCH_ROWS) yield* this.finish();
    }
    if (this.#bytes >= BATCH_BYTES) yield* this.finish();
  }

  /** Gives the rows that are still waiting. */
  finish(): readonly Batch[] {
    const length = this.#length;
    this.#length = 0;
    return length === 0 ? NONE : [this.#codec.decode(this.#rows, length)];
  }

  /** All the rows of `blocks`. */
  async *read(blocks: ShuffleReader): AsyncGenerator<Batch> {
    if (Symbol.iterator in blocks) for (const block of blocks) for (const batch of this.add(block)) yield batch;
    else for await (const block of blocks) for (const batch of this.add(block)) yield batch;
    yield* this.finish();
  }

  #hasLastHeader(block: Block): boolean {
    const header = this.#header;
    for (let i = 0; i < header.length; i++) if (header[i] !== block[i]) return false;
    return header.length > 0;
  }

  *#adoptHeader(block: Block): Generator<Batch> {
    const length = Buffer.from(block.subarray(0, 4)).readUInt32LE();
    const header = Buffer.from(block.subarray(0, 4 + length));
    const layouts: [Shape, number, number[]][] = JSON.parse(header.toString('utf8', 4));
    const renumber = () =>
      layouts.map(([shape, slots, texts]) => this.#codec.layouts.numberOf({ shape, slots, texts }));
    let numbers = renumber();
    if (numbers.includes(-1)) {
      // The writers have more layouts between them than one codec can number, but no one writer has.
      yield* this.finish();
      this.#codecArena.close();
      this.#codecArena = this.#arena.child();
      this.#codec = new RowCodec(this.#codecArena);
      numbers = renumber();
    }
    this.#renumbering.set(numbers);
    this.#header = header;
  }
}
