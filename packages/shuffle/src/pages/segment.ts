import { copyBytes } from '@millrace/columns';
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
  /** One that has been shed is `FREED`. */
  readonly pages: number[];
  /** For each page before the index's first, the highest partition that has bytes in it. */
  readonly lastPartitions: readonly number[];
  readonly indexAt: number;
  readonly blocks: number;
}

const ENTRY = 16;
const FREED = -1;

/** Frees the pages that hold nothing of `partition` or a later one. The index goes only when no partition is left. */
export function freeBefore(memory: MemoryManager, { pages, lastPartitions }: Segment, partition: number): void {
  for (let i = 0; i < pages.length; i++) {
    const isNeeded = i < lastPartitions.length ? lastPartitions[i] >= partition : partition < Infinity;
    if (isNeeded || pages[i] === FREED) continue;
    memory.free(pages[i]);
    pages[i] = FREED;
  }
}

/** Appends blocks to pages as they come, and ends with their index. */
export class SegmentWriter {
  readonly pages: number[] = [];
  readonly #memory: MemoryManager;
  readonly #pageSize: number;
  readonly #takePage: Reservation['page'];
  readonly #views: Buffer[] = [];
  readonly #blocks = new BlockList();
  readonly #lastPartitions: number[] = [];
  #size = 0;

  constructor(memory: MemoryManager, takePage: () => number | null) {
    this.#memory = memory;
    this.#pageSize = memory.pageSize;
    this.#takePage = takePage;
  }

  /** Whether it is time for another segment, so that the entries that wait stay few and positions fit their words. */
  get full(): boolean {
    return this.#blocks.full || this.#size >= GiB / 2;
  }

  /** Returns false if the pages for the block, and for the index with it, were refused. */
  add(partition: number, block: Block): boolean {
    const size = block.length;
    const end = this.#size + Math.ceil(size / ENTRY) * ENTRY;
    while (this.pages.length * this.#pageSize < end + (this.#blocks.length + 1) * ENTRY) {
      const page = this.#takePage();
      if (page === null) return false;
      const { buffer, byteOffset, length } = this.#memory.view(page);
      this.pages.push(page);
      this.#lastPartitions.push(0);
      this.#views.push(Buffer.from(buffer, byteOffset, length));
    }
    this.#blocks.add(partition, this.#size, size);
    // An empty block is a view of its page too.
    for (let page = Math.floor(this.#size / this.#pageSize); page * this.#pageSize <= end; page++) {
      if (this.#lastPartitions[page] < partition) this.#lastPartitions[page] = partition;
    }
    this.#append(block, size);
    this.#size = end;
    return true;
  }

  finish(): Segment {
    const { partitions, addresses, lengths, length } = this.#blocks;
    const index = new Int32Array(length * 4);
    const order = this.#blocks.byPartition();
    for (let at = 0; at < length * 4; at += 4) {
      const i = order[at >> 2];
      index[at] = partitions[i];
      index[at + 1] = addresses[i];
      index[at + 2] = lengths[i];
    }
    this.#append(new Uint8Array(index.buffer), index.byteLength);
    const used = Math.ceil((this.#size + index.byteLength) / this.#pageSize);
    for (const page of this.pages.splice(used)) this.#memory.free(page);
    const lastPartitions = this.#lastPartitions.slice(0, Math.floor(this.#size / this.#pageSize));
    return { pages: this.pages, lastPartitions, indexAt: this.#size, blocks: length };
  }

  #append(bytes: Uint8Array, size: number): void {
    let page = Math.floor(this.#size / this.#pageSize);
    let offset = this.#size - page * this.#pageSize;
    for (let done = 0; done < size; page++, offset = 0) {
      const length = Math.min(size - done, this.#pageSize - offset);
      copyBytes(length === size ? bytes : bytes.subarray(done, done + length), this.#views[page], offset);
      done += length;
    }
  }
}

/** Steps through a segment's blocks in a range of partitions, where they lie. Only one that lies across pages is copied. */
export class SegmentReader {
  readonly #memory: MemoryManager;
  readonly #pageSize: number;
  #segment: Segment = { pages: [], lastPartitions: [], indexAt: 0, blocks: 0 };
  /** The next entry to give, if its partition is before `#to`. */
  #entry = 0;
  #to = 0;
  /** The last page that an entry was in, and the last that a block was in. Their neighbours mostly are too. */
  #indexPage = -1;
  #index: Int32Array = new Int32Array(0);
  #blockPage = -1;
  #buffer: ArrayBufferLike = new ArrayBuffer(0);
  #byteOffset = 0;
  #joined = Buffer.alloc(0);

  constructor(memory: MemoryManager) {
    this.#memory = memory;
    this.#pageSize = memory.pageSize;
  }

  seek(segment: Segment, from: number, to: number): void {
    this.#segment = segment;
    this.#indexPage = this.#blockPage = -1;
    this.#entry = this.#firstEntryFrom(from);
    this.#to = to;
  }

  /** The next block, which is lent until the one after is asked for. */
  next(): Block | undefined {
    if (this.#entry === this.#segment.blocks) return undefined;
    const at = this.#turnTo(this.#entry);
    if (this.#index[at] >= this.#to) return undefined;
    this.#entry++;
    const position = this.#index[at + 1];
    const length = this.#index[at + 2];
    const page = Math.floor(position / this.#pageSize);
    const offset = position - page * this.#pageSize;
    if (offset + length > this.#pageSize) return this.#join(page, offset, length);
    if (page !== this.#blockPage) {
      ({ buffer: this.#buffer, byteOffset: this.#byteOffset } = this.#view(page));
      this.#blockPage = page;
    }
    return new Uint8Array(this.#buffer, this.#byteOffset + offset, length);
  }

  #firstEntryFrom(partition: number): number {
    let [low, high] = [0, this.#segment.blocks];
    while (low < high) {
      const middle = (low + high) >> 1;
      const at = this.#turnTo(middle);
      if (this.#index[at] < partition) low = middle + 1;
      else high = middle;
    }
    return low;
  }

  /** Makes `#index` the page that has an entry, and returns the entry's place in it. */
  #turnTo(entry: number): number {
    const position = this.#segment.indexAt + entry * ENTRY;
    const page = Math.floor(position / this.#pageSize);
    if (page !== this.#indexPage) {
      const { buffer, byteOffset } = this.#view(page);
      this.#index = new Int32Array(buffer, byteOffset, this.#pageSize / 4);
      this.#indexPage = page;
    }
    return (position - page * this.#pageSize) >> 2;
  }

  #join(first: number, offset: number, length: number): Block {
    if (this.#joined.length < length) this.#joined = Buffer.allocUnsafeSlow(length);
    for (let page = first, done = 0; done < length; page++) {
      const from = page === first ? offset : 0;
      const piece = this.#view(page).subarray(from, from + length - done);
      copyBytes(piece, this.#joined, done);
      done += piece.length;
    }
    // A `Buffer` among plain arrays would slow every function that takes a block.
    return new Uint8Array(this.#joined.buffer, 0, length);
  }

  #view(page: number): Uint8Array {
    return this.#memory.view(this.#segment.pages[page]);
  }
}
