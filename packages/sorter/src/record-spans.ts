import type { Arena } from '@millrace/columns';
import { BATCH_ROWS, type SortedRows, type Spans } from '@millrace/core';

/** A key's length and a row's length come before them in a record. */
export const RECORD_HEADER = 8;

/** Sorted rows that are records on the heap, some at a time. Each part is lent until the next is asked for. */
export type SortedRecords = Generator<SortedRows, void>;

/** Gives views of the keys and rows in sorted records, without copying. */
export class RecordSpans {
  readonly #arena: Arena;
  readonly #keys: Spans;
  readonly #rows: Spans;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#keys = { data: arena.heap.bytes, start: arena.i32(BATCH_ROWS), end: arena.i32(BATCH_ROWS) };
    this.#rows = { data: arena.heap.bytes, start: this.#keys.end, end: arena.i32(BATCH_ROWS) };
  }

  /** The records' addresses are stored from `addresses` on, `stride` bytes apart. */
  of(addresses: number, stride: number, length: number): SortedRows {
    const { start, end } = this.#keys;
    this.#arena.kernels.spanSortRecords(
      addresses,
      stride,
      length,
      start.byteOffset,
      end.byteOffset,
      this.#rows.end.byteOffset,
    );
    return { keys: this.#keys, rows: this.#rows, length };
  }
}
