import { type Arena, ColumnBuilder, columnValues, type Scratch } from '@millrace/columns';
import {
  type Aggregator,
  type Batch,
  type Column,
  functionFailed,
  MillraceError,
  type PlannedFunction,
  type Ref,
  type UserFunction,
} from '@millrace/core';
import { KeptCopies } from '../../rows/kept-copies.ts';
import { RecordReader } from '../../rows/record-reader.ts';
import type { Accumulator, AggregatorName } from './accumulator.ts';

/** A guess: what a user's state holds cannot be measured. */
const STATE_BYTES = 256;
const UNSTARTED = Symbol('unstarted');

/** A user's own aggregator. Its states are the user's objects, so they stay on the JavaScript heap. */
export class Custom implements Accumulator {
  readonly stateWidth = 1;
  readonly #arena: Arena;
  readonly #name: AggregatorName;
  readonly #reader: RecordReader;
  readonly #fns: Record<'init' | 'add' | 'merge' | 'finish', UserFunction>;
  readonly #states: unknown[] = [];

  constructor(
    arena: Arena,
    name: AggregatorName,
    aggregator: Aggregator<Ref, PlannedFunction> & { kind: 'custom' },
    fn: (id: number) => UserFunction,
  ) {
    const { init, add, merge, finish } = aggregator;
    this.#arena = arena;
    this.#name = name;
    this.#reader = RecordReader.for(arena, add, new KeptCopies(arena, name.operator, add));
    this.#fns = {
      init: fn(init.id),
      add: fn(add.id),
      merge: fn(merge.id),
      finish: finish ? fn(finish.id) : (state) => state,
    };
  }

  get heapBytes(): number {
    return this.#states.length * STATE_BYTES;
  }

  resize(size: number): void {
    while (this.#states.length < size) this.#states.push(UNSTARTED);
    this.#states.length = size;
  }

  add(_input: Column, groups: Int32Array, batch: Batch): void {
    const recordAt = this.#reader.open(batch);
    const { add } = this.#fns;
    this.#guarded(() => {
      for (let row = 0; row < batch.length; row++) {
        const state = this.#stateOf(groups[row]);
        this.#states[groups[row]] = this.#returned('add', state, add(state, recordAt(row)));
      }
    });
  }

  merge([column]: readonly Column[], groups: Int32Array, length: number): void {
    const partials = columnValues(this.#arena, column, length);
    const { merge } = this.#fns;
    this.#guarded(() => {
      for (let row = 0; row < length; row++) {
        const state = this.#states[groups[row]];
        this.#states[groups[row]] =
          state === UNSTARTED ? partials[row] : this.#returned('merge', state, merge(state, partials[row]));
      }
    });
  }

  states(scratch: Scratch, from: number, to: number): Column[] {
    return [this.#column(scratch, from, to, (state) => state)];
  }

  results(scratch: Scratch, from: number, to: number): Column {
    return this.#column(scratch, from, to, this.#fns.finish);
  }

  #column(scratch: Scratch, from: number, to: number, finish: UserFunction): Column {
    const builder = new ColumnBuilder(this.#name.operator, this.#name.field);
    this.#guarded(() => {
      for (let group = from; group < to; group++) builder.push(finish(this.#stateOf(group)));
    });
    return builder.finish(scratch);
  }

  /** Catches a function that changes its state and forgets to return it, which would otherwise give null. */
  #returned(call: 'add' | 'merge', before: unknown, after: unknown): unknown {
    if (after !== undefined || before === undefined || before === null) return after;
    const { operator, field } = this.#name;
    const message = `The aggregator of '${field}' in ${operator} returned nothing from ${call}. Return the state.`;
    throw new MillraceError('BAD_VALUE', message, { operator });
  }

  #stateOf(group: number): unknown {
    const { init } = this.#fns;
    return this.#states[group] === UNSTARTED ? init() : this.#states[group];
  }

  #guarded(work: () => void): void {
    try {
      work();
    } catch (error) {
      throw functionFailed(this.#name.operator, error);
    }
  }
}
