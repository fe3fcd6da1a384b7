import type { Arena } from '@millrace/kernels';

const CACHE_LINE = 64;

/**
 * A fixed-width entry for each key of a hash table. The table stores the key there, and a fold its group's state, so
 * the cache miss that finds a key also fetches what is about to be updated. One spare entry lies before the first.
 */
export class Entries {
  /** The bytes from one row to the next. */
  stride = 0;
  /** The rows, from the first on, as numbers. It is replaced when they move. */
  numbers: Float64Array;
  readonly arena: Arena;
  #bytes: Uint8Array;
  #claimed = 0;
  #rows = 1;

  constructor(arena: Arena) {
    this.arena = arena;
    this.#bytes = arena.u8(0);
    this.numbers = this.#view();
  }

  /** Where the first row is, until the next `claim` or `reserve`. */
  get address(): number {
    return this.#bytes.byteOffset + this.stride;
  }

  /** Widens every row by a multiple of eight bytes, and returns where in a row those are. */
  claim(bytes: number): number {
    const [narrow, stride, offset] = [this.#bytes, this.stride, this.#claimed];
    this.#claimed += bytes;
    if (this.#claimed <= stride) return offset;
    // A power of two keeps a row from straddling two cache lines.
    this.stride = this.#claimed > CACHE_LINE ? this.#claimed : 2 ** Math.ceil(Math.log2(this.#claimed));
    this.#bytes = this.arena.u8(this.#rows * this.stride);
    this.arena.kernels.copyEntries(narrow.byteOffset, stride, this.#bytes.byteOffset, this.stride, this.#rows);
    this.arena.free(narrow.byteOffset);
    this.numbers = this.#view();
    return offset;
  }

  /** Makes room for `count` rows in all. What is in a new one is arbitrary. */
  reserve(count: number): void {
    this.#rows = Math.max(this.#rows, count + 1);
    if (this.#rows * this.stride <= this.#bytes.length) return;
    this.#bytes = this.arena.grown(this.#bytes, this.#rows * this.stride);
    this.numbers = this.#view();
  }

  #view(): Float64Array {
    return new Float64Array(this.#bytes.buffer, this.address, (this.#bytes.length - this.stride) / 8);
  }
}
