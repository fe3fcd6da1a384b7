import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { KiB, MillraceError, messageOf, type Reservation, type ShuffleContext } from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import { openArena } from '../own-heap.ts';

/** What was read is not what was written. */
export class Damaged extends Error {}

/** Runs a step that writes, so that a full or missing disk is an error that says what to do. */
export function writing<T>(path: string, step: () => T): T {
  try {
    return step();
  } catch (cause) {
    if (cause instanceof MillraceError) throw cause;
    const message = `Could not write the shuffle file ${path}: ${messageOf(cause)}. Free some space, or set tempDir (--temp-dir) to another folder.`;
    throw new MillraceError('IO_FAILED', message, { file: path, cause });
  }
}

/** The file is open only for the call, so a task that has many writers holds no descriptors. */
export function appendTo(path: string, bytes: Uint8Array): void {
  writing(path, () => {
    const fd = openSync(path, 'a', 0o600);
    try {
      for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done, bytes.length - done);
    } finally {
      closeSync(fd);
    }
  });
}

export function readExactly(fd: number, into: Uint8Array, at: number, length: number, position: number): void {
  for (let done = 0; done < length; ) {
    const count = readSync(fd, into, at + done, length - done, position + done);
    if (count === 0) throw new Damaged('the file was cut short');
    done += count;
  }
}

export function withFile<T>(path: string, use: (fd: number) => T): T {
  const fd = openSync(path, 'r');
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

export function remove(path: string): void {
  try {
    unlinkSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}

/** The memory of one writer or reader. It is on the kernels' heap, where checksums are computed. */
export class Buffers {
  readonly arena: Arena;
  readonly bytes: Buffer;
  readonly words: DataView;
  /** How much one read or write moves: enough to hide the call, and little enough to stay in cache. */
  readonly transfer: number;
  readonly #reservation: Reservation;

  constructor(context: ShuffleContext, name: string) {
    this.arena = openArena(context);
    this.bytes = this.arena.heap.bytes;
    this.words = new DataView(this.arena.heap.buffer);
    this.transfer = Math.floor(Math.min(256 * KiB, Math.max(16 * KiB, context.memory.share / 16)));
    this.#reservation = context.memory.reserve(name);
  }

  /** For what work cannot go on without, such as room for one block. It is taken even if the budget refuses. */
  take(bytes: number): number {
    const address = this.arena.allocate(bytes);
    this.#reservation.resize(this.arena.bytes);
    return address;
  }

  tryToTake(bytes: number): number | null {
    return this.#reservation.resize(this.arena.bytes + bytes) ? this.arena.allocate(bytes) : null;
  }

  free(address: number): void {
    this.arena.free(address);
    this.#reservation.resize(this.arena.bytes);
  }

  close(): void {
    this.arena.close();
    this.#reservation.close();
  }
}
