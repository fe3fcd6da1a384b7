import { sliceBatch } from '@millrace/columns';
import { BATCH_ROWS, type Batch, type Column, type Expression } from '@millrace/core';
import { CompiledFunction, repeatsEntries, type Use } from '@millrace/expressions';
import type { Context } from '../context.ts';
import { narrowed } from '../rows/narrowed.ts';
import type { Step } from './step.ts';

/**
 * The longest back-off, in batches. Each failure to run on columns doubles the number that are called without a try.
 */
const LONGEST_REST = 32;

function slices(all: Batch): Batch[] {
  const batches: Batch[] = [];
  for (let from = 0; from < all.length; from += BATCH_ROWS) {
    batches.push(sliceBatch(all, from, Math.min(from + BATCH_ROWS, all.length)));
  }
  return batches;
}

/** Runs a step's expression on columns. Where it gives nothing, the function has to be called for that batch. */
export class CompiledStep {
  readonly #step: Step;
  readonly #use: Use;
  readonly #function: CompiledFunction;
  #rest = 0;
  #nextRest = 0;

  static of(step: Step, use: Use, context: Context): CompiledStep | undefined {
    const { compiled } = step.fn;
    const expression = 'whyNot' in compiled ? compiled.perEntry : 'expression' in compiled && compiled.expression;
    return expression ? new CompiledStep(step, expression, use, context) : undefined;
  }

  private constructor(step: Step, expression: Expression, use: Use, { arena, fn, captured }: Context) {
    this.#step = step;
    this.#use = use;
    this.#function = new CompiledFunction(expression, step.kind, arena, {
      self: fn(step.fn.id),
      broadcasts: step.sets,
      captured,
    });
  }

  /** The step's output, which is lent until the next call. */
  batches(batch: Batch): Batch[] | undefined {
    const all = this.#attempt(batch, (seen) => this.#function.output(batch, this.#use, seen));
    if (all) this.#step.count(all.length);
    return all && slices(all);
  }

  /** A selector's result for each row. */
  column(batch: Batch): Column | undefined {
    return this.#attempt(batch, (seen) => this.#function.column(seen));
  }

  #attempt<Result>(batch: Batch, work: (seen: Batch) => Result | undefined): Result | undefined {
    const { compiled, reads } = this.#step.fn;
    const seen = narrowed(batch, reads[0]);
    if ('whyNot' in compiled) {
      const [column] = seen.shape.kind === 'object' ? seen.columns : [];
      if (column?.kind !== 'dictionary' || !repeatsEntries(column, batch.length)) return undefined;
    }
    if (this.#rest > 0) {
      this.#rest--;
      return undefined;
    }
    const result = work(seen);
    if (result) this.#step.countWork({ rowsOnColumns: batch.length, operationsCalled: this.#function.calls });
    else this.#rest = this.#nextRest;
    this.#nextRest = result ? 0 : Math.min(this.#nextRest * 2 + 1, LONGEST_REST);
    return result;
  }
}
