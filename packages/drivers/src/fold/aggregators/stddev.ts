import { type Arena, numbersOf, type Scratch, withScratch } from '@millrace/columns';
import type { Batch, Column, FlatColumn } from '@millrace/core';
import type { GroupStates } from '../group-states.ts';
import type { Update } from '../updates.ts';
import { type Accumulator, type AggregatorName, numberColumn } from './accumulator.ts';
import { asFloats } from './numbers.ts';

// A group's numbers. Summing squared distances from a running mean does not cancel, as summing squares would.
const COUNT = 0;
const MEAN = 1;
const SQUARES = 2;
const WIDTH = 3;

/** The standard deviation of a sample, which is null for fewer than two values. */
export class Stddev implements Accumulator {
  readonly stateWidth = WIDTH;
  readonly heapBytes = 0;
  readonly #arena: Arena;
  readonly #name: AggregatorName;
  readonly #states: GroupStates;
  readonly #place: number;

  constructor(states: GroupStates, name: AggregatorName) {
    this.#arena = states.arena;
    this.#name = name;
    this.#states = states;
    this.#place = states.claim(0, 0, 0);
  }

  update(input: Column): Update | undefined {
    return input.kind === 'f64' ? { kind: 'spread', place: this.#place, input } : undefined;
  }

  add(input: FlatColumn, groups: Int32Array, { length }: Batch): void {
    withScratch(this.#arena, (scratch) => {
      const update = {
        kind: 'spread',
        place: this.#place,
        input: asFloats(scratch, input, length, this.#name),
      } as const;
      this.#states.apply(this.#states.list([update]), groups, length);
    });
  }

  merge(states: readonly Column[], groups: Int32Array, length: number): void {
    const [counts, means, squares] = states.map((column) => numbersOf(column).byteOffset);
    this.#arena.kernels.mergeSpreads(...this.#states.at(this.#place, groups), counts, means, squares, length);
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    return [COUNT, MEAN, SQUARES].map((place) => this.#states.column(scratch, this.#place + place, from, to));
  }

  results(scratch: Scratch, from: number, to: number): Column {
    return numberColumn(scratch, from, to, (group) => {
      const count = this.#states.get(group, this.#place + COUNT);
      if (count < 2) return null;
      // With an infinite value, the squares are infinite or NaN depending on the order of the values. Make that
      // consistent.
      if (!Number.isFinite(this.#states.get(group, this.#place + MEAN))) return Number.NaN;
      return Math.sqrt(this.#states.get(group, this.#place + SQUARES) / (count - 1));
    });
  }
}
