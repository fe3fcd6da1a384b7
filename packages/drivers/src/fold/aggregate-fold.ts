import type { Entries, Lookup } from '@millrace/codec';
import { columnAt, columnOf, columnsAt, flatten, gatherColumn, recordsOf, Scratch } from '@millrace/columns';
import {
  BATCH_ROWS,
  type Batch,
  type Column,
  describeOperator,
  type FlatColumn,
  type Fold,
  keyValue,
  type NodeOf,
  type Ref,
  TYPES,
} from '@millrace/core';
import type { Context } from '../context.ts';
import { missingAsNull } from '../rows/missing.ts';
import type { Accumulator } from './aggregators/accumulator.ts';
import { createAccumulator } from './aggregators/create.ts';
import { FirstRows } from './first-rows.ts';
import type { GroupFold } from './group-fold.ts';
import type { Classes } from './group-keys.ts';
import { GroupStates } from './group-states.ts';
import type { Update } from './updates.ts';

/** The input of an aggregator that has no selector: a column without nulls, whose values nobody reads. */
const EVERY_ROW: FlatColumn = { kind: 'f64', type: TYPES.float64, values: new Float64Array(0) };

/** `aggregate`. Between a combiner and the final fold, a row is the key in slots and all the states in an array. */
export class AggregateFold implements GroupFold {
  readonly #node: NodeOf<'fold'>;
  readonly #fold: Fold & { kind: 'aggregate' };
  readonly #accumulators: readonly Accumulator[];
  readonly #numbers: GroupStates;
  readonly #keys: FirstRows;
  readonly #scratch: Scratch;
  /** What each aggregator reads, if anything. */
  readonly #selectors: readonly (Ref | undefined)[];
  /** The accumulators that no kernel handles in this batch, each with its input. */
  #left: [Accumulator, FlatColumn][] = [];

  constructor(entries: Entries, node: NodeOf<'fold'>, fold: Fold & { kind: 'aggregate' }, context: Context) {
    const { arena } = entries;
    this.#node = node;
    this.#fold = fold;
    this.#numbers = new GroupStates(entries);
    this.#accumulators = fold.aggregators.map((named) =>
      createAccumulator(named, this.#numbers, context, describeOperator(node.site)),
    );
    this.#keys = new FirstRows(arena, node.key.parts.length);
    this.#scratch = new Scratch(arena);
    this.#selectors = fold.aggregators.map(({ aggregator }) => ('of' in aggregator ? aggregator.of : undefined));
  }

  get heapBytes(): number {
    return this.#accumulators.reduce((bytes, accumulator) => bytes + accumulator.heapBytes, 0);
  }

  prepare(batch: Batch, size: number): number {
    this.#scratch.reset();
    if (this.#node.phase === 'final') return 0;
    this.#numbers.reserve(size + batch.length);
    return this.#listUpdates(batch);
  }

  add(batch: Batch, groups: Lookup, size: number): undefined {
    if (groups.newCount > 0) {
      this.#keys.add(columnsAt(this.#scratch, batch, this.#node.key.parts), groups);
      this.#resize(size);
    }
    this.#accumulate(batch, groups.numbers);
  }

  *drain(groups: number): Generator<Batch> {
    const { phase, key } = this.#node;
    // Over the whole set there is a result even when there were no rows.
    const size = key.parts.length === 0 && phase !== 'partial' ? 1 : groups;
    this.#resize(size);
    for (let from = 0, to = 0; from < size; from = to) {
      to = Math.min(from + BATCH_ROWS, size);
      for (const accumulator of this.#accumulators) to = accumulator.endOfRange?.(from, to) ?? to;
      this.#scratch.reset();
      const keys = key.parts.length === 0 ? [] : this.#keys.slice(from, to);
      yield phase === 'partial' ? this.#states(keys, from, to) : this.#results(keys, from, to);
    }
  }

  alone(batch: Batch): Batch {
    this.#scratch.reset();
    const groups = this.#scratch.i32(batch.length);
    for (let row = 0; row < batch.length; row++) groups[row] = row;
    return this.#statesOf(batch, groups, batch.length, columnsAt(this.#scratch, batch, this.#node.key.parts));
  }

  runs(batch: Batch, { numbers, firstRows, count }: Classes): Batch {
    const scratch = this.#scratch;
    scratch.reset();
    const keys = this.#node.key.parts.map((part) =>
      gatherColumn(scratch, columnAt(scratch, batch, part), firstRows, count),
    );
    return this.#statesOf(batch, numbers, count, keys);
  }

  /** Folds one batch into `size` new groups, in place of any earlier ones. */
  #statesOf(batch: Batch, groups: Int32Array, size: number, keys: readonly Column[]): Batch {
    this.#numbers.clear();
    this.#resize(0);
    this.#resize(size);
    this.#numbers.apply(this.#listUpdates(batch), groups, batch.length);
    this.#accumulate(batch, groups);
    return this.#states(keys, 0, size);
  }

  #resize(size: number): void {
    this.#numbers.reserve(size);
    for (const accumulator of this.#accumulators) accumulator.resize?.(size);
  }

  #listUpdates(batch: Batch): number {
    // A sum and a mean of one column need it flattened only once.
    const inputs = new Map<Column, FlatColumn>();
    const updates: Update[] = [];
    this.#left = [];
    this.#accumulators.forEach((accumulator, i) => {
      const selector = this.#selectors[i];
      const column = selector ? columnAt(this.#scratch, batch, selector) : EVERY_ROW;
      const input = inputs.get(column) ?? flatten(this.#scratch, column, batch.length);
      inputs.set(column, input);
      const update = accumulator.update?.(input);
      if (update) updates.push(update);
      else this.#left.push([accumulator, input]);
    });
    return this.#numbers.list(updates);
  }

  #accumulate(batch: Batch, groups: Int32Array): void {
    if (this.#node.phase === 'final') {
      const states = batch.columns;
      let from = 0;
      for (const accumulator of this.#accumulators) {
        accumulator.merge(states.slice(from, from + accumulator.stateWidth), groups, batch.length);
        from += accumulator.stateWidth;
      }
      return;
    }
    for (const [accumulator, input] of this.#left) accumulator.add?.(input, groups, batch);
  }

  #states(keys: readonly Column[], from: number, to: number): Batch {
    const columns = this.#accumulators.flatMap((accumulator) => accumulator.states(this.#scratch, from, to));
    return { length: to - from, shape: { kind: 'array', length: columns.length }, columns, slots: keys };
  }

  #results(parts: readonly Column[], from: number, to: number): Batch {
    const length = to - from;
    const { keyNames, aggregators } = this.#fold;
    let keys = parts.map((part) => missingAsNull(this.#scratch, part, length));
    if (keyNames === null && this.#node.key.form !== 'single') {
      const tuples = recordsOf(
        this.#scratch.arena,
        {
          length,
          shape: { kind: 'array', length: keys.length },
          columns: keys,
          slots: [],
        },
        'exact',
      );
      const values = tuples.map((tuple) => keyValue(this.#node.key, tuple as unknown[]));
      keys = [columnOf(this.#scratch, values, describeOperator(this.#node.site))];
    }
    const fields = [...(keyNames ?? ['key']), ...aggregators.map(({ name }) => name)];
    const results = this.#accumulators.map((accumulator) => accumulator.results(this.#scratch, from, to));
    return { length, shape: { kind: 'object', fields }, columns: [...keys, ...results], slots: [] };
  }
}
