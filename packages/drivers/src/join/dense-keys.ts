import { type Arena, columnValues } from '@millrace/columns';
import { BATCH_ROWS, type Column, compareValues, kindOf } from '@millrace/core';

/** A bitmap with more bits than this for each row would take as much memory as a hash table. */
const MOST_PLACES_FOR_ROW = 96;

/**
 * A perfect hash for dense integer keys, as ids mostly are, which numbers them in ascending order. Unlike a hash table,
 * it needs no encoding or hashing, and avoids two cache misses. `assembly/dense-keys.ts` draws its bitmap.
 */
export class DenseKeys {
  size = 0;
  readonly #arena: Arena;
  /** The least and the greatest key. */
  readonly #extent: Int32Array;
  readonly #numbers: Int32Array;
  #range = 0;
  #table = 0;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#extent = arena.i32(2);
    this.#extent.set([2 ** 31 - 1, -(2 ** 31)]);
    this.#numbers = arena.i32(BATCH_ROWS);
  }

  /** Writes a column's keys to `out`, or returns false if they are not all 32-bit integers or null. */
  collect(column: Column, length: number, out: Int32Array): boolean {
    if (column.kind !== 'f64') return false;
    const [values, nulls] = [column.values.byteOffset, column.nulls?.byteOffset ?? 0];
    return this.#arena.kernels.toWholeKeys(values, nulls, length, out.byteOffset, this.#extent.byteOffset) !== 0;
  }

  /** Replaces all the collected keys with their numbers, or returns false if they lie too far apart. */
  number(keys: Int32Array, length: number): boolean {
    const [least, greatest] = this.#extent;
    this.#range = Math.max(0, greatest - least + 1);
    if (this.#range > Math.min(length * MOST_PLACES_FOR_ROW, 2 ** 31 - 1)) return false;
    this.#table = this.#arena.allocate(((this.#range >> 5) + 1) * 8);
    this.size = this.#arena.kernels.numberDenseKeys(keys.byteOffset, length, least, this.#range, this.#table);
    return true;
  }

  /** Each key's number, or -1, lent until the next call. For a null it is arbitrary. */
  find(column: Column, length: number): Int32Array {
    const arena = this.#arena;
    const numbers = this.#numbers;
    if (column.kind === 'utf8') return numbers.fill(-1);
    const values = column.kind === 'f64' ? column.values : this.#asNumbers(column, length);
    arena.kernels.findDenseKeys(
      values.byteOffset,
      length,
      this.#extent[0],
      this.#range,
      this.#table,
      numbers.byteOffset,
    );
    if (column.kind !== 'f64') arena.free(values.byteOffset);
    return numbers;
  }

  /** A bigint or decimal is the same key as the number that it equals. No other value can match. */
  #asNumbers(column: Column, length: number): Float64Array {
    const values = columnValues(this.#arena, column, length, 'exact');
    const numbers = this.#arena.f64(length);
    for (let row = 0; row < length; row++) {
      const value = values[row];
      numbers[row] =
        kindOf(value) === 'number' && compareValues(value, Number(value)) === 0 ? Number(value) : Number.NaN;
    }
    return numbers;
  }
}
