import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { type InputFile, MiB, MillraceError, type Soon } from '@millrace/core';

const MOST_IN_MEMORY = MiB;

/** A pipe that can be read again from its start, for as long as all that was read of it has been kept. */
export class PipeReplay {
  /** How much to keep. Past it, all is dropped. */
  limit: number;
  /** How much has been read from the pipe. */
  length = 0;
  readonly #path: string;
  readonly #pipe: InputFile;
  readonly #folder: string;
  /** Its first bytes; the rest are in a file that has no name. Undefined once they are dropped. */
  #head: Buffer | undefined = Buffer.allocUnsafe(MOST_IN_MEMORY);
  #spool: number | undefined;
  #reading: Promise<unknown> | undefined;

  constructor(path: string, pipe: InputFile, folder: string, limit: number) {
    this.#path = path;
    this.#pipe = pipe;
    this.#folder = folder;
    this.limit = limit;
  }

  get isWhole(): boolean {
    return this.#head !== undefined;
  }

  async read(into: Uint8Array, position: number): Promise<number> {
    while (position === this.length && this.#reading) await this.#reading;
    if (position < this.length) return this.#readKept(into.subarray(0, this.length - position), position);
    const reading = this.#readNew(into);
    const done = () => {
      this.#reading = undefined;
    };
    this.#reading = reading.then(done, done);
    return reading;
  }

  close(): Soon<void> {
    this.#drop();
    return this.#pipe.close();
  }

  #readKept(into: Uint8Array, position: number): number {
    if (!this.#head) {
      const what = this.#path === '-' ? 'Standard input' : `The input ${this.#path}`;
      const message = `${what} must be read again to find its columns' types, but could not be kept in ${this.#folder}. Declare them in \`types\`.`;
      throw new MillraceError('IO_FAILED', message, { file: this.#path });
    }
    if (position < MOST_IN_MEMORY) return this.#head.copy(into, 0, position, Math.min(this.length, MOST_IN_MEMORY));
    return readSync(this.#spool as number, into, 0, into.length, position - MOST_IN_MEMORY);
  }

  async #readNew(into: Uint8Array): Promise<number> {
    const count = await this.#pipe.read(into, this.length);
    try {
      if (this.length + count > this.limit) this.#drop();
      if (this.#head) this.#keep(into.subarray(0, count), this.#head);
    } catch {
      // Carry on without the copy. Most jobs never read the pipe again, and should not fail for lack of room.
      this.#drop();
    }
    this.length += count;
    return count;
  }

  #keep(bytes: Uint8Array, head: Buffer): void {
    let done = Math.min(bytes.length, Math.max(0, MOST_IN_MEMORY - this.length));
    if (done > 0) head.set(bytes.subarray(0, done), this.length);
    if (done < bytes.length && this.#spool === undefined) {
      const path = join(this.#folder, `millrace-pipe-${randomUUID()}`);
      this.#spool = openSync(path, 'wx+', 0o600);
      unlinkSync(path);
    }
    while (done < bytes.length)
      done += writeSync(this.#spool as number, bytes, done, bytes.length - done, this.length + done - MOST_IN_MEMORY);
  }

  #drop(): void {
    if (this.#spool !== undefined) closeSync(this.#spool);
    this.#head = this.#spool = undefined;
  }
}
