import type { PageBytes } from './page-bytes.ts';

/** The fields of the kernel's state. */
const [AT, END, LEFT, IS_PACKED, STATE_LENGTH] = [0, 1, 3, 4, 6];
const ENDLESS = 2 ** 31 - 8;

/** Reads Parquet's hybrid of repeated and bit-packed runs, of values that are below `limit`. */
export class RunDecoder {
  readonly #bytes: PageBytes;
  readonly #width: number;
  readonly #limit: number;
  readonly #state: Int32Array;

  /** With `isBare`, the bytes are one packed run without a header. */
  constructor(bytes: PageBytes, width: number, limit: number, isBare = false) {
    if (width > 32) throw new Error('its values are packed in more than 32 bits');
    this.#bytes = bytes;
    this.#width = width;
    this.#limit = limit;
    this.#state = bytes.arena.i32(STATE_LENGTH).fill(0);
    if (isBare) this.#state.set([ENDLESS, 1], LEFT);
  }

  /** Moves past the next `count` values if one run says that they all are `value`. */
  skipRepeats(value: number, count: number): boolean {
    const state = this.#state;
    if (state[LEFT] < count || state[IS_PACKED] || state[IS_PACKED + 1] !== value) return false;
    state[LEFT] -= count;
    return true;
  }

  /** Writes the next `count` values to an address, as 32-bit integers. */
  async read(count: number, out: number): Promise<void> {
    for (let done = this.#decode(count, out); done < count; done += this.#decode(count - done, out + done * 4))
      await this.#bytes.loadMore();
  }

  /** Writes up to `count` values without moving past them, and returns how many. */
  async peek(count: number, out: number): Promise<number> {
    await this.#bytes.load(count * 4);
    const [at, state] = [this.#bytes.at, this.#state.slice()];
    const done = this.#run(count, out);
    this.#bytes.at = at;
    this.#state.set(state);
    return Math.max(done, 0);
  }

  #decode(count: number, out: number): number {
    const done = this.#run(count, out);
    if (done < 0) throw new Error('a page has a level or a dictionary code that is out of range');
    return done;
  }

  #run(count: number, out: number): number {
    const bytes = this.#bytes;
    const state = this.#state;
    state[AT] = bytes.at;
    state[END] = bytes.end;
    const done = bytes.arena.kernels.decodeRuns(state.byteOffset, this.#width, count, this.#limit, out);
    bytes.at = state[AT];
    return done;
  }
}
