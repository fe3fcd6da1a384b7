import { type Arena, selectBatch } from '@millrace/columns';
import { type Batch, type Column, type Expression, hasUndefined, NULL } from '@millrace/core';
import { Evaluation, type Outside } from './evaluation.ts';
import { Evaluator } from './evaluator.ts';
import { itemsIn } from './items.ts';
import { lazyRecords, MUST_CALL, mustCall, type Operand, type Rows, scalar } from './operands/operand.ts';
import { asColumn, operandOfBatch, storedBatch, type Use } from './operands/stored.ts';

/** What is done with a function's results. A selector is a `map`. */
export type Role = 'filter' | 'map' | 'flatMap';

/**
 * A pure function's expression, run on batches. A result is valid until the next is requested. No result means that
 * JavaScript would throw or do what columns cannot, so the function has to be called for that batch.
 */
export class CompiledFunction {
  readonly #expression: Expression;
  readonly #role: Role;
  readonly #evaluation: Evaluation;

  constructor(expression: Expression, role: Role, arena: Arena, outside: Outside) {
    this.#expression = expression;
    this.#role = role;
    this.#evaluation = new Evaluation(expression, role === 'filter', arena, outside);
  }

  /** How often the last batch needed JavaScript to carry out one operation for one row. */
  get calls(): number {
    return this.#evaluation.calls;
  }

  /**
   * What a `filter`, `map` or `flatMap` makes of a batch, which may be no rows or more than a batch should have. The
   * function sees `seen`, which has the same rows and may have fewer columns.
   */
  output(batch: Batch, use: Use, seen = batch): Batch | undefined {
    const expression = this.#expression;
    return this.#attempt(
      seen.length,
      (rows) => operandOfBatch(rows, seen),
      (evaluator) => {
        const { rows } = evaluator;
        if (this.#role === 'filter') {
          const { picks, count } = evaluator.select(expression);
          return count === batch.length ? batch : selectBatch(rows.scratch, batch, picks, count);
        }
        if (this.#role !== 'flatMap') return storedBatch(rows, evaluator.value(expression), use);
        const { items, count } = itemsIn(evaluator, expression);
        return count === 0 ? { ...batch, length: 0 } : storedBatch({ ...rows, length: count }, items, use);
      },
    );
  }

  /** What a join's `with` makes of pairs of rows. A null stands for a side that is missing from all of them. */
  pairs(sides: readonly (Batch | null)[], length: number): Batch | undefined {
    const pair = (rows: Rows) =>
      lazyRecords({ kind: 'array', length: 2 }, (i) => (sides[i] ? operandOfBatch(rows, sides[i]) : scalar(null)));
    return this.#attempt(length, pair, (evaluator) =>
      storedBatch(evaluator.rows, evaluator.value(this.#expression), 'final'),
    );
  }

  /** A selector's result for each row, with null for `undefined`. */
  column(batch: Batch): Column | undefined {
    return this.#attempt(
      batch.length,
      (rows) => operandOfBatch(rows, batch),
      (evaluator) => {
        const { scratch, length } = evaluator.rows;
        const column = asColumn(evaluator.rows, evaluator.value(this.#expression), 'final') ?? mustCall();
        if (!column.nulls || !hasUndefined(column, length)) return column;
        const nulls = scratch.u8(length);
        for (let row = 0; row < length; row++) nulls[row] = column.nulls[row] === 0 ? 0 : NULL;
        return { ...column, nulls };
      },
    );
  }

  #attempt<Result>(
    length: number,
    record: (rows: Rows) => Operand,
    work: (evaluator: Evaluator) => Result,
  ): Result | undefined {
    this.#evaluation.startBatch();
    const evaluator = new Evaluator(this.#evaluation, length);
    try {
      return work(evaluator.withParameter(0, record(evaluator.rows)));
    } catch (signal) {
      if (signal !== MUST_CALL) throw signal;
      return undefined;
    }
  }
}
