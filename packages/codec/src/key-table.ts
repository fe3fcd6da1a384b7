import { totalLength } from '@millrace/columns';
import { BATCH_ROWS, type Keys } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { Entries } from './entries.ts';

// The words of the header that the kernel reads. `assembly/key-table.ts` draws the table.
const SLOTS = 0;
const MASK = 1;
const ENTRIES = 2;
const STRIDE = 3;
const SIZE = 4;
const LONG_KEYS = 5;
const HASHES = 6;
const STATES = 7;

const ENTRY_BYTES = 16;
/** An entry that matches nothing: it reads as a long key of no length. */
const NO_KEY = new Uint8Array(ENTRY_BYTES).fill(0xff, 0, 4);
const FIRST_SLOTS = 2 ** 10;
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
  /** A row for each key, by its number, in which others may claim room. */
  readonly entries: Entries;
  readonly #arena: Arena;
  readonly #header: Int32Array;
  readonly #numbers: Int32Array;
  readonly #newRows: Int32Array;
  readonly #longKeys: Scratch;
  /** Where in an entry its key is. */
  readonly #keyAt: number;
  #longKeysEnd = 0;
  #slots: Int32Array;
  #hashes: Int32Array;

  constructor(arena: Arena, entries = new Entries(arena)) {
    this.#arena = arena;
    this.#header = arena.i32(8).fill(0);
    this.#numbers = arena.i32(BATCH_ROWS);
    this.#newRows = arena.i32(BATCH_ROWS);
    this.#longKeys = new Scratch(arena);
    this.#slots = arena.i32(FIRST_SLOTS).fill(0);
    this.entries = entries;
    this.#keyAt = entries.claim(ENTRY_BYTES);
    arena.heap.bytes.set(NO_KEY, entries.address - entries.stride + this.#keyAt);
    this.#hashes = arena.i32(BATCH_ROWS);
  }

  get size(): number {
    return this.#header[SIZE];
  }

  /**
   * `updates` is the address of a list for `applyUpdates`. Its states must have room for every row to start a new
   * group.
   */
  add(keys: Keys, updates = 0): Lookup {
    this.reserve(this.size + keys.length);
    const room = totalLength(this.#arena, keys.bytes, keys.length);
    if (this.#header[LONG_KEYS] + room > this.#longKeysEnd) {
      const size = Math.max(room * 4, LONG_KEY_CHUNK);
      this.#header[LONG_KEYS] = this.#longKeys.allocate(size);
      this.#longKeysEnd = this.#header[LONG_KEYS] + size;
    }
    return this.#lookUp(keys, 1, updates);
  }

  find(keys: Keys): Lookup {
    return this.#lookUp(keys, 0, 0);
  }

  /** Makes room for `size` keys in all, keeping the slots at most half full. */
  reserve(size: number): void {
    const arena = this.#arena;
    this.entries.reserve(size);
    this.#hashes = arena.grown(this.#hashes, size);
    if (size * 2 <= this.#slots.length) return;
    const count = 2 ** Math.ceil(Math.log2(size * 2));
    arena.free(this.#slots.byteOffset);
    this.#slots = arena.heap.zeroed(arena.i32(count));
    arena.kernels.fillSlots(this.#hashes.byteOffset, this.size, this.#slots.byteOffset, count - 1);
  }

  #lookUp({ bytes, hashes, length }: Keys, adding: number, updates: number): Lookup {
    const header = this.#header;
    header[SLOTS] = this.#slots.byteOffset;
    header[MASK] = this.#slots.length - 1;
    header[HASHES] = this.#hashes.byteOffset;
    header[ENTRIES] = this.entries.address - this.entries.stride + this.#keyAt;
    header[STATES] = this.entries.address;
    header[STRIDE] = this.entries.stride;
    const newCount = this.#arena.kernels.lookUpKeys(
      header.byteOffset,
      bytes.start.byteOffset,
      bytes.end.byteOffset,
      hashes.byteOffset,
      length,
      adding,
      this.#numbers.byteOffset,
      this.#newRows.byteOffset,
      updates,
    );
    return { numbers: this.#numbers, newRows: this.#newRows, newCount };
  }
}
