import type { Arena, Scratch } from '@millrace/codec';
import type { Batch, Column } from '@millrace/core';
import { type Accumulator, type AggregatorName, GroupNumbers, numberColumn } from './accumulator.ts';
import { checkedNumbers } from './numbers.ts';

// A group's numbers. Summing squared distances from a running mean does not cancel, as summing squares would.
const COUNT = 0;
const MEAN = 1;
const SQUARES = 2;
const WIDTH = 3;

/** Chan's formula for joining two samples, which for a sample of one is Welford's update. */
function absorb(state: Float64Array, at: number, count: number, mean: number, squares: number): void {
  const before = state[at + COUNT];
  const distance = mean - state[at + MEAN];
  const step = distance * (count / (before + count));
  state[at + COUNT] += count;
  state[at + MEAN] += step;
  state[at + SQUARES] += squares + before * distance * step;
}

/** The standard deviation of a sample, which is null for fewer than two values. */
export class Stddev implements Accumulator {
  readonly stateWidth = WIDTH;
  readonly heapBytes = 0;
  readonly #arena: Arena;
  readonly #name: AggregatorName;
  readonly #state: GroupNumbers;

  constructor(arena: Arena, name: AggregatorName) {
    this.#arena = arena;
    this.#name = name;
    this.#state = new GroupNumbers(arena, WIDTH);
  }

  resize(size: number): void {
    this.#state.resize(size);
  }

  add(input: Column, groups: Int32Array, { length }: Batch): void {
    const state = this.#state.values;
    const { nulls } = input;
    const values = input.kind === 'f64' ? input.values : checkedNumbers(this.#arena, input, length, this.#name);
    for (let row = 0; row < length; row++)
      if (!nulls?.[row]) absorb(state, groups[row] * WIDTH, 1, Number(values[row]), 0);
  }

  merge(states: readonly Column[], groups: Int32Array, length: number): void {
    const [counts, means, squares] = states.map((column) => column.values as Float64Array);
    for (let row = 0; row < length; row++) {
      if (counts[row] > 0) absorb(this.#state.values, groups[row] * WIDTH, counts[row], means[row], squares[row]);
    }
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    return [COUNT, MEAN, SQUARES].map((place) => this.#state.column(scratch, place, from, to));
  }

  results(scratch: Scratch, from: number, to: number): Column {
    const state = this.#state.values;
    return numberColumn(scratch, from, to, (group) => {
      const count = state[group * WIDTH + COUNT];
      return count < 2 ? null : Math.sqrt(state[group * WIDTH + SQUARES] / (count - 1));
    });
  }
}
