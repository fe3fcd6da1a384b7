import { BatchBuilder, ColumnBuilder, gatherColumn, Scratch, selectBatch, sliceBatch } from '@millrace/columns';
import { functionOf } from '@millrace/compiler';
import {
  BATCH_ROWS,
  type Batch,
  type Column,
  functionFailed,
  hasMissing,
  type Member,
  VALUE_SHAPE,
} from '@millrace/core';
import type { Context } from '../context.ts';
import { narrowed } from '../rows/narrowed.ts';
import { asynchronous, iteratorOf } from '../rows/returned.ts';
import { CopiedValues } from './copied-values.ts';
import type { FusedLoop, LoopPlan, LoopState } from './fused-loop.ts';
import { LoopCode } from './loop-code.ts';
import type { Step } from './step.ts';

/** Nested values are made this many rows at a time, so that they are garbage before a collection has to move them. */
const NESTED_ROWS = 256;

const isNested = ({ type }: Column) => ['any', 'struct', 'list', 'map'].includes(type.kind);

/** What the steps can see of an input record: filters hand it on, as far as the first step that makes a new one. */
function membersSeen(steps: readonly Step[], keeps: LoopPlan['keeps']): Member[] | null {
  const maker = steps.findIndex(({ kind }) => kind !== 'filter');
  if (maker < 0 && keeps === 'record') return null;
  const reads = steps.slice(0, maker < 0 ? undefined : maker + 1).map(({ fn }) => fn.reads[0]);
  return reads.every(Boolean) ? (reads.flat() as Member[]) : null;
}

/** Runs neighbouring steps by calling their functions, a record at a time, in one generated loop. */
export class CalledSteps {
  readonly #steps: readonly Step[];
  readonly #keeps: LoopPlan['keeps'];
  readonly #members: Member[] | null;
  readonly #code: LoopCode;
  readonly #scratch: Scratch;
  readonly #state: LoopState;
  readonly #copied: CopiedValues;

  constructor(steps: readonly Step[], keeps: LoopPlan['keeps'], context: Context) {
    const { arena } = context;
    const last = steps[steps.length - 1];
    const { operator } = steps.findLast(({ kind }) => kind !== 'filter') ?? last;
    this.#steps = steps;
    this.#keeps = keeps;
    this.#members = membersSeen(steps, keeps);
    this.#code = LoopCode.for(
      { steps: steps.map(({ kind, sets }) => ({ kind, broadcasts: sets !== undefined })), keeps },
      steps.map(({ fn }) => (fn.derived ? functionOf(fn.derived, context.captured) : context.fn(fn.id))),
      last.kind === 'filter' ? null : last.fn.returns,
    );
    this.#scratch = new Scratch(arena);
    this.#copied = new CopiedValues(steps, keeps, this.#scratch);
    const state: LoopState = {
      row: 0,
      offset: 0,
      step: 0,
      sets: steps.map(({ sets }) => sets),
      lists: steps.map(() => undefined),
      positions: steps.map(() => 0),
      counts: steps.map(() => 0),
      picks: arena.i32(BATCH_ROWS),
      picked: 0,
      records: new BatchBuilder(arena, operator),
      cells: new ColumnBuilder(operator),
      copy: () => false,
      copied: undefined,
      specialize: () => {
        state.copied = state.records.shape;
        state.copy = this.#code.copier(state.copied);
      },
      iteratorOf: (step, result) => iteratorOf(steps[step].operator, result),
      refusePromise: (step) => {
        throw asynchronous(steps[step].operator);
      },
    };
    this.#state = state;
  }

  /**
   * The steps' output for one batch. It yields `undefined` now and then, so that a long run with no output can be
   * paused.
   */
  *batches(batch: Batch): Generator<Batch | undefined> {
    const advance = this.#open(batch);
    try {
      for (let done = false; !done; ) {
        done = advance();
        yield this.#keeps === 'row' ? this.#pickedRows(batch) : this.#builtRecords(batch);
      }
    } finally {
      this.#closeIterators();
    }
  }

  /** The result for each row of a batch. */
  column(batch: Batch): Column {
    this.#open(batch)();
    this.#scratch.reset();
    const { length } = batch;
    const cells = { length, shape: VALUE_SHAPE, columns: [this.#state.cells.finish(this.#scratch)], slots: [] };
    return this.#copied.restore(cells, batch).columns[0];
  }

  /** Returns a function that runs the loop over `batch` until it pauses or ends. */
  #open(batch: Batch): () => boolean {
    const state = this.#state;
    const { length } = batch;
    const seen = narrowed(batch, this.#members);
    const alike = !seen.columns.some((column) => hasMissing(column, length));
    const shaped = alike ? this.#code.loop(seen.shape) : undefined;
    const loop: FusedLoop = shaped ?? this.#code.loopOverRecords;
    const span = seen.columns.some(isNested) ? NESTED_ROWS : length;
    let columns: ArrayLike<unknown>[] | undefined;
    state.row = state.offset = state.picked = 0;
    this.#copied.startBatch();
    return () => {
      for (; state.offset < length; state.offset += span) {
        const end = Math.min(state.offset + span, length);
        columns ??= this.#copied.valuesOf(sliceBatch(seen, state.offset, end), shaped !== undefined);
        if (!this.#run(loop, columns, end - state.offset)) return false;
        columns = undefined;
        state.row = 0;
      }
      return true;
    };
  }

  #run(loop: FusedLoop, columns: readonly ArrayLike<unknown>[], length: number): boolean {
    const state = this.#state;
    const first = state.row;
    let done: boolean;
    try {
      done = loop(state, columns, length);
    } catch (error) {
      throw functionFailed(this.#steps[state.step].operator, error);
    }
    for (const [i, step] of this.#steps.entries()) {
      step.count(state.counts[i]);
      step.countWork({ rowsCalled: i === 0 ? state.row - first : state.counts[i - 1] });
    }
    return done;
  }

  /** As `for…of` does when it is left early, so that a generator's own `finally` runs. */
  #closeIterators(): void {
    for (const [step, list] of [...this.#state.lists.entries()].reverse()) {
      try {
        if (!Array.isArray(list)) list?.return?.();
      } catch (error) {
        throw functionFailed(this.#steps[step].operator, error);
      }
    }
  }

  #pickedRows(input: Batch): Batch | undefined {
    const { picks, picked } = this.#state;
    if (picked === 0) return undefined;
    this.#scratch.reset();
    return picked === input.length ? input : selectBatch(this.#scratch, input, picks, picked);
  }

  #builtRecords(input: Batch): Batch | undefined {
    const { records, picks } = this.#state;
    if (records.length === 0) return undefined;
    this.#scratch.reset();
    const batch = this.#copied.restore(records.finish(), input, picks);
    if (input.slots.length === 0 || this.#steps.some(({ kind }) => kind !== 'filter')) return batch;
    return { ...batch, slots: input.slots.map((slot) => gatherColumn(this.#scratch, slot, picks, batch.length)) };
  }
}
