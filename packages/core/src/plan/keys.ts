import type { Member } from '../batch.ts';
import { type DataType, sameType } from '../data-type.ts';
import type { UserFunction } from './functions.ts';

/** How to read text as the type that its source has found it to spell. Only the optimizer asks for that. */
export interface Spelling {
  readonly type: DataType;
  /** The source's name for it, for errors. */
  readonly column: Member;
  /** No survey can change the column's type, so text that spells something else stays text. */
  readonly isLenient?: boolean;
  /** The text stays text, and its times or booleans are rewritten as this one is written. */
  readonly like?: string;
}

/** A member that is text, or with null the whole record, as the type that it spells. */
export interface ParsedPlace extends Spelling {
  readonly kind: 'parsed';
  readonly member: Member | null;
}

/** A part of a record that the engine can read without calling a function. */
export type Place =
  | { readonly kind: 'field'; readonly name: string }
  | { readonly kind: 'index'; readonly index: number }
  | ParsedPlace
  /** The whole record, where the order of an object's fields does not matter. */
  | { readonly kind: 'record' }
  /** The whole record as `sortBy()` sees it: an object is the array of its values, so its first column leads. */
  | { readonly kind: 'cells' };

/** What a logical plan selects from a record. A function that was made from a field's name, as `dateTrunc`'s is, has `field`. */
export type Selector =
  Place | { readonly kind: 'function'; readonly fn: UserFunction; readonly field?: string; readonly parsed?: Spelling };

/** What a physical plan selects. Functions have been called by then, once, and their results wait in slots. */
export type Ref = Place | { readonly kind: 'slot'; readonly slot: number; readonly parsed?: Spelling };

/** A key with the form in which it was given, since functions receive it in the same form. */
export type Key<Part> = { readonly parts: readonly Part[] } & (
  | { readonly form: 'single' | 'array' }
  | { readonly form: 'object'; readonly names: readonly string[] }
);

/** Later parts break the ties of earlier ones. */
export type Order<Part> = readonly { readonly by: Part; readonly descending: boolean }[];

/** The key of operators that take the whole set as one group. */
export const NO_KEY: Key<never> = { form: 'array', parts: [] };

/** A group's key counts as an input of its function, after those that have records. */
export const KEY_INPUT = 2;

/** The place of a field or an index, or with null, of the whole record. */
export function placeOf(member: Member | null): Place {
  if (member === null) return { kind: 'record' };
  return typeof member === 'string' ? { kind: 'field', name: member } : { kind: 'index', index: member };
}

/** The field or index that a part of a key names, if it names one. */
export function memberAt(part: Selector | Ref): Member | undefined {
  if (part.kind === 'field') return part.name;
  return part.kind === 'index' ? part.index : undefined;
}

/** Whether two refs select the same value. */
export function sameRef(a: Ref, b: Ref): boolean {
  if (a.kind === 'slot' && b.kind === 'slot')
    return a.slot === b.slot && a.parsed?.type.kind === b.parsed?.type.kind && a.parsed?.like === b.parsed?.like;
  if (a.kind === 'parsed' && b.kind === 'parsed')
    return a.member === b.member && sameType(a.type, b.type) && a.like === b.like;
  return a.kind === b.kind && memberAt(a) === memberAt(b);
}

/** The member that the user named in a selector, and so expects the records to have. */
export function memberNamed(selector: Selector): Member | undefined {
  if (selector.kind === 'parsed') return selector.member ?? undefined;
  return selector.kind === 'function' ? selector.field : memberAt(selector);
}

/** The order by each of `parts` in turn, least first. */
export function ascending<Part>(parts: readonly Part[]): Order<Part> {
  return parts.map((by) => ({ by, descending: false }));
}

/** Puts the values of a key's parts in the key's form. */
export function keyValue(key: Key<unknown>, values: readonly unknown[]): unknown {
  if (key.form === 'object') return Object.fromEntries(key.names.map((name, i) => [name, values[i]]));
  return key.form === 'single' ? values[0] : [...values];
}

/** The names of a key's parts in an aggregate's result, or null if a part has none, and the key goes in `key`. */
export function keyNames(key: Key<Selector>): readonly string[] | null {
  if (key.form === 'object') return key.names;
  const names = key.parts.flatMap((part) => (part.kind === 'field' ? [part.name] : []));
  return names.length === key.parts.length ? names : null;
}
