import { type Arena, columnOf, columnValues, nullColumn, type Scratch } from '@millrace/codec';
import type { Batch, Column } from '@millrace/core';
import type { GroupStates } from '../group-states.ts';
import { type Accumulator, type AggregatorName, numberColumn } from './accumulator.ts';
import { checkedNumbers } from './numbers.ts';

// A group's numbers: the rounded sum, all that rounding has lost from it, and how many values there were.
const SUM = 0;
const LOST = 1;
const COUNT = 2;
const WIDTH = 3;

/** `sum` and `mean`. Bigints are added exactly, on the side, and make the sum a bigint unless it has a fraction. */
export class Sum implements Accumulator {
  readonly stateWidth = WIDTH + 1;
  readonly #arena: Arena;
  readonly #name: AggregatorName;
  readonly #isMean: boolean;
  readonly #states: GroupStates;
  readonly #place: number;
  readonly #bigints = new Map<number, bigint>();

  constructor(states: GroupStates, name: AggregatorName, kind: 'sum' | 'mean') {
    this.#arena = states.arena;
    this.#name = name;
    this.#isMean = kind === 'mean';
    this.#states = states;
    this.#place = states.claim(0, 0, 0);
  }

  get heapBytes(): number {
    return this.#bigints.size * 96;
  }

  resize(size: number): void {
    if (size === 0) this.#bigints.clear();
  }

  add(input: Column, groups: Int32Array, { length }: Batch): void {
    if (input.kind === 'f64') {
      this.#addNumbers(input.values, input.nulls, groups, length);
      return;
    }
    const values = checkedNumbers(this.#arena, input, length, this.#name);
    const numbers = this.#arena.f64(length);
    for (let row = 0; row < length; row++) {
      const value = values[row];
      numbers[row] = typeof value === 'number' ? value : 0;
      if (typeof value === 'bigint') this.#addBigint(groups[row], value);
    }
    this.#addNumbers(numbers, input.nulls, groups, length);
    this.#arena.free(numbers.byteOffset);
  }

  merge(states: readonly Column[], groups: Int32Array, length: number): void {
    const [sums, lost, counts] = states.map((column) => column.values as Float64Array);
    this.#addNumbers(sums, undefined, groups, length);
    for (let row = 0; row < length; row++) {
      this.#states.add(groups[row], this.#place + LOST, lost[row]);
      // Each partial sum has just been counted as one value.
      this.#states.add(groups[row], this.#place + COUNT, counts[row] - 1);
    }
    if (states[WIDTH].kind !== 'encoded') return;
    const bigints = columnValues(this.#arena, states[WIDTH], length);
    for (let row = 0; row < length; row++)
      if (bigints[row] !== null) this.#addBigint(groups[row], bigints[row] as bigint);
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    const numbers = [SUM, LOST, COUNT].map((place) => this.#states.column(scratch, this.#place + place, from, to));
    if (this.#bigints.size === 0) return [...numbers, nullColumn(scratch, to - from)];
    const bigints = Array.from({ length: to - from }, (_, i) => this.#bigints.get(from + i));
    return [...numbers, columnOf(scratch, bigints, this.#name.operator)];
  }

  results(scratch: Scratch, from: number, to: number): Column {
    if (this.#bigints.size === 0)
      return numberColumn(scratch, from, to, (group) => this.#result(group) as number | null);
    const results = Array.from({ length: to - from }, (_, i) => this.#result(from + i, this.#bigints.get(from + i)));
    return columnOf(scratch, results, this.#name.operator);
  }

  #addNumbers(values: Float64Array, nulls: Uint8Array | undefined, groups: Int32Array, length: number): void {
    this.#arena.kernels.accumulateSum(
      ...this.#states.at(this.#place, groups),
      values.byteOffset,
      nulls?.byteOffset ?? 0,
      length,
    );
  }

  #addBigint(group: number, value: bigint): void {
    this.#bigints.set(group, (this.#bigints.get(group) ?? 0n) + value);
  }

  #result(group: number, bigint?: bigint): number | bigint | null {
    const rounded = this.#states.get(group, this.#place + SUM);
    const count = this.#states.get(group, this.#place + COUNT);
    if (count === 0) return null;
    // Once the sum is infinite, what was lost from it is NaN.
    let sum = Number.isFinite(rounded) ? rounded + this.#states.get(group, this.#place + LOST) : rounded;
    if (bigint !== undefined && !this.#isMean && Number.isInteger(sum)) return bigint + BigInt(sum);
    if (bigint !== undefined) sum += Number(bigint);
    return this.#isMean ? sum / count : sum;
  }
}
