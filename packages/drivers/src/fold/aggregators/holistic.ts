import { type Arena, ColumnBuilder, columnValues, gatherBatch, Scratch } from '@millrace/codec';
import { ascending, type Batch, type Column, compareValues, type Ref, VALUE_SHAPE, type Value } from '@millrace/core';
import type { Space } from '../../context.ts';
import { BatchSorter } from '../../rows/batch-sorter.ts';
import type { GroupStates } from '../group-states.ts';
import type { Accumulator, AggregatorName } from './accumulator.ts';
import { checkedNumbers } from './numbers.ts';

/** A result that needs all of a group's values. */
export interface Summary {
  /** The values come in ascending order, and not in input order. */
  readonly sorted: boolean;
  readonly numeric: boolean;
  /** Must call `next` exactly `count` times. */
  of(count: number, next: () => Value): Value;
}

/** Interpolates between the two values on either side of the place that `q` gives. */
export function quantile(q: number): Summary {
  const of = (count: number, next: () => Value) => {
    const place = q * (count - 1);
    let below = 0;
    let above = 0;
    for (let i = 0; i < count; i++) {
      const value = next();
      if (i === Math.floor(place)) below = Number(value);
      if (i === Math.ceil(place)) above = Number(value);
    }
    if (count === 0) return null;
    const fraction = place - Math.floor(place);
    if (below === above) return below;
    return Number.isFinite(above - below)
      ? below + (above - below) * fraction
      : below * (1 - fraction) + above * fraction;
  };
  return { sorted: true, numeric: true, of };
}

export const countDistinct: Summary = {
  sorted: true,
  numeric: false,
  of(count, next) {
    let distinct = 0;
    for (let i = 0, previous: Value = null; i < count; i++) {
      const value = next();
      if (value !== previous && compareValues(value, previous) !== 0) distinct++;
      previous = value;
    }
    return distinct;
  },
};

export const list: Summary = {
  sorted: false,
  numeric: false,
  of: (count, next) => (count === 0 ? null : Array.from({ length: count }, next)),
};

const GROUP: Ref = { kind: 'slot', slot: 0 };
/** A batch of results ends once its groups have this many values, so that long lists do not add up. */
const VALUES_IN_RANGE = 2 ** 15;

/**
 * Keeps every value, in a sorter, under its group's number. So one hot key spills like any other data, and at the end
 * each group's values stream past in order. It has no state that a combiner could pass on.
 */
export class Holistic implements Accumulator {
  readonly stateWidth = 0;
  readonly heapBytes = 0;
  readonly #space: Space;
  readonly #name: AggregatorName;
  readonly #summary: Summary;
  readonly #states: GroupStates;
  readonly #count: number;
  readonly #scratch: Scratch;
  #sorter: BatchSorter | undefined;
  #next: (() => Value) | undefined;

  constructor(space: Space, states: GroupStates, name: AggregatorName, summary: Summary) {
    this.#space = space;
    this.#name = name;
    this.#summary = summary;
    this.#states = states;
    this.#count = states.claim(0);
    this.#scratch = new Scratch(space.arena);
  }

  add(input: Column, groups: Int32Array, { length }: Batch): void {
    if (this.#summary.numeric && input.kind !== 'f64') checkedNumbers(this.#space.arena, input, length, this.#name);
    const scratch = this.#scratch;
    scratch.reset();
    const numbers = scratch.f64(length);
    const present = scratch.i32(length);
    let count = 0;
    for (let row = 0; row < length; row++) {
      numbers[row] = groups[row];
      if (input.nulls?.[row]) continue;
      this.#states.add(groups[row], this.#count, 1);
      present[count++] = row;
    }
    if (count === 0) return;
    const columns = [{ ...input, text: undefined }];
    const values: Batch = { length, shape: VALUE_SHAPE, columns, slots: [{ kind: 'f64', values: numbers }] };
    this.#sorter ??= new BatchSorter(
      this.#space,
      ascending(this.#summary.sorted ? [GROUP, { kind: 'record' }] : [GROUP]),
    );
    this.#sorter.add(count === length ? values : gatherBatch(scratch, values, present, count));
  }

  merge(): never {
    throw new Error(`${this.#name.call} cannot be combined.`);
  }

  states(): never {
    return this.merge();
  }

  endOfRange(from: number, to: number): number {
    let end = from;
    for (let values = 0; end < to && values < VALUES_IN_RANGE; end++) values += this.#states.get(end, this.#count);
    return end;
  }

  results(scratch: Scratch, from: number, to: number): Column {
    this.#next ??= valuesOf(this.#space.arena, this.#sorter?.sorted() ?? []);
    const builder = new ColumnBuilder(this.#name.operator, this.#name.field);
    for (let group = from; group < to; group++)
      builder.push(this.#summary.of(this.#states.get(group, this.#count), this.#next));
    return builder.finish(scratch);
  }
}

/** Reads one batch ahead, so that the sorter has ended, and freed its memory, once the last value is taken. */
function valuesOf(arena: Arena, sorted: Iterable<Batch>): () => Value {
  const batches = sorted[Symbol.iterator]();
  let values: ArrayLike<Value | undefined> = [];
  let length = 0;
  let row = 0;
  const advance = () => {
    const batch: Batch | undefined = batches.next().value;
    if (batch) [values, length, row] = [columnValues(arena, batch.columns[0], batch.length), batch.length, 0];
  };
  advance();
  return () => {
    const value = values[row++] as Value;
    if (row === length) advance();
    return value;
  };
}
