import { columnValues, numbersOf, type Scratch } from '@millrace/columns';
import { type Batch, type Column, TYPES } from '@millrace/core';
import type { GroupStates } from '../group-states.ts';
import type { Update } from '../updates.ts';
import type { Accumulator } from './accumulator.ts';

export class Count implements Accumulator {
  readonly stateWidth = 1;
  readonly heapBytes = 0;
  readonly #states: GroupStates;
  readonly #count: number;
  readonly #addsCounts: { readonly ifNull: number } | undefined;

  constructor(states: GroupStates, addsCounts?: { readonly ifNull: number }) {
    this.#addsCounts = addsCounts;
    this.#states = states;
    this.#count = states.claim(0);
  }

  update(input: Column): Update | undefined {
    return this.#addsCounts ? undefined : { kind: 'count', place: this.#count, input };
  }

  add(input: Column, groups: Int32Array, { length }: Batch): void {
    const { arena } = this.#states;
    if (input.kind === 'f64' && !input.nulls) {
      arena.kernels.accumulatePlus(...this.#states.at(this.#count, groups), input.values.byteOffset, length);
      return;
    }
    const values = input.kind === 'f64' ? input.values : (columnValues(arena, input, length) as ArrayLike<number>);
    const counts = arena.f64(length);
    const ifNull = this.#addsCounts?.ifNull ?? 0;
    for (let row = 0; row < length; row++) counts[row] = input.nulls?.[row] ? ifNull : (values[row] ?? ifNull);
    arena.kernels.accumulatePlus(...this.#states.at(this.#count, groups), counts.byteOffset, length);
    arena.free(counts.byteOffset);
  }

  merge([partial]: readonly Column[], groups: Int32Array, length: number): void {
    const { byteOffset } = numbersOf(partial);
    this.#states.arena.kernels.accumulatePlus(...this.#states.at(this.#count, groups), byteOffset, length);
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    return [this.results(scratch, from, to)];
  }

  results(scratch: Scratch, from: number, to: number): Column {
    return { ...this.#states.column(scratch, this.#count, from, to), type: TYPES.int64 };
  }
}
