import type { Arena, Scratch } from '@millrace/codec';
import type { Batch, Column } from '@millrace/core';
import { type Accumulator, GroupNumbers } from './accumulator.ts';

export class Count implements Accumulator {
  readonly stateWidth = 1;
  readonly heapBytes = 0;
  readonly #kernels: Arena['kernels'];
  readonly #counts: GroupNumbers;

  constructor(arena: Arena) {
    this.#kernels = arena.kernels;
    this.#counts = new GroupNumbers(arena, 1);
  }

  resize(size: number): void {
    this.#counts.resize(size);
  }

  add({ nulls }: Column, groups: Int32Array, { length }: Batch): void {
    this.#kernels.accumulateCount(
      this.#counts.fetch(groups, length),
      groups.byteOffset,
      nulls?.byteOffset ?? 0,
      length,
    );
  }

  merge([partial]: readonly Column[], groups: Int32Array, length: number): void {
    const { byteOffset } = partial.values as Float64Array;
    this.#kernels.accumulatePlus(this.#counts.fetch(groups, length), groups.byteOffset, byteOffset, length);
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    return [this.results(scratch, from, to)];
  }

  results(scratch: Scratch, from: number, to: number): Column {
    return this.#counts.column(scratch, 0, from, to);
  }
}
