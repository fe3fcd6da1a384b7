import { type FileInfo, type InputFile, KiB, MiB, MillraceError } from '@millrace/core';
import { getRange, type Range } from './get-range.ts';
import type { Location } from './location.ts';
import type { Store } from './store.ts';

const SMALLEST_PIECE = 256 * KiB;
const LARGEST_PIECE = 2 * MiB;
const MOST_AHEAD = 8 * MiB;

/** One ranged request. */
interface Piece extends Range {
  readonly bytes: Promise<Uint8Array>;
  readonly request: AbortController;
}

/**
 * Reads an object with parallel ranged requests. It reads ahead to the end of what `willRead` announced, or else by as
 * much as has been read in sequence. So reading a header costs one small request, and a long read keeps several
 * connections busy.
 */
export class ObjectReader implements InputFile {
  readonly #get: (range: Range, signal: AbortSignal) => Promise<Uint8Array>;
  readonly #file: FileInfo;
  readonly #size: number;
  /** Consecutive, from the one that is being read. */
  readonly #pieces: Piece[] = [];
  #runStart = 0;
  #announced: Range = { from: 0, to: 0 };
  /** Reads take turns, since one that jumps elsewhere cancels the pieces of the one before. */
  #turn: Promise<unknown> = Promise.resolve();
  #closed = false;

  constructor(store: Store, location: Location, file: FileInfo) {
    this.#get = (range, signal) => getRange(store, location, file.version, range, signal);
    this.#file = file;
    this.#size = file.size ?? 0;
  }

  willRead(from: number, to: number): void {
    this.#announced = { from, to };
  }

  read(into: Uint8Array, position: number): Promise<number> {
    const reading = this.#turn.then(() => this.#fill(into, position));
    this.#turn = reading.catch(() => this.#cancel());
    return reading;
  }

  close(): void {
    this.#closed = true;
    this.#cancel();
  }

  async #fill(into: Uint8Array, position: number): Promise<number> {
    const end = Math.min(this.#size, position + into.length);
    let at = position;
    while (at < end) {
      this.#checkOpen();
      const piece = this.#pieceAt(at, end);
      const bytes = await piece.bytes;
      // Once the file is closed, `into` may belong to somebody else.
      this.#checkOpen();
      const taken = bytes.subarray(at - piece.from, end - piece.from);
      into.set(taken, at - position);
      at += taken.length;
    }
    return at - position;
  }

  /** Makes sure that the piece at `at` and its read-ahead have been requested. */
  #pieceAt(at: number, wantedEnd: number): Piece {
    const inRun = this.#pieces.length > 0 && at >= this.#pieces[0].from && at <= (this.#pieces.at(-1) as Piece).to;
    if (!inRun) {
      this.#cancel();
      this.#runStart = at;
    }
    while (this.#pieces.length > 0 && this.#pieces[0].to <= at) this.#pieces.shift()?.request.abort();

    const { from: first, to: last } = this.#announced;
    if (first <= at && at < last) {
      // Past the end of what was announced, a reader only wants the rest of a record: that begins a new run.
      this.#runStart = last;
      this.#request(at, last, LARGEST_PIECE, last);
    } else {
      const run = Math.max(0, at - this.#runStart);
      const length = Math.min(LARGEST_PIECE, Math.max(SMALLEST_PIECE, wantedEnd - at, run));
      this.#request(at, Math.max(wantedEnd, at + run), length, this.#size);
    }
    return this.#pieces[0];
  }

  /** Adds pieces of `length` until they reach `goal`. None goes past `limit`. */
  #request(at: number, goal: number, length: number, limit: number): void {
    const reach = Math.min(goal, at + MOST_AHEAD, this.#size);
    for (let from = this.#pieces.at(-1)?.to ?? at; from < reach; from += length) {
      const range = { from, to: Math.min(from + length, limit, this.#size) };
      const request = new AbortController();
      const bytes = this.#get(range, request.signal);
      // A piece that nobody comes to read may fail unseen.
      bytes.catch(() => {});
      this.#pieces.push({ ...range, bytes, request });
    }
  }

  #cancel(): void {
    for (const { request } of this.#pieces.splice(0)) request.abort();
  }

  #checkOpen(): void {
    if (this.#closed) throw new MillraceError('ABORTED', `${this.#file.path} was closed during a read.`);
  }
}
