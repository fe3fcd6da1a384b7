// How the functions of the table verbs read and copy the fields of a record.
import {
  copyDate,
  isBytes,
  isDate,
  isMap,
  isSet,
  isVector,
  type LogicalNode,
  type Member,
  memberNamed,
  prototypeOf,
  type Selector,
  type Site,
  setField,
} from '@millrace/core';
import { node } from '../operators.ts';

export type Fields = Record<string, unknown>;
export type Read = (record: unknown) => unknown;

/** A selector as a function, which gives null for what is missing. */
export function readerOf(selector: Selector): Read {
  if (selector.kind === 'record' || selector.kind === 'cells') return (record) => record;
  if (selector.kind === 'function') {
    const { fn } = selector;
    return (record) => fn(record) ?? null;
  }
  const member = memberNamed(selector) as Member;
  return (record) =>
    typeof record === 'object' && record !== null && Object.hasOwn(record, member)
      ? ((record as Fields)[member] ?? null)
      : null;
}

/**
 * Declares the fields that a verb's function reads, by renaming each to itself. The optimizer cannot see into that
 * function, and this makes it report a misspelt field instead of reading null.
 */
export function expectingFields(site: Site, input: LogicalNode, fields: readonly string[]): LogicalNode {
  if (fields.length === 0) return input;
  const names = [...new Set(fields)].map((field) => [field, field] as const);
  return node(site, { kind: 'project', edit: { kind: 'rename', names } }, input);
}

/** A deep copy, for a value that goes into several rows: a later function may change one of them. */
export function copy(value: unknown): unknown {
  if (typeof value !== 'object' || value === null) return value;
  if (Array.isArray(value)) return value.map(copy);
  if (isDate(value)) return copyDate(value);
  if (isBytes(value)) return new Uint8Array(value);
  if (isVector(value)) return value.slice();
  if (isSet(value)) return new Set([...value].map(copy));
  if (isMap(value)) return new Map([...value].map(copy) as [unknown, unknown][]);
  // An instance of a class is left for the engine to refuse.
  if ((prototypeOf(value) ?? Object.prototype) !== Object.prototype) return value;
  const copied: Fields = {};
  for (const field of Object.keys(value)) setField(copied, field, copy((value as Fields)[field]));
  return copied;
}

/** Gives back a record that has fields, and throws for any other. */
export const asFields = (record: unknown): Fields => {
  const prototype = typeof record === 'object' && record !== null ? prototypeOf(record) : undefined;
  if (prototype === Object.prototype || prototype === null) return record as Fields;
  const found = Array.isArray(record) ? 'an array' : String(record).slice(0, 80);
  throw new TypeError(`each record must be an object with fields, but one is ${found}`);
};
