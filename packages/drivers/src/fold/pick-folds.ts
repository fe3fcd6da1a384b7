import { type Entries, KeyEncoder, type Lookup } from '@millrace/codec';
import { type Arena, gatherBatch, Scratch } from '@millrace/columns';
import { BATCH_ROWS, type Batch, type Fold, type Order, type Ref } from '@millrace/core';
import type { GroupFold } from './group-fold.ts';
import { GroupStates } from './group-states.ts';
import { WinningRows } from './winning-rows.ts';

/** `distinct`, keeping the first of each key. A row that begins a group is that group's result, so nothing is kept. */
export class FirstSeenFold implements GroupFold {
  readonly heapBytes = 0;
  readonly #scratch: Scratch;

  constructor(arena: Arena) {
    this.#scratch = new Scratch(arena);
  }

  add(batch: Batch, { newRows, newCount }: Lookup): Batch | undefined {
    if (newCount === batch.length) return batch;
    this.#scratch.reset();
    return newCount > 0 ? gatherBatch(this.#scratch, batch, newRows, newCount) : undefined;
  }

  drain(): Batch[] {
    return [];
  }

  alone(batch: Batch): Batch {
    return batch;
  }
}

/** `minBy`, `maxBy`, and `distinct` keeping the last. Rows stay bytes. */
export class BestRowFold implements GroupFold {
  readonly heapBytes = 0;
  readonly #ranks: KeyEncoder | undefined;
  readonly #winners: WinningRows;

  constructor(arena: Arena, { order, keep }: Fold & { kind: 'pick' }) {
    this.#ranks = order.length > 0 ? new KeyEncoder(arena, order) : undefined;
    this.#winners = new WinningRows(arena, keep);
  }

  add(batch: Batch, groups: Lookup, size: number): undefined {
    this.#winners.offer(batch, groups.numbers, size, this.#ranks?.bytes(batch));
  }

  *drain(size: number): Generator<Batch> {
    for (let from = 0; from < size; from += BATCH_ROWS)
      yield this.#winners.slice(from, Math.min(from + BATCH_ROWS, size));
  }

  alone(batch: Batch): Batch {
    return batch;
  }
}

/**
 * The combiner of `first(n)`. It keeps only the ranks of each group's best rows, and drops rows that cannot beat those.
 */
export class ContendersFold implements GroupFold {
  readonly heapBytes = 0;
  readonly #count: number;
  readonly #ranks: KeyEncoder | undefined;
  readonly #scores: GroupStates;
  readonly #place: number;
  readonly #scratch: Scratch;

  constructor(entries: Entries, order: Order<Ref>, count: number) {
    const { arena } = entries;
    this.#count = count;
    this.#ranks = order.length > 0 ? new KeyEncoder(arena, order) : undefined;
    this.#scores = new GroupStates(entries);
    this.#place = this.#scores.claim(...new Array(count).fill(0));
    this.#scratch = new Scratch(arena);
  }

  add(batch: Batch, { numbers }: Lookup, size: number): Batch | undefined {
    this.#scratch.reset();
    this.#scores.reserve(size);
    const ranks = this.#ranks?.bytes(batch);
    const rows = this.#scratch.i32(batch.length);
    const spans = [ranks?.start.byteOffset ?? 0, ranks?.end.byteOffset ?? 0] as const;
    const { listContenders } = this.#scratch.arena.kernels;
    const passed = listContenders(
      ...this.#scores.at(this.#place, numbers),
      ...spans,
      batch.length,
      this.#count,
      rows.byteOffset,
    );
    return passed > 0 ? gatherBatch(this.#scratch, batch, rows, passed) : undefined;
  }

  drain(): Batch[] {
    return [];
  }

  alone(batch: Batch): Batch {
    return batch;
  }
}
