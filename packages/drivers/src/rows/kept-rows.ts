import { RowStore } from '@millrace/codec';
import { type Arena, flatten, Scratch, selectBatch, sliceBatch } from '@millrace/columns';
import { BATCH_ROWS, type Batch, type Column, type ColumnOf, sameShape, sameType } from '@millrace/core';

/** Taking a row costs a cache miss for each column, so wider rows are better kept in one piece. */
const MOST_COLUMNS = 8;

type Numbers = { -readonly [Name in keyof ColumnOf<'f64' | 'i53'>]: ColumnOf<'f64' | 'i53'>[Name] };

const kindOf = (column: Column) => (column.kind === 'dictionary' ? column.entries.kind : column.kind);
const holdsNumbers = (column: Column) => (kindOf(column) === 'f64' || kindOf(column) === 'i53') && !column.text;

/**
 * Keeps rows on the heap, numbered from 0. While they are a few numbers each, they stay columns, and are never encoded
 * or decoded. At the first batch that is anything else, they all move to a `RowStore`.
 */
export class KeptRows {
  length = 0;
  /** Columns begin with room for so many. */
  expectedRows = 0;
  /** Where the rows are, unless they are columns. */
  store: RowStore | undefined;
  readonly #arena: Arena;
  readonly #scratch: Scratch;
  #held: (Omit<Batch, 'length'> & { readonly columns: Numbers[]; readonly slots: Numbers[] }) | undefined;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#scratch = new Scratch(arena);
  }

  append(batch: Batch): void {
    if (!this.store && !this.#fits(batch)) this.#moveToStore();
    if (this.store) this.store.append(batch);
    else this.#appendColumns(batch);
    this.length += batch.length;
  }

  /** The rows at `picks`, lent for as long as those are, and until the next `take` or `slice`. */
  take(picks: Int32Array, count: number): Batch {
    this.#scratch.reset();
    return this.store ? this.store.take(picks, count) : selectBatch(this.#scratch, this.#all(), picks, count);
  }

  /** At most `BATCH_ROWS` neighbouring rows, lent until the next `take` or `slice`. */
  slice(from: number, to: number): Batch {
    return this.store ? this.store.slice(from, to) : sliceBatch(this.#all(), from, to);
  }

  *batches(): Generator<Batch> {
    for (let from = 0; from < this.length; from += BATCH_ROWS)
      yield this.slice(from, Math.min(from + BATCH_ROWS, this.length));
  }

  /** Of rows that are columns: row `i` becomes what row `order[i]` was. */
  reorder(order: Int32Array): void {
    const arena = this.#arena;
    for (const column of this.#columns()) {
      const { values, nulls } = column;
      column.values = arena.f64(this.length);
      arena.kernels.gatherFloats(values.byteOffset, order.byteOffset, this.length, column.values.byteOffset);
      arena.free(values.byteOffset);
      if (!nulls) continue;
      column.nulls = arena.u8(this.length);
      arena.kernels.gatherNulls(nulls.byteOffset, order.byteOffset, this.length, column.nulls.byteOffset);
      arena.free(nulls.byteOffset);
    }
  }

  #all(): Batch {
    return { ...(this.#held as Omit<Batch, 'length'>), length: this.length };
  }

  #columns(): Numbers[] {
    return this.#held ? [...this.#held.slots, ...this.#held.columns] : [];
  }

  #fits(batch: Batch): boolean {
    const given = [...batch.slots, ...batch.columns];
    if (given.length > MOST_COLUMNS || !given.every(holdsNumbers)) return false;
    const isAlike = ({ kind, type }: Numbers, at: number) =>
      kind === kindOf(given[at]) && sameType(type, given[at].type);
    return !this.#held || (sameShape(this.#held.shape, batch.shape) && this.#columns().every(isAlike));
  }

  #appendColumns({ length, shape, columns, slots }: Batch): void {
    const arena = this.#arena;
    const { heap } = arena;
    const begin = (column: Column) =>
      ({ kind: kindOf(column), type: column.type, values: arena.f64(Math.max(length, this.expectedRows)) }) as Numbers;
    this.#held ??= { shape, columns: columns.map(begin), slots: slots.map(begin) };
    const given = [...slots, ...columns];
    for (const [at, column] of this.#columns().entries()) {
      this.#scratch.reset();
      const { values, nulls } = flatten(this.#scratch, given[at], length) as Numbers;
      column.values = arena.grown(column.values, this.length + length);
      heap.move(column.values.byteOffset + this.length * 8, values.byteOffset, length * 8);
      if (!nulls && !column.nulls) continue;
      column.nulls = arena.grown(column.nulls ?? heap.zeroed(arena.u8(this.length)), this.length + length);
      if (nulls) heap.move(column.nulls.byteOffset + this.length, nulls.byteOffset, length);
      else heap.zeroed(column.nulls.subarray(this.length, this.length + length));
    }
  }

  #moveToStore(): void {
    const store = new RowStore(this.#arena);
    for (const batch of this.batches()) store.append(batch);
    for (const { values, nulls } of this.#columns()) {
      this.#arena.free(values.byteOffset);
      if (nulls) this.#arena.free(nulls.byteOffset);
    }
    this.#held = undefined;
    this.store = store;
  }
}
