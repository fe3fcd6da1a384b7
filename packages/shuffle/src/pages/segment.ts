import { copyBytes } from '@millrace/codec';
import { type Block, GiB, type MemoryManager, type Reservation } from '@millrace/core';
import { BlockList } from '../block-list.ts';

/**
 * Blocks in shared pages, which are treated as one run of bytes:
 *
 *   [ block ][ block ] …                        in the order of writing
 *   [ partition, position, length, unused ] …   the index, by partition; each word an i32
 *
 * Everything starts at a multiple of 16, so an entry never lies across two pages, though a block may.
 */
export interface Segment {
  readonly pages: readonly number[];
  readonly indexAt: number;
  readonly blocks: number;
}

const ENTRY = 16;

export class SegmentWriter {
  readonly pages: number[] = [];
  readonly #memory: MemoryManager;
  readonly #takePage: Reservation['page'];
  readonly #views: Buffer[] = [];
  readonly #blocks = new BlockList();
  #size = 0;

  constructor(memory: MemoryManager, takePage: () => number | null) {
    this.#memory = memory;
    this.#takePage = takePage;
  }

  /** It is time for another segment, so that the entries that wait stay few and positions fit their words. */
  get full(): boolean {
    return this.#blocks.full || this.#size >= GiB / 2;
  }

  /** Returns false if the pages for the block, and for the index with it, were refused. */
  add(partition: number, block: Block): boolean {
    const end = this.#size + Math.ceil(block.length / ENTRY) * ENTRY;
    while (this.pages.length * this.#memory.pageSize < end + (this.#blocks.length + 1) * ENTRY) {
      const page = this.#takePage();
      if (page === null) return false;
      const { buffer, byteOffset, length } = this.#memory.view(page);
      this.pages.push(page);
      this.#views.push(Buffer.from(buffer, byteOffset, length));
    }
    this.#blocks.add(partition, this.#size, block.length);
    this.#put(block, this.#size);
    this.#size = end;
    return true;
  }

  finish(): Segment {
    const { partitions, addresses, lengths, length } = this.#blocks;
    const index = new Int32Array(length * 4);
    let at = 0;
    for (const i of this.#blocks.byPartition()) {
      index[at] = partitions[i];
      index[at + 1] = addresses[i];
      index[at + 2] = lengths[i];
      at += 4;
    }
    this.#put(new Uint8Array(index.buffer), this.#size);
    const used = Math.ceil((this.#size + index.byteLength) / this.#memory.pageSize);
    for (const page of this.pages.splice(used)) this.#memory.free(page);
    return { pages: this.pages, indexAt: this.#size, blocks: length };
  }

  #put(bytes: Uint8Array, position: number): void {
    const { pageSize } = this.#memory;
    for (let done = 0; done < bytes.length; ) {
      const page = this.#views[Math.floor((position + done) / pageSize)];
      const offset = (position + done) % pageSize;
      const length = Math.min(bytes.length - done, pageSize - offset);
      const piece = length === bytes.length ? bytes : bytes.subarray(done, done + length);
      copyBytes(piece, page, offset);
      done += length;
    }
  }
}

/** Hands out blocks where they lie. Only one that lies across pages is copied. */
export class SegmentReader {
  readonly #memory: MemoryManager;
  #joined = Buffer.alloc(0);
  /** The last page that a block was in. Its neighbours mostly are too. */
  #last: { page: number; buffer: ArrayBufferLike; byteOffset: number } | undefined;

  constructor(memory: MemoryManager) {
    this.#memory = memory;
  }

  *blocks(segment: Segment, from: number, to: number): Generator<Block> {
    let [low, high] = [0, segment.blocks];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#entries(segment, middle)[0] < from) low = middle + 1;
      else high = middle;
    }
    for (let i = low; i < segment.blocks; ) {
      const entries = this.#entries(segment, i);
      for (let at = 0; at < entries.length && i < segment.blocks; at += 4, i++) {
        if (entries[at] >= to) return;
        yield this.#bytes(segment, entries[at + 1], entries[at + 2]);
      }
    }
  }

  /** The index from entry `i` to the end of that entry's page. */
  #entries({ pages, indexAt }: Segment, i: number): Int32Array {
    const { pageSize } = this.#memory;
    const position = indexAt + i * ENTRY;
    const page = this.#memory.view(pages[Math.floor(position / pageSize)]);
    const offset = position % pageSize;
    return new Int32Array(page.buffer, page.byteOffset + offset, (pageSize - offset) / 4);
  }

  #bytes({ pages }: Segment, position: number, length: number): Block {
    const { pageSize } = this.#memory;
    let page = Math.floor(position / pageSize);
    const offset = position % pageSize;
    if (this.#last?.page !== pages[page]) {
      const { buffer, byteOffset } = this.#memory.view(pages[page]);
      this.#last = { page: pages[page], buffer, byteOffset };
    }
    const first = new Uint8Array(
      this.#last.buffer,
      this.#last.byteOffset + offset,
      Math.min(length, pageSize - offset),
    );
    if (first.length === length) return first;
    if (this.#joined.length < length) this.#joined = Buffer.allocUnsafeSlow(length);
    copyBytes(first, this.#joined, 0);
    for (let done = first.length; done < length; done += pageSize) {
      copyBytes(this.#memory.view(pages[++page]).subarray(0, length - done), this.#joined, done);
    }
    return this.#joined.subarray(0, length);
  }
}
