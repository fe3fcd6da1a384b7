import type * as plan from '@millrace/core';
import { type CustomPartitioner, isPlainObject, type UserFunction } from '@millrace/core';
import { badArgument, badCall, checkEntries } from './arguments.ts';
import { siteOf } from './call-site.ts';
import type { Descending, Row, Selector } from './row-types.ts';

/** Turns one part of an order round. Nulls stay last. */
export function desc<T = Row>(selector: (record: T) => unknown): Descending<(record: T) => unknown>;
export function desc<const S extends string | number>(selector: S): Descending<S>;
export function desc<T = Row>(selector: Selector<T>): Descending<Selector<T>>;
export function desc(selector: unknown): Descending<unknown> {
  toSelector(siteOf('desc'), selector);
  return new Reversed(selector);
}

/** A class, so that `desc('a')` is never taken for a key with one named part. */
class Reversed<S> implements Descending<S> {
  readonly descending: S;

  constructor(selector: S) {
    this.descending = selector;
  }
}

function isDescending(given: unknown): given is Descending<unknown> {
  return typeof given === 'object' && given !== null && !isPlainObject(given) && 'descending' in given;
}

export const WHOLE_RECORD: plan.Key<plan.Selector> = { form: 'single', parts: [{ kind: 'record' }] };

/** For selectors that were made from a field's name, such as `dateTrunc`'s: that name. */
export const fieldOfFunction = new WeakMap<object, string>();

export function toSelector(site: plan.Site, given: unknown): plan.Selector {
  if (typeof given === 'string') return { kind: 'field', name: given };
  if (typeof given === 'function') {
    const field = fieldOfFunction.get(given);
    return { kind: 'function', fn: given as UserFunction, ...(field !== undefined && { field }) };
  }
  if (Number.isSafeInteger(given) && (given as number) >= 0) return { kind: 'index', index: given as number };
  if (isDescending(given)) throw badCall(site, 'takes no desc(), which is for orders such as those of sortBy.');
  throw badArgument(site, 'a field name, an index or a function of the record', given);
}

export function toKey(site: plan.Site, given: unknown): plan.Key<plan.Selector> {
  if (Array.isArray(given)) {
    if (given.length === 0) throw badArgument(site, 'a key with at least one part', given);
    return { form: 'array', parts: given.map((part) => toSelector(site, part)) };
  }
  if (!isPlainObject(given)) return { form: 'single', parts: [toSelector(site, given)] };
  const entries = checkEntries(site, given, "{ name: 'field' } for a key");
  return {
    form: 'object',
    names: entries.map(([name]) => name),
    parts: entries.map(([, part]) => toSelector(site, part)),
  };
}

/** `more` holds any further arguments, which would otherwise be ignored in silence. */
export function toOrder(site: plan.Site, given: unknown, more: readonly unknown[] = []): plan.Order<plan.Selector> {
  if (more[0] === 'desc' || more[0] === 'asc')
    throw badCall(site, `takes no direction. Orders ascend, and desc() reverses one: ${site.call}(desc('a')).`);
  if (more.length > 0) throw badCall(site, `takes one order. Put its parts in an array: ${site.call}(['a', 'b']).`);
  const parts = Array.isArray(given) ? given : [given];
  if (parts.length === 0) throw badArgument(site, 'an order with at least one part', given);
  return parts.map((part) => ({
    by: toSelector(site, isDescending(part) ? part.descending : part),
    descending: isDescending(part),
  }));
}

/** The two keys of a join's `on`. */
export function toKeyPair(site: plan.Site, on: unknown): Record<'left' | 'right', plan.Key<plan.Selector>> {
  if (on === undefined) throw badCall(site, "needs a key, such as { on: 'id' } or { on: { left: 'a', right: 'b' } }.");
  const bySide = isPlainObject(on) && ('left' in on || 'right' in on);
  if (bySide && Object.keys(on).sort().join() !== 'left,right') {
    throw badArgument(site, 'both left and right in on, and nothing else', on);
  }
  const left = toKey(site, bySide ? on.left : on);
  const right = toKey(site, bySide ? on.right : on);
  if (left.parts.length !== right.parts.length) {
    const counts = `${left.parts.length} on the left and ${right.parts.length} on the right`;
    throw badCall(site, `needs keys with equally many parts, but got ${counts}.`);
  }
  if (left.form !== 'object' || right.form !== 'object') return { left, right };
  // Parts are paired by place, so parts of the same name must be put in the same place.
  const places = left.names.map((name) => right.names.indexOf(name));
  return { left, right: places.includes(-1) ? right : { ...left, parts: places.map((place) => right.parts[place]) } };
}

/** `(key, n) => index`, an object with such a `partition` method, or the name that a plug-in gave one. */
export type PartitionerOption<K> =
  ((key: K, partitions: number) => number) | { partition(key: K, partitions: number): number } | string;

export function toPartitioner(site: plan.Site, given: unknown): CustomPartitioner<UserFunction> {
  if (typeof given === 'string') return { name: given };
  if (typeof given === 'function') return { fn: given as UserFunction };
  const partitioner = given as { partition?: UserFunction } | null | undefined;
  if (typeof partitioner?.partition !== 'function') {
    throw badArgument(
      site,
      "a partitioner: (key, n) => index, an object with a partition method, or a plug-in's name",
      given,
    );
  }
  return { fn: callPartition(partitioner as { partition: UserFunction }) };
}

function callPartition(partitioner: { partition: UserFunction }) {
  return (key: unknown, partitions: number) => partitioner.partition(key, partitions);
}
