import { MiB } from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import { HeapBuffer } from '@millrace/tables';

// The fields of `Dictionary` in `assembly/parquet-write-values.ts`.
const [SLOTS, SHIFT, VALUES, BYTES, SIZE] = [0, 1, 2, 3, 4];
const SLOT_BYTES = 8;
/** So many values are coded between two looks at the dictionary. */
const STEP = 1024;
/** A reader holds a chunk's whole dictionary. */
const MOST_BYTES = MiB;
/** A dictionary is judged after so many values, or a whole page. */
const SAMPLE = 8192;
/** A dictionary pays for up to about a fifth as many distinct values as a row group has rows. */
const MOST_ENTRIES = 24_000;

/** About how many different ones there are among so many values that are drawn from `MOST_ENTRIES`, and at most 90%. */
const mostDistinct = (values: number) => Math.min(values * 0.9, values / (1 + values / (2 * MOST_ENTRIES)));

/** The distinct values of a column chunk. */
export class Dictionary {
  /** In the PLAIN encoding, in the order of their codes. */
  readonly values: HeapBuffer;
  readonly #arena: Arena;
  readonly #width: number;
  readonly #state: Int32Array;
  #slots = 0;
  #coded = 0;

  constructor(arena: Arena, width: number) {
    this.values = new HeapBuffer(arena);
    this.#arena = arena;
    this.#width = width;
    this.#state = arena.i32(5).fill(0);
  }

  get size(): number {
    return this.#state[SIZE];
  }

  /** Writes a code for each of a page's `count` values. If it gives false, it has stopped, and cannot be used again. */
  code(page: HeapBuffer, count: number, codes: number): boolean {
    const state = this.#state;
    this.values.reserve(page.length);
    state[VALUES] = this.values.address;
    for (let done = 0, at = page.address; done < count; done += STEP) {
      const step = Math.min(STEP, count - done);
      this.#makeRoom(this.size + step);
      at = this.#arena.kernels.codePlainValues(state.byteOffset, at, step, this.#width, codes + done * 4);
      this.values.length = state[BYTES];
      this.#coded += step;
      const isKnown = this.#coded >= SAMPLE || done + step === count;
      if (this.values.length > MOST_BYTES || (isKnown && this.size > mostDistinct(this.#coded))) {
        this.#arena.free(state[SLOTS]);
        return false;
      }
    }
    return true;
  }

  /** The table stays at most half full. */
  #makeRoom(size: number): void {
    if (size * 2 <= this.#slots) return;
    const state = this.#state;
    if (this.#slots > 0) this.#arena.free(state[SLOTS]);
    state[SHIFT] = Math.clz32(size * 2);
    this.#slots = 2 ** (32 - state[SHIFT]);
    state[SLOTS] = this.#arena.heap.zeroed(this.#arena.u8(this.#slots * SLOT_BYTES)).byteOffset;
    this.#arena.kernels.refillDictionary(state.byteOffset, this.#width);
  }
}
