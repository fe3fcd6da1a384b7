import type { Grouped, LogicalNode, LogicalOperator, Site } from '@millrace/core';
import { type Aggregated, type Aggregator, type Aggregators, count } from './aggregators.ts';
import { checkCount, checkFunction } from './arguments.ts';
import { siteOf } from './call-site.ts';
import type { DataSet, Many } from './data-set.ts';
import { aggregateOperator, node, reduceOperator } from './operators.ts';
import type { Extended, Flat, Order, Row, Selector } from './row-types.ts';
import { type PartitionerOption, toOrder } from './selectors.ts';
import { pivotNode } from './verbs/pivot.ts';
import { windowNode } from './verbs/window.ts';
import type { Windowed, WindowFunctions } from './verbs/window-functions.ts';

/** How `groupBy` combines records, and where it sends them. */
export interface GroupOptions<K> {
  /** How records are combined before the shuffle. The default, `'auto'`, leaves it to the optimizer. */
  readonly combine?: 'auto' | 'hash' | 'sort' | 'none';
  readonly partitioner?: PartitionerOption<K>;
}

/**
 * Records of type `T`, grouped by a key whose value is a `K` and whose fields in an aggregate are `KeyRow`.
 * The order of the groups is unspecified.
 */
export class Grouping<T = Row, K = unknown, KeyRow = Row> {
  readonly #input: LogicalNode;
  readonly #grouped: Grouped;
  readonly #toSet: <U>(plan: LogicalNode) => DataSet<U>;

  constructor(input: LogicalNode, grouped: Grouped, toSet: <U>(plan: LogicalNode) => DataSet<U>) {
    this.#input = input;
    this.#grouped = grouped;
    this.#toSet = toSet;
  }

  #then<U>(site: Site, operator: LogicalOperator): DataSet<U> {
    return this.#toSet(node(site, operator, this.#input));
  }

  #calling<U>(site: Site, kind: 'mapGroup' | 'reduceGroup' | 'combineGroup', fn: unknown): DataSet<U> {
    return this.#then(site, { kind, grouped: this.#grouped, fn: checkFunction(site, fn) });
  }

  /** Puts each group in this order, in place of input order. A second call breaks the first one's ties. */
  sortGroup(order: Order<T>): Grouping<T, K, KeyRow>;
  sortGroup(order: unknown, ...more: unknown[]): Grouping<T, K, KeyRow> {
    const parts = [...this.#grouped.order, ...toOrder(siteOf('sortGroup'), order, more)];
    return new Grouping(this.#input, { ...this.#grouped, order: parts }, this.#toSet);
  }

  /** For each key, its fields and then the named results. A key whose parts have no names is in `key`. */
  aggregate<A extends Aggregators<T>>(aggregators: A): DataSet<Flat<KeyRow & Aggregated<A>>> {
    const site = siteOf('aggregate');
    return this.#then(site, aggregateOperator(site, this.#grouped, aggregators));
  }

  /** For each key, its fields and `count`. */
  count(): DataSet<Flat<KeyRow & { count: number }>> {
    const site = siteOf('count');
    return this.#then(site, aggregateOperator(site, this.#grouped, { count: count() }));
  }

  /** Folds each group into one record. `fn` must be associative and commutative, and may change and return `a`. */
  reduce(fn: (a: T, b: T) => T): DataSet<T>;
  reduce(fn: unknown, ...more: unknown[]): DataSet<T> {
    const site = siteOf('reduce');
    return this.#then(site, reduceOperator(site, this.#grouped, fn, more));
  }

  /** Each group's least record. On a tie the earlier wins, and a null only if all are null. */
  minBy(order: Order<T>): DataSet<T>;
  minBy(order: unknown, ...more: unknown[]): DataSet<T> {
    const site = siteOf('minBy');
    return this.#then(site, { kind: 'best', grouped: this.#grouped, order: toOrder(site, order, more) });
  }

  /** Each group's greatest record. On a tie the earlier wins, and a null only if all are null. */
  maxBy(order: Order<T>): DataSet<T>;
  maxBy(order: unknown, ...more: unknown[]): DataSet<T> {
    const site = siteOf('maxBy');
    const reversed = toOrder(site, order, more).map(({ by, descending }) => ({ by, descending: !descending }));
    return this.#then(site, { kind: 'best', grouped: this.#grouped, order: reversed });
  }

  /** The first `count` records of each group. */
  first(count = 1): DataSet<T> {
    const site = siteOf('first');
    return this.#then(site, { kind: 'first', grouped: this.#grouped, count: checkCount(site, count, 'the count', 0) });
  }

  /** One result for each group. `records` need not fit in memory, and can be iterated once, during the call. */
  mapGroup<U>(fn: (records: Iterable<T>, key: K) => U): DataSet<U> {
    return this.#calling(siteOf('mapGroup'), 'mapGroup', fn);
  }

  /** Any number of results for each group. `fn` may be a generator. */
  reduceGroup<U>(fn: (records: Iterable<T>, key: K) => Many<U>): DataSet<U> {
    return this.#calling(siteOf('reduceGroup'), 'reduceGroup', fn);
  }

  /**
   * Like `reduceGroup` with no shuffle, so `fn` may get a group in several parts. Use it to shrink data before a
   * shuffle.
   */
  combineGroup<U>(fn: (records: Iterable<T>, key: K) => Many<U>): DataSet<U> {
    return this.#calling(siteOf('combineGroup'), 'combineGroup', fn);
  }

  /** Every record with more fields, which are computed along its group in `sortGroup` order. */
  window<W extends WindowFunctions<T>>(functions: W): DataSet<Extended<T, Windowed<W>>> {
    return this.#toSet(windowNode(siteOf('window'), this.#input, this.#grouped, functions));
  }

  /** For each key, its fields and then a column for each of `values`, which holds the aggregate of that value's rows. */
  pivot<Result, const Value extends string | number>(
    field: Selector<T>,
    aggregator: Aggregator<T, Result>,
    options: { readonly values: readonly Value[] },
  ): DataSet<Flat<KeyRow & Record<`${Value}`, Result>>>;
  /** For each key, its fields and then a column for each value that `field` has anywhere in the set, in order. */
  pivot(
    field: Selector<T>,
    aggregator: Aggregator<T, unknown>,
    options?: { readonly values?: readonly unknown[] },
  ): DataSet<KeyRow & Row>;
  pivot(field: unknown, aggregator: unknown, options?: unknown): unknown {
    const plan = pivotNode(siteOf('pivot'), this.#input, this.#grouped, field, aggregator, options);
    return this.#toSet(plan);
  }
}
