import { BATCH_ROWS, type Keys } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { totalLength } from './spans.ts';

// The words of the header that the kernel reads. `assembly/key-table.ts` draws the table.
const SLOTS = 0;
const MASK = 1;
const ENTRIES = 2;
const SIZE = 3;
const LONG_KEYS = 4;
const HASHES = 5;

const ENTRY_BYTES = 16;
/** An entry that matches nothing: it reads as a long key of no length. */
const NO_KEY = new Uint8Array(ENTRY_BYTES).fill(0xff, 0, 4);
const FIRST_SLOTS = 4 * BATCH_ROWS;
const LONG_KEY_CHUNK = 2 ** 17;

/** What a look-up found, lent until the next. */
export interface Lookup {
  /** Each key's number. After `find`, it is -1 for a key that is not in the table. */
  readonly numbers: Int32Array;
  /** The rows, in order, whose key `add` saw for the first time, or `find` did not find. */
  readonly newRows: Int32Array;
  readonly newCount: number;
}

/** Gives each distinct key a number, counting from 0 in the order in which they come. */
export class KeyTable {
  readonly #arena: Arena;
  readonly #header: Int32Array;
  readonly #numbers: Int32Array;
  readonly #newRows: Int32Array;
  readonly #longKeys: Scratch;
  #longKeysEnd = 0;
  #slots: Int32Array;
  #entries: Uint8Array;
  #hashes: Int32Array;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#header = arena.i32(6).fill(0);
    this.#numbers = arena.i32(BATCH_ROWS);
    this.#newRows = arena.i32(BATCH_ROWS);
    this.#longKeys = new Scratch(arena);
    this.#slots = this.#newSlots(FIRST_SLOTS);
    this.#entries = arena.u8(BATCH_ROWS * ENTRY_BYTES);
    this.#entries.set(NO_KEY);
    this.#hashes = arena.i32(BATCH_ROWS);
  }

  get size(): number {
    return this.#header[SIZE];
  }

  add(keys: Keys): Lookup {
    this.reserve(this.size + keys.length);
    const room = totalLength(this.#arena, keys.bytes, keys.length);
    if (this.#header[LONG_KEYS] + room > this.#longKeysEnd) {
      const size = Math.max(room * 4, LONG_KEY_CHUNK);
      this.#header[LONG_KEYS] = this.#longKeys.allocate(size);
      this.#longKeysEnd = this.#header[LONG_KEYS] + size;
    }
    return this.#lookUp(keys, 1);
  }

  find(keys: Keys): Lookup {
    return this.#lookUp(keys, 0);
  }

  /** Makes room for `size` keys in all, keeping the slots at most half full. */
  reserve(size: number): void {
    const arena = this.#arena;
    this.#entries = arena.grown(this.#entries, (size + 1) * ENTRY_BYTES);
    this.#hashes = arena.grown(this.#hashes, size);
    if (size * 2 <= this.#slots.length) return;
    const count = 2 ** Math.ceil(Math.log2(size * 2));
    arena.free(this.#slots.byteOffset);
    this.#slots = this.#newSlots(count);
    arena.kernels.fillSlots(this.#hashes.byteOffset, this.size, this.#slots.byteOffset, count - 1);
  }

  /** There is one more slot than shows, which stays free. */
  #newSlots(count: number): Int32Array {
    return this.#arena
      .i32(count + 1)
      .fill(0)
      .subarray(0, count);
  }

  #lookUp({ bytes, hashes, length }: Keys, adding: number): Lookup {
    const header = this.#header;
    header[SLOTS] = this.#slots.byteOffset;
    header[MASK] = this.#slots.length - 1;
    header[HASHES] = this.#hashes.byteOffset;
    header[ENTRIES] = this.#entries.byteOffset;
    const newCount = this.#arena.kernels.lookUpKeys(
      header.byteOffset,
      bytes.start.byteOffset,
      bytes.end.byteOffset,
      hashes.byteOffset,
      length,
      adding,
      this.#numbers.byteOffset,
      this.#newRows.byteOffset,
    );
    return { numbers: this.#numbers, newRows: this.#newRows, newCount };
  }
}
