import { closeSync, openSync, readSync, rmSync, writeSync } from 'node:fs';
import type { Block, SpillFile } from '@millrace/core';
import { tempFailure } from './temp-folder.ts';

/** One call moves less than 2 GiB. */
const LARGEST_CALL = 2 ** 30;

/**
 * A spill file that is open only during a call. Opening costs a few microseconds, which is little beside moving a
 * block, and so any number of them can be alive under any limit on open files.
 */
export class TempSpillFile implements SpillFile {
  size = 0;
  readonly #path: string;
  readonly #events: { wrote(bytes: number): void; closed(): void };
  #closed = false;

  constructor(path: string, events: { wrote(bytes: number): void; closed(): void }) {
    this.#path = path;
    this.#events = events;
  }

  append(bytes: Block): number {
    const position = this.size;
    this.#move(writeSync, position === 0 ? 'w' : 'r+', bytes, position);
    this.size += bytes.length;
    this.#events.wrote(bytes.length);
    return position;
  }

  read(into: Uint8Array, position: number): void {
    if (position < 0 || position + into.length > this.size) {
      throw new RangeError(`A spill file of ${this.size} bytes has no ${into.length} bytes at ${position}.`);
    }
    this.#move(readSync, 'r', into, position);
  }

  close(): void {
    if (this.#closed) return;
    this.#closed = true;
    this.#events.closed();
    rmSync(this.#path, { force: true });
  }

  #move(
    call: (fd: number, bytes: Uint8Array, offset: number, length: number, position: number) => number,
    flags: string,
    bytes: Uint8Array,
    position: number,
  ): void {
    if (this.#closed) throw new RangeError('This spill file is closed.');
    if (bytes.length === 0) return;
    let fd: number | undefined;
    try {
      fd = openSync(this.#path, flags, 0o600);
      for (let done = 0; done < bytes.length; ) {
        const moved = call(fd, bytes, done, Math.min(bytes.length - done, LARGEST_CALL), position + done);
        if (moved === 0) throw new Error('the file was cut short');
        done += moved;
      }
    } catch (cause) {
      throw tempFailure(this.#path, cause);
    } finally {
      if (fd !== undefined) closeSync(fd);
    }
  }
}
