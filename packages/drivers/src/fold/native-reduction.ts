import type { Arena, Lookup } from '@millrace/codec';
import { BATCH_ROWS, type Batch, type Column, type NativeReduce, sameShape } from '@millrace/core';
import { hasMissing } from '../rows/missing.ts';
import { GroupNumbers } from './aggregators/accumulator.ts';
import { FirstRows } from './first-rows.ts';
import { WinningRows } from './winning-rows.ts';

/** JavaScript's own arithmetic, each with the value that leaves a first operand as it is. */
const ARITHMETIC = {
  sum: { identity: -0, kernel: 'accumulatePlus' },
  min: { identity: Infinity, kernel: 'accumulateMathMin' },
  max: { identity: -Infinity, kernel: 'accumulateMathMax' },
  left: undefined,
  right: undefined,
} as const;

/** Without NaN and -0, comparing two numbers picks what `Math.min` or `Math.max` does. */
function isTotallyOrdered(values: Float64Array, length: number): boolean {
  for (let row = 0; row < length; row++) if (Number.isNaN(values[row]) || Object.is(values[row], -0)) return false;
  return true;
}

/** A `reduce` that the compiler has understood, run on columns without calling it. */
export class NativeReduction {
  readonly #arena: Arena;
  readonly #reduce: NativeReduce;
  readonly #numbers: GroupNumbers[];
  readonly #firsts: FirstRows;
  readonly #lasts: WinningRows;
  #size = 0;

  constructor(arena: Arena, reduce: NativeReduce) {
    this.#arena = arena;
    this.#reduce = reduce;
    this.#numbers = reduce.columns.map((how) => new GroupNumbers(arena, 1, ARITHMETIC[how]?.identity));
    this.#firsts = new FirstRows(arena, reduce.columns.filter((how) => how === 'left').length);
    this.#lasts = new WinningRows(arena, 'last');
  }

  /** Whether calling the function on this batch is sure to give the same. */
  takes({ shape, columns, length }: Batch): boolean {
    const fits = (column: Column, i: number) => {
      const how = this.#reduce.columns[i];
      if (!ARITHMETIC[how]) return !hasMissing(column, length);
      if (column.kind !== 'f64' || column.nulls) return false;
      return how === 'sum' || !this.#reduce.compares || isTotallyOrdered(column.values, length);
    };
    return sameShape(shape, this.#reduce.shape) && columns.every(fits);
  }

  add({ columns, length }: Batch, groups: Lookup, size: number): void {
    const kept = (side: string) => columns.filter((_, i) => this.#reduce.columns[i] === side);
    this.#firsts.add(kept('left'), groups);
    const slots = kept('right').map((column) => ({ ...column, text: undefined }));
    if (slots.length > 0)
      this.#lasts.offer({ length, shape: { kind: 'array', length: 0 }, columns: [], slots }, groups.numbers, size);
    columns.forEach((column, i) => {
      const arithmetic = ARITHMETIC[this.#reduce.columns[i]];
      if (!arithmetic) return;
      this.#numbers[i].resize(size);
      const states = this.#numbers[i].fetch(groups.numbers, length);
      this.#arena.kernels[arithmetic.kernel](
        states,
        groups.numbers.byteOffset,
        (column.values as Float64Array).byteOffset,
        length,
      );
    });
    this.#size = size;
  }

  /** Each group's record, in group order. */
  *batches(): Generator<Batch> {
    for (let from = 0; from < this.#size; from += BATCH_ROWS) {
      const to = Math.min(from + BATCH_ROWS, this.#size);
      const firsts = [...this.#firsts.slice(from, to)];
      const lasts = this.#reduce.columns.includes('right') ? [...this.#lasts.slice(from, to).slots] : [];
      const columns = this.#reduce.columns.map((how, i): Column => {
        if (ARITHMETIC[how]) return { kind: 'f64', values: this.#numbers[i].values.subarray(from, to) };
        return (how === 'left' ? firsts : lasts).shift() as Column;
      });
      yield { length: to - from, shape: this.#reduce.shape, columns, slots: [] };
    }
  }
}
