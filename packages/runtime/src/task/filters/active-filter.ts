import { type Arena, gatherBatch, ownColumn, Scratch } from '@millrace/columns';
import {
  BATCH_ROWS,
  type Batches,
  type Column,
  type ColumnTest,
  type Extent,
  type NodeOf,
  type RowFilter,
} from '@millrace/core';

/** When more of the rows than this pass, picking them out costs more than it saves. */
const MOST_PASSING = 0.8;
/** Each time that a test removes too little, the run of untested rows grows by this factor. */
const BACK_OFF = 4;

/**
 * One runtime filter in one task. While it removes few rows, it backs off exponentially. That depends only on the
 * task's own rows, so a retry gives the same output.
 */
export class ActiveFilter implements RowFilter {
  readonly node: NodeOf<'runtimeFilter'>;
  /** Set if the scan's reader applies the filter itself. */
  isTaken = false;
  readonly #test: () => ColumnTest | undefined;
  readonly #onRemoved: (rows: number) => void;
  #rest = 0;
  #restLeft = 0;

  /** `test` returns nothing while a top-k has no bound yet. `onRemoved` is told how many rows a reader left out. */
  constructor(node: NodeOf<'runtimeFilter'>, test: () => ColumnTest | undefined, onRemoved: (rows: number) => void) {
    this.node = node;
    this.#test = test;
    this.#onRemoved = onRemoved;
  }

  wants(rows: number): boolean {
    if (this.#restLeft <= 0) return this.#test() !== undefined;
    this.#restLeft -= rows;
    return false;
  }

  picks(column: Column, length: number): Int32Array | undefined {
    const picks = this.#test()?.picks(column, length);
    if (!picks || picks.length > length * MOST_PASSING) {
      this.#rest = Math.max(BATCH_ROWS, length, this.#rest) * BACK_OFF;
      this.#restLeft = this.#rest;
      return undefined;
    }
    this.#rest = 0;
    if (this.isTaken) this.#onRemoved(length - picks.length);
    return picks;
  }

  rulesOut(extent: Extent): boolean {
    return this.#test()?.rulesOut(extent) ?? false;
  }

  async *apply(input: Batches, arena: Arena): Batches {
    const scratch = new Scratch(arena);
    let sparesRow = this.node.sparesRow;
    for await (const batch of input) {
      const column = !this.isTaken && this.wants(batch.length) ? ownColumn(batch, this.node.key) : undefined;
      let picks = column && this.picks(column, batch.length);
      scratch.reset();
      if (sparesRow && picks?.length === 0) {
        const row = column?.nulls?.subarray(0, batch.length).indexOf(0) ?? 0;
        if (row >= 0) picks = scratch.i32(1).fill(row);
      }
      if (picks?.length) sparesRow = false;
      yield picks ? gatherBatch(scratch, batch, picks, picks.length) : batch;
    }
  }
}
