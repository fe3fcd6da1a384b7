import type { Lookup } from '@millrace/codec';
import { type Arena, columnsAt, gatherColumn, Scratch } from '@millrace/columns';
import type { Column, Ref } from '@millrace/core';
import { KeptRows } from '../rows/kept-rows.ts';

/** Keeps some columns of the row that began each group, such as its key as the user wrote it. */
export class FirstRows {
  readonly #parts: readonly Ref[];
  readonly #rows: KeptRows;
  readonly #scratch: Scratch;

  constructor(arena: Arena, width: number) {
    this.#parts = Array.from({ length: width }, (_, index) => ({ kind: 'index', index }));
    this.#rows = new KeptRows(arena);
    this.#scratch = new Scratch(arena);
  }

  add(columns: readonly Column[], { newRows, newCount }: Lookup): void {
    if (newCount === 0) return;
    this.#scratch.reset();
    const firsts = columns.map((column) => gatherColumn(this.#scratch, column, newRows, newCount));
    this.#rows.append({
      length: newCount,
      shape: { kind: 'array', length: firsts.length },
      columns: firsts,
      slots: [],
    });
  }

  /** Lent until the next call. */
  slice(from: number, to: number): readonly Column[] {
    this.#scratch.reset();
    // Rows with and without kept text come back as whole records, so the columns are selected and not just taken.
    return columnsAt(this.#scratch, this.#rows.slice(from, to), this.#parts);
  }
}
