import type * as plan from '@millrace/core';
import { badArgument, badCall, checkEntries, checkFraction, checkFunction } from './arguments.ts';
import { siteOf } from './call-site.ts';
import type { Row, Selected, Selector } from './row-types.ts';
import { toSelector } from './selectors.ts';

/** An aggregator as a plan holds it. @unstable */
export type PlannedAggregator = plan.Aggregator<plan.Selector, plan.UserFunction>;

/** Folds records of type `T` into a `Result`. The built-in ones skip nulls, and give null when nothing is left. */
export interface Aggregator<T, Result> {
  readonly aggregator: PlannedAggregator;
  /** Never set: it only carries the types. */
  readonly types?: (record: T) => Result;
  /** Never set: it makes arithmetic on text a compile error. */
  readonly operand?: 'numbers';
}

type Operand<V> = V extends string ? 'text' : 'numbers';

/** An aggregator that computes with values of type `V`. It is an `Aggregator` unless those are text. */
export interface Arithmetic<T, Result, V> extends Omit<Aggregator<T, Result>, 'operand'> {
  readonly operand?: Operand<V> & (unknown extends V ? 'numbers' : unknown);
}

export type Aggregators<T> = { readonly [name: string]: Aggregator<T, unknown> };
export type Aggregated<A> = { -readonly [Name in keyof A]: A[Name] extends Aggregator<never, infer R> ? R : never };

/** A sum of bigints is a bigint. */
type Sum<V> = unknown extends V ? V : V extends bigint ? bigint : number;

function over(kind: Exclude<PlannedAggregator['kind'], 'quantile' | 'custom'>, site: plan.Site, selector: unknown) {
  return { aggregator: { kind, of: toSelector(site, selector) } };
}

/** The number of records, or with a selector, of values that are not null. */
export function count<T = Row>(selector?: Selector<T>): Aggregator<T, number> {
  return selector === undefined ? { aggregator: { kind: 'count' } } : over('count', siteOf('count'), selector);
}

/** The number of different values that are not null. */
export function countDistinct<T = Row>(selector: Selector<T>): Aggregator<T, number> {
  return over('countDistinct', siteOf('countDistinct'), selector);
}

/** The sum. It is exact for integers and decimals, and compensated for floats. Integers past 2^53 give a bigint. */
export function sum<T = Row, const S extends Selector<T> = Selector<T>>(
  selector: S,
): Arithmetic<T, Sum<NonNullable<Selected<T, S>>> | null, Selected<T, S>> {
  return over('sum', siteOf('sum'), selector);
}

/** The arithmetic mean. */
export function mean<T = Row, const S extends Selector<T> = Selector<T>>(
  selector: S,
): Arithmetic<T, number | null, Selected<T, S>> {
  return over('mean', siteOf('mean'), selector);
}

/** The standard deviation of a sample, which is null for fewer than two values. */
export function stddev<T = Row, const S extends Selector<T> = Selector<T>>(
  selector: S,
): Arithmetic<T, number | null, Selected<T, S>> {
  return over('stddev', siteOf('stddev'), selector);
}

/** The value that sorts first. */
export function min<T = Row, const S extends Selector<T> = Selector<T>>(
  selector: S,
): Aggregator<T, Selected<T, S> | null> {
  return over('min', siteOf('min'), selector);
}

/** The value that sorts last. */
export function max<T = Row, const S extends Selector<T> = Selector<T>>(
  selector: S,
): Aggregator<T, Selected<T, S> | null> {
  return over('max', siteOf('max'), selector);
}

/** The first value in the group's order. */
export function first<T = Row, const S extends Selector<T> = Selector<T>>(
  selector: S,
): Aggregator<T, Selected<T, S> | null> {
  return over('first', siteOf('first'), selector);
}

/** The last value in the group's order. */
export function last<T = Row, const S extends Selector<T> = Selector<T>>(
  selector: S,
): Aggregator<T, Selected<T, S> | null> {
  return over('last', siteOf('last'), selector);
}

/** All the values, in the group's order. One list has to fit in memory. */
export function list<T = Row, const S extends Selector<T> = Selector<T>>(
  selector: S,
): Aggregator<T, NonNullable<Selected<T, S>>[] | null> {
  return over('list', siteOf('list'), selector);
}

/** The middle value, or the mean of the middle two. */
export function median<T = Row>(selector: Selector<T>): Aggregator<T, number | null> {
  return { aggregator: { kind: 'quantile', of: toSelector(siteOf('median'), selector), q: 0.5 } };
}

/** The exact quantile `q`, from 0 to 1, interpolated between the two nearest values. */
export function quantile<T = Row>(selector: Selector<T>, q: number): Aggregator<T, number | null> {
  const site = siteOf('quantile');
  return { aggregator: { kind: 'quantile', of: toSelector(site, selector), q: checkFraction(site, q, 'q') } };
}

/** The steps of one's own aggregator. They are called without `this`, and the state must be a storable value. */
export interface AggregatorSteps<T, State, Result> {
  init(this: void): State;
  add(this: void, state: State, record: T): State;
  /** Joins the states of two parts of a group. */
  merge(this: void, a: State, b: State): State;
  finish?(this: void, state: State): Result;
}

/** Makes an aggregator of one's own. `add` and `merge` may change and return their first argument. */
export function aggregator<T = Row, State = unknown, Result = State>(
  steps: AggregatorSteps<T, State, Result>,
): Aggregator<T, NoInfer<Result>> {
  const site = siteOf('aggregator');
  const step = (name: keyof typeof steps) => checkFunction(site, steps?.[name], name);
  const required = { init: step('init'), add: step('add'), merge: step('merge') };
  return { aggregator: { kind: 'custom', ...required, ...(steps.finish !== undefined && { finish: step('finish') }) } };
}

export function toAggregator(site: plan.Site, given: unknown, name?: string): PlannedAggregator {
  const planned = (given as Partial<Aggregator<never, unknown>> | null | undefined)?.aggregator;
  if (planned !== undefined) return planned;
  const wanted = `an aggregator such as count() or sum('price')${name === undefined ? '' : ` for '${name}'`}`;
  throw badArgument(site, wanted, given);
}

export function toAggregators(
  site: plan.Site,
  given: unknown,
): plan.NamedAggregators<plan.Selector, plan.UserFunction> {
  if ((given as { aggregator?: Partial<PlannedAggregator> } | null | undefined)?.aggregator?.kind !== undefined)
    throw badCall(site, "needs a name for each result, as in { total: sum('price') }.");
  return checkEntries(site, given, "{ total: sum('price') }").map(([name, value]) => ({
    name,
    aggregator: toAggregator(site, value, name),
  }));
}
