import { closeSync, openSync, rmSync, writeFileSync } from 'node:fs';
import { copyBytes, type Heap } from '@millrace/columns';
import type { Block, MemoryManager, Reservation, Soon, Spooled } from '@millrace/core';
import { checksumOf, doing, readFully, verify } from '@millrace/files';
import type { Storage } from './environment.ts';

export const NOTHING_SPOOLED: Spooled = { pages: [], pagedBytes: 0, blocks: [] };

/** Writes blocks end to end, where another thread can read them. */
export class Spool {
  readonly #memory: MemoryManager;
  readonly #heap: Heap;
  readonly #reservation: Reservation;
  readonly #pages: number[] = [];
  readonly #blocks: number[] = [];
  readonly #checksums: number[] = [];
  #pagedBytes = 0;
  #page: Buffer = Buffer.alloc(0);
  #used = 0;
  #file: { path: string; fd: number } | undefined;
  #finished = false;

  constructor({ memory, heap }: Storage) {
    this.#memory = memory;
    this.#heap = heap;
    this.#reservation = memory.reserve('output that waits to be written');
  }

  append(block: Block): void {
    this.#blocks.push(block.length);
    let at = 0;
    while (at < block.length && !this.#file && (this.#used < this.#page.length || this.#turnPage())) {
      const piece = block.subarray(at, at + this.#page.length - this.#used);
      copyBytes(piece, this.#page, this.#used);
      this.#used += piece.length;
      this.#pagedBytes += piece.length;
      at += piece.length;
    }
    if (at === block.length) return;
    if (!this.#file) {
      const path = this.#memory.tempPath();
      this.#file = { path, fd: openSync(path, 'wx', 0o600) };
    }
    writeFileSync(this.#file.fd, block.subarray(at));
    this.#checksums.push(checksumOf(this.#heap, block.subarray(at)));
    this.#memory.countSpill(block.length - at);
  }

  /** From here on the bytes belong to whoever gets the result, who must `discard` them. */
  finish(): Spooled {
    if (this.#file && !this.#finished) closeSync(this.#file.fd);
    this.#finished = true;
    this.#reservation.close();
    const path = this.#file?.path;
    return { pages: this.#pages, pagedBytes: this.#pagedBytes, path, blocks: this.#blocks, checksums: this.#checksums };
  }

  #turnPage(): boolean {
    const page = this.#reservation.page();
    if (page === null) return false;
    this.#pages.push(page);
    const view = this.#memory.view(page);
    this.#page = Buffer.from(view.buffer, view.byteOffset, view.length);
    this.#used = 0;
    return true;
  }
}

/** Passes on all that `blocks` yields, and gives what it returns. */
export async function drain<T>(blocks: AsyncGenerator<Block, T>, append: (block: Block) => Soon<void>): Promise<T> {
  try {
    for (;;) {
      const next = await blocks.next();
      if (next.done) return next.value;
      const waiting = append(next.value);
      if (waiting) await waiting;
    }
  } finally {
    await blocks.return(undefined as T);
  }
}

/** Gives back the pages, and removes the file. */
export function discard(memory: MemoryManager, { pages, path }: Spooled): void {
  for (const page of pages) memory.free(page);
  if (path !== undefined) rmSync(path, { force: true });
}

const longest = (blocks: readonly number[]) => blocks.reduce((most, length) => Math.max(most, length), 0);

/** The bytes in order, in pieces of any length. Each is lent until the next is asked for. */
export function* spooledBytes({ memory, heap }: Storage, spooled: Spooled): Generator<Block> {
  let left = spooled.pagedBytes;
  for (const page of spooled.pages) {
    const piece = memory.view(page).subarray(0, left);
    left -= piece.length;
    yield piece;
  }
  if (spooled.path !== undefined) yield* filedBytes(heap, spooled.path, spooled);
}

function* filedBytes(heap: Heap, path: string, { pagedBytes, blocks, checksums }: Spooled): Generator<Block> {
  const what = `the temporary file ${path}`;
  const fd = doing('read the temporary file', path, () => openSync(path, 'r'));
  try {
    const buffer = Buffer.allocUnsafe(longest(blocks));
    // The file begins where the pages end, which may be inside a block.
    let end = -pagedBytes;
    let pieces = 0;
    for (const length of blocks) {
      const start = Math.max(0, end);
      end += length;
      if (end <= start) continue;
      const piece = buffer.subarray(0, end - start);
      readFully(what, fd, piece, start);
      if (checksums) verify(heap, what, piece, checksums[pieces++]);
      yield piece;
    }
  } finally {
    closeSync(fd);
  }
}

/**
 * The blocks as they were appended, each lent until the next is asked for. One that lies across pages is put together in
 * `room`, which serves task after task: a buffer for each would add up to many megabytes before V8 collected them.
 */
export function* spooledBlocks(
  storage: Storage,
  spooled: Spooled,
  room = { joined: Buffer.alloc(0) },
): Generator<Block> {
  const { blocks } = spooled;
  if (room.joined.length < longest(blocks)) room.joined = Buffer.alloc(longest(blocks));
  const { joined } = room;
  let block = 0;
  let filled = 0;
  for (const piece of spooledBytes(storage, spooled)) {
    for (let at = 0; at < piece.length; ) {
      const part = piece.subarray(at, at + blocks[block] - filled);
      at += part.length;
      const isWhole = part.length === blocks[block];
      if (!isWhole) copyBytes(part, joined, filled);
      filled += part.length;
      if (filled < blocks[block]) continue;
      yield isWhole ? part : joined.subarray(0, filled);
      block++;
      filled = 0;
    }
  }
}
