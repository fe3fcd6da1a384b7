import { closeSync, fstatSync, openSync } from 'node:fs';
import { type Block, MiB } from '@millrace/core';
import { type Buffers, Room } from './buffers.ts';
import { appendTo, Damaged, readExactly } from './disk.ts';
import { FrameCursor } from './frames.ts';

/**
 * A merged file holds one partition: a chunk from each attempt that pushed to it, in the order in which they arrived.
 *
 *   [ the attempt's token, f64 ][ length of the frames, i32 ][ checksum of those two, i32 ][ frames ] …
 *
 * Each chunk is one append, which the system does not mix with another thread's. Nothing depends on that: a chunk that
 * is torn or damaged is simply not found.
 */
const CHUNK_HEADER = 16;
/** A larger chunk is read as fast from its map task's own file. */
export const LARGEST_CHUNK = MiB;

/** Appends ranges of one attempt's map file to merged files. */
export class ChunkPusher {
  readonly #buffers: Buffers;
  readonly #room: Room;
  readonly #token: number;
  readonly #fd: number;

  constructor(buffers: Buffers, token: number, fd: number) {
    this.#buffers = buffers;
    this.#room = new Room(buffers);
    this.#token = token;
    this.#fd = fd;
  }

  push(path: string, start: number, end: number): void {
    const { arena, bytes, words } = this.#buffers;
    const length = end - start;
    const chunk = this.#room.fit(CHUNK_HEADER + length);
    words.setFloat64(chunk, this.#token, true);
    words.setInt32(chunk + 8, length, true);
    words.setInt32(chunk + 12, arena.kernels.checksumBytes(chunk, 12), true);
    readExactly(this.#fd, bytes, chunk + CHUNK_HEADER, length, start);
    appendTo(path, bytes.subarray(chunk, chunk + CHUNK_HEADER + length));
  }
}

/** Finds chunks in one merged file at a time. Neighbouring chunks come in one read. */
export class MergedFileReader {
  readonly #buffers: Buffers;
  readonly #cursor: FrameCursor;
  readonly #chunks = new Map<number, { position: number; length: number }>();
  readonly #window: Room;
  /** The range of the file that is in the window. */
  #start = 0;
  #end = 0;
  #fd: number | undefined;
  #size = 0;

  constructor(buffers: Buffers) {
    this.#buffers = buffers;
    this.#cursor = new FrameCursor(buffers, 0);
    this.#window = new Room(buffers, buffers.transfer);
  }

  /** Lists the file's chunks, as far as they can be read. */
  open(path: string): void {
    const { arena, words } = this.#buffers;
    this.close();
    isReadable(() => {
      this.#fd = openSync(path, 'r');
      this.#size = fstatSync(this.#fd).size;
      for (let position = 0; position < this.#size; ) {
        const header = this.#load(position, CHUNK_HEADER, this.#size <= this.#window.size);
        if (words.getInt32(header + 12, true) !== arena.kernels.checksumBytes(header, 12)) return;
        const length = words.getInt32(header + 8, true);
        this.#chunks.set(words.getFloat64(header, true), { position: position + CHUNK_HEADER, length });
        position += CHUNK_HEADER + length;
      }
    });
  }

  /** Turns to an attempt's chunk, if all of it is here and intact. Its blocks are checked before the first is given. */
  seek(token: number): boolean {
    const chunk = this.#chunks.get(token);
    if (!chunk) return false;
    return isReadable(() => {
      const address = this.#load(chunk.position, chunk.length, true);
      for (this.#cursor.over(address, chunk.length); this.#cursor.next(); );
      this.#cursor.over(address, chunk.length);
    });
  }

  /** The next block, which is lent until the one after is asked for. */
  next(): Block | undefined {
    return this.#cursor.next() ? this.#cursor.block() : undefined;
  }

  close(): void {
    if (this.#fd !== undefined) closeSync(this.#fd);
    this.#fd = undefined;
    this.#chunks.clear();
    this.#start = this.#end = 0;
  }

  /** Returns the address of a range of the file. */
  #load(position: number, length: number, readAhead: boolean): number {
    if (position < this.#start || position + length > this.#end) {
      if (this.#fd === undefined || position + length > this.#size) throw new Damaged('a chunk was cut short');
      const address = this.#window.fit(length);
      const count = readAhead ? Math.min(this.#window.size, this.#size - position) : length;
      this.#start = this.#end = position;
      readExactly(this.#fd, this.#buffers.bytes, address, count, position);
      this.#end += count;
    }
    return this.#window.address + position - this.#start;
  }
}

/** A merged file is only a copy, so what cannot be read from it is read from the original. */
function isReadable(read: () => void): boolean {
  try {
    read();
    return true;
  } catch (error) {
    if (error instanceof Damaged || (error as NodeJS.ErrnoException).syscall) return false;
    throw error;
  }
}
