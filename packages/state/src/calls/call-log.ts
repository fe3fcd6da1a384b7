// The results of one name's calls, as a hash trie of files that are only ever appended to. It needs no index in memory,
// no lock and no compaction, and a killed writer spoils at most its own line.
//
// A line is `HASH CHECK VALUE`, with a line break on both sides. HASH is that of the key, and CHECK is the start of the
// hash of HASH and VALUE. The line for the hash `3fa…` goes to `3.log`; once that is full to `3f.log`, then to `3fa.log`.
// A long line has a file of its own, which is named after the whole hash.
import { closeSync, constants, fdatasync, openSync, readFileSync, statSync, writeSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { KiB } from '@millrace/core';
import { codeOf } from '@millrace/files';
import { hashOf } from '../digest.ts';
import { writing } from '../folder.ts';

const FULL = 32 * KiB;
const LONG_LINE = 8 * KiB;
const CHECK_DIGITS = 8;
const APPEND = constants.O_WRONLY | constants.O_CREAT | constants.O_APPEND;
/** So many files are being flushed at once. The system flushes the others in its own time. */
const MOST_FLUSHING = 4;

const checkOf = (hash: string, value: string) => hashOf(hash, value).slice(0, CHECK_DIGITS);

/** Any failure but a missing file is thrown: taking it for "not called yet" would pay twice. */
function contentsOf(path: string): Buffer | undefined {
  return writing(path, () => {
    if (!statSync(path, { throwIfNoEntry: false })) return undefined;
    try {
      return readFileSync(path);
    } catch (error) {
      if (codeOf(error) !== 'ENOENT') throw error;
    }
  });
}

function valueIn(bytes: Buffer, hash: string): string | undefined {
  const start = `\n${hash} `;
  for (let at = bytes.indexOf(start); at >= 0; at = bytes.indexOf(start, at + 1)) {
    const end = bytes.indexOf('\n', at + 1);
    const rest = bytes.toString('utf8', at + start.length, end < 0 ? bytes.length : end);
    const value = rest.slice(CHECK_DIGITS + 1);
    if (rest.startsWith(checkOf(hash, value))) return value;
  }
  return undefined;
}

export class CallLog {
  readonly #folder: string;
  #flushing = 0;

  constructor(folder: string) {
    this.#folder = folder;
  }

  get(hash: string): string | undefined {
    for (let digits = 1; digits < hash.length; digits++) {
      const bytes = contentsOf(this.#pathOf(hash, digits));
      if (!bytes) break;
      const value = valueIn(bytes, hash);
      if (value !== undefined) return value;
    }
    const own = contentsOf(this.#pathOf(hash, hash.length));
    return own && valueIn(own, hash);
  }

  /** Once this returns, the line outlives the process. */
  add(hash: string, value: string): void {
    const line = Buffer.from(`\n${hash} ${checkOf(hash, value)} ${value}\n`);
    let digits = line.length > LONG_LINE ? hash.length : 1;
    const isFull = (path: string) => (statSync(path, { throwIfNoEntry: false })?.size ?? 0) >= FULL;
    writing(this.#folder, () => {
      while (digits < hash.length && isFull(this.#pathOf(hash, digits))) digits++;
      const fd = openSync(this.#pathOf(hash, digits), APPEND, 0o600);
      try {
        // One write, so that the lines of two writers do not mix.
        if (writeSync(fd, line) < line.length) throw new Error('the disk took only part of a result');
      } finally {
        this.#flushAndClose(fd);
      }
    });
  }

  #flushAndClose(fd: number): void {
    if (this.#flushing === MOST_FLUSHING) {
      closeSync(fd);
      return;
    }
    this.#flushing++;
    const done = () => {
      this.#flushing--;
      closeSync(fd);
    };
    promisify(fdatasync)(fd).then(done, done);
  }

  #pathOf(hash: string, digits: number): string {
    return join(this.#folder, `${hash.slice(0, digits)}.log`);
  }
}
