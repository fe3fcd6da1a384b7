/**
 * What the table verbs' functions need on a worker. A function made by `compose` travels as text, so its maker may
 * use only its parameters and the language's built-ins: it cannot import core's order, and is handed these instead.
 */
import { compose, type LogicalNode, type Selector, type Site } from '@millrace/core';
import { node } from '../operators.ts';

export type Fields = Record<string, unknown>;
export type Read = (record: unknown) => unknown;
export type Compare = (a: unknown, b: unknown) => number;

/** A selector as a function, which gives null for what is missing. */
export function readerOf(selector: Selector): Read {
  if (selector.kind === 'function') return compose((fn: Read) => (record: unknown) => fn(record) ?? null, selector.fn);
  if (selector.kind === 'record' || selector.kind === 'cells') return (record) => record;
  return compose(
    (member: string | number) => (record: unknown) =>
      typeof record === 'object' && record !== null && Object.hasOwn(record, member)
        ? ((record as Fields)[member] ?? null)
        : null,
    selector.kind === 'field' ? selector.name : selector.index,
  );
}

/**
 * Renames fields to themselves. The optimizer cannot see which fields a verb's function will read, and this has it
 * report a misspelt one, which would otherwise be read as null.
 */
export function expectingFields(site: Site, input: LogicalNode, fields: readonly string[]): LogicalNode {
  if (fields.length === 0) return input;
  const names = [...new Set(fields)].map((field) => [field, field] as const);
  return node(site, { kind: 'project', edit: { kind: 'rename', names } }, input);
}

/** Core's `compareValues`; a property test holds the two equal. */
export const compare: Compare = compose(() => {
  const rankOf = (value: unknown) => {
    if (value === null || value === undefined) return 9;
    if (typeof value !== 'object') return typeof value === 'boolean' ? 0 : typeof value === 'string' ? 3 : 1;
    if (value instanceof Date) return 2;
    if (value instanceof Uint8Array) return 4;
    if (Array.isArray(value)) return 5;
    return value instanceof Map ? 7 : value instanceof Set ? 8 : 6;
  };
  const membersOf = (value: unknown): ArrayLike<unknown> => {
    if (typeof value === 'string') return Array.from(value, (character) => character.codePointAt(0));
    if (Array.isArray(value) || value instanceof Uint8Array) return value;
    if (value instanceof Set || value instanceof Map) return [...value].sort(order);
    return Object.entries(value as object)
      .filter((entry) => rankOf(entry[1]) !== 9)
      .sort(order);
  };
  function order(a: unknown, b: unknown): number {
    if (a === b) return 0;
    const rank = rankOf(a);
    if (rank !== rankOf(b) || rank === 9) return rank - rankOf(b);
    if (rank <= 2) {
      const [x, y] = (rank === 1 ? [a, b] : [Number(a), Number(b)]) as number[];
      return x < y ? -1 : x > y ? 1 : Number(Number.isNaN(x)) - Number(Number.isNaN(y));
    }
    // Without surrogates, the order of UTF-16 units is that of code points.
    if (rank === 3 && !/[\ud800-\udfff]/.test(`${a}${b}`)) return (a as string) < (b as string) ? -1 : 1;
    const [xs, ys] = [membersOf(a), membersOf(b)];
    for (let i = 0; i < xs.length && i < ys.length; i++) {
      const found = order(xs[i], ys[i]);
      if (found !== 0) return found;
    }
    return xs.length - ys.length;
  }
  return order;
});

/** Core's `setField`. Rows are built with it because adding a field to a spread copy takes V8 several microseconds. */
export const put = (row: Fields, field: string, value: unknown): void => {
  if (field !== '__proto__') row[field] = value;
  else Object.defineProperty(row, field, { value, writable: true, enumerable: true, configurable: true });
};
export type Put = typeof put;

/** A deep copy, for a value that goes into several rows: a later function may change one of them. */
export const copy: Read = compose((set: Put) => {
  function copyOf(value: unknown): unknown {
    if (typeof value !== 'object' || value === null) return value;
    if (Array.isArray(value)) return value.map(copyOf);
    if (value instanceof Date) return new Date(value);
    if (value instanceof Uint8Array) return new Uint8Array(value);
    if (value instanceof Set) return new Set([...value].map(copyOf));
    if (value instanceof Map) return new Map([...value].map(copyOf) as [unknown, unknown][]);
    // An instance of a class is left for the engine to refuse.
    if ((Object.getPrototypeOf(value) ?? Object.prototype) !== Object.prototype) return value;
    const copied: Fields = {};
    for (const field of Object.keys(value)) set(copied, field, copyOf((value as Fields)[field]));
    return copied;
  }
  return copyOf;
}, put);

/** Gives back a record that has fields, and throws for any other. */
export const asFields = (record: unknown): Fields => {
  const prototype = typeof record === 'object' && record !== null ? Object.getPrototypeOf(record) : undefined;
  if (prototype === Object.prototype || prototype === null) return record as Fields;
  const found = Array.isArray(record) ? 'an array' : String(record).slice(0, 80);
  throw new TypeError(`each record must be an object with fields, but one is ${found}`);
};
