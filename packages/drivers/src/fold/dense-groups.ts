import type { Lookup } from '@millrace/codec';
import type { Arena } from '@millrace/columns';
import { BATCH_ROWS, type ColumnOf, TYPES } from '@millrace/core';

/** So many rows pay for clearing the index, even if they prove to have few keys. */
const MOST_PLACES_FOR_ROW = 256;
/** Past this, an index is no more in cache than a hash table is, and has to be well filled. */
const CACHED_PLACES = 2 ** 21;
const MOST_PLACES_FOR_GROUP = 8;
const NULL_KEY = -(2 ** 31);

/**
 * Numbers groups in the order in which they come, as a `KeyTable` does, while their keys are whole numbers that lie
 * close together. A key is then its own place in an index, and is never encoded, hashed or compared.
 */
export class DenseGroups {
  size = 0;
  readonly #arena: Arena;
  readonly #mostPlaces: number;
  /** The least and the greatest key. */
  readonly #extent: Int32Array;
  readonly #batchKeys: Int32Array;
  readonly #numbers: Int32Array;
  readonly #newRows: Int32Array;
  /** Each group's key. */
  #keys: Int32Array;
  /** `assembly/dense-keys.ts` draws it. */
  #index: Int32Array;
  #least = 0;
  #rows = 0;

  constructor(parent: Arena, mostBytes: number) {
    const arena = parent.child();
    this.#arena = arena;
    this.#mostPlaces = Math.min(mostBytes / 4, 2 ** 26);
    this.#extent = arena.i32(2);
    this.#extent.set([2 ** 31 - 1, -(2 ** 31)]);
    this.#batchKeys = arena.i32(BATCH_ROWS);
    this.#numbers = arena.i32(BATCH_ROWS);
    this.#newRows = arena.i32(BATCH_ROWS);
    this.#keys = arena.i32(BATCH_ROWS);
    this.#index = arena.i32(1).fill(0);
  }

  /** Gives nothing, and adds no group, if a key is no 32-bit integer or lies too far from the others. */
  add({ values, nulls }: ColumnOf<'f64'>, length: number): Lookup | undefined {
    const arena = this.#arena;
    const [keys, numbers, newRows] = [this.#batchKeys, this.#numbers, this.#newRows];
    this.#rows += length;
    const from = [values.byteOffset, nulls?.byteOffset ?? 0, length] as const;
    if (!arena.kernels.toWholeKeys(...from, keys.byteOffset, this.#extent.byteOffset) || !this.#cover())
      return undefined;
    this.#keys = arena.grown(this.#keys, this.size + length);
    const newCount = arena.kernels.addDenseGroups(
      keys.byteOffset,
      length,
      this.#least,
      this.#index.byteOffset,
      this.#keys.byteOffset,
      this.size,
      numbers.byteOffset,
      newRows.byteOffset,
    );
    this.size += newCount;
    return { numbers, newRows, newCount };
  }

  /** Gives the keys in the order of their groups, a batch at a time, and frees everything. */
  *drain(): Generator<{ column: ColumnOf<'f64'>; length: number }> {
    const arena = this.#arena;
    arena.free(this.#index.byteOffset);
    const [values, nulls] = [arena.f64(BATCH_ROWS), arena.u8(BATCH_ROWS)];
    for (let from = 0; from < this.size; from += BATCH_ROWS) {
      const length = Math.min(BATCH_ROWS, this.size - from);
      for (let row = 0; row < length; row++) {
        values[row] = this.#keys[from + row];
        nulls[row] = Number(values[row] === NULL_KEY);
      }
      yield { column: { kind: 'f64', type: TYPES.float64, values, nulls }, length };
    }
    arena.close();
  }

  /** Gives every key of the extent a place, if they are not too many. */
  #cover(): boolean {
    const arena = this.#arena;
    const [least, greatest] = this.#extent;
    const [old, places] = [this.#index, this.#index.length - 1];
    if (least > greatest || (least >= this.#least && greatest < this.#least + places)) return true;
    const range = greatest - least + 1;
    const worthwhile = Math.max(
      Math.min(CACHED_PLACES, this.#rows * MOST_PLACES_FOR_ROW),
      this.size * MOST_PLACES_FOR_GROUP,
    );
    if (range > Math.min(worthwhile, this.#mostPlaces)) return false;
    // Keys that have gone past an end are likely to go further, so the index grows by half there.
    const margin = (isPast: boolean) => (places > 0 && isPast ? range >> 1 : range >> 5);
    const first = Math.max(NULL_KEY + 1, least - margin(least < this.#least));
    const last = greatest + margin(greatest >= this.#least + places);
    const from = places > 0 ? Math.min(first, this.#least) : first;
    const to = places > 0 ? Math.max(last + 1, this.#least + places) : last + 1;
    this.#index = arena.heap.zeroed(arena.i32(1 + to - from));
    this.#index[0] = old[0];
    if (places > 0)
      arena.heap.move(this.#index.byteOffset + (1 + this.#least - from) * 4, old.byteOffset + 4, places * 4);
    arena.free(old.byteOffset);
    this.#least = from;
    return true;
  }
}
