import type { Arena, Scratch } from '@millrace/codec';
import type { Batch, Column } from '@millrace/core';
import { type Accumulator, GroupNumbers } from './accumulator.ts';

export class Count implements Accumulator {
  readonly stateWidth = 1;
  readonly heapBytes = 0;
  readonly #counts: GroupNumbers;

  constructor(arena: Arena) {
    this.#counts = new GroupNumbers(arena, 1);
  }

  resize(size: number): void {
    this.#counts.resize(size);
  }

  add({ nulls }: Column, groups: Int32Array, { length }: Batch): void {
    const counts = this.#counts.values;
    if (nulls) for (let row = 0; row < length; row++) counts[groups[row]] += nulls[row] === 0 ? 1 : 0;
    else for (let row = 0; row < length; row++) counts[groups[row]]++;
  }

  merge([partial]: readonly Column[], groups: Int32Array, length: number): void {
    const counts = this.#counts.values;
    const values = partial.values as Float64Array;
    for (let row = 0; row < length; row++) counts[groups[row]] += values[row];
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    return [this.results(scratch, from, to)];
  }

  results(scratch: Scratch, from: number, to: number): Column {
    return this.#counts.column(scratch, 0, from, to);
  }
}
