import type { Key, Member, Order, Ref } from '@millrace/core';

/**
 * Names a value of a record independently of slots: `.city`, `[0]`, `record`, `cells`, or `function 3` for the result
 * of a pure function. Equal terms mean equal values.
 */
export type Term = string;

/** A part of a key or an order: what it means, and where an operator finds it. */
export interface Part {
  readonly term: Term;
  readonly ref: Ref;
}

/** How rows are spread over a stream's tasks. */
export type Partitioning =
  /** There is exactly one task. */
  | { readonly kind: 'single' }
  | { readonly kind: 'hash'; readonly key: readonly Term[]; readonly count: number }
  | { readonly kind: 'custom'; readonly key: readonly Term[] }
  | { readonly kind: 'range'; readonly order: Order<Term>; readonly spreadTies: boolean };

/**
 * How a stream is partitioned and ordered. An operator states what it requires, and an exchange or sort is added only
 * if these fall short.
 */
export interface PhysicalProperties {
  /** All of these hold; after a join there may be several. */
  readonly partitionings: readonly Partitioning[];
  /** The order within each task. */
  readonly order: Order<Term>;
  /** Set if the user arranged the partitions, so their bounds must stay as they are. */
  readonly arranged: boolean;
}

export const NO_PROPERTIES: PhysicalProperties = { partitionings: [], order: [], arranged: false };

export function termOf(member: Member): Term {
  return typeof member === 'number' ? `[${member}]` : `.${member}`;
}

export function namesMember(term: Term): boolean {
  return term.startsWith('.') || term.startsWith('[');
}

export function termsOf(parts: readonly Part[]): Term[] {
  return parts.map((part) => part.term);
}

export function refsOf(parts: readonly Part[]): Ref[] {
  return parts.map((part) => part.ref);
}

export function mapKey<From, To>(key: Key<From>, convert: (part: From, at: number) => To): Key<To> {
  return { ...key, parts: key.parts.map(convert) };
}

export function mapOrder<From, To>(order: Order<From>, convert: (part: From) => To): Order<To> {
  return order.map(({ by, descending }) => ({ by: convert(by), descending }));
}

export function keyRefs(key: Key<Part>): Key<Ref> {
  return mapKey(key, (part) => part.ref);
}

export function orderRefs(order: Order<Part>): Order<Ref> {
  return mapOrder(order, (part) => part.ref);
}

export function orderTerms(order: Order<Part>): Order<Term> {
  return mapOrder(order, (part) => part.term);
}

export function startsWith(order: Order<Term>, prefix: Order<Term>): boolean {
  return prefix.every(({ by, descending }, i) => order[i]?.by === by && order[i].descending === descending);
}

export function isSingle(properties: PhysicalProperties): boolean {
  return properties.partitionings.some(({ kind }) => kind === 'single');
}

/** Whether rows with equal keys are in one task, because the key includes all that the stream is partitioned by. */
export function isClustered(properties: PhysicalProperties, key: readonly Term[]): boolean {
  const follows = (term: Term) => key.includes(term) || (key.includes('record') && namesMember(term));
  return properties.partitionings.some((partitioning) => {
    if (partitioning.kind === 'single') return true;
    // The whole set is a group even where it is empty, so no other task may run beside the one that has it.
    if (key.length === 0) return false;
    if (partitioning.kind !== 'range') return partitioning.key.every(follows);
    return !partitioning.spreadTies && partitioning.order.every(({ by }) => follows(by));
  });
}

/** Whether sorting within each task would sort the whole stream. */
export function isRanged(properties: PhysicalProperties, order: Order<Term>): boolean {
  return properties.partitionings.some((held) => {
    if (held.kind !== 'range') return held.kind === 'single';
    return startsWith(held.order, order) || (!held.spreadTies && startsWith(order, held.order));
  });
}

/** Whether, within a task, rows with equal keys are adjacent and in the order `within`. */
export function isGrouped({ order }: PhysicalProperties, key: readonly Term[], within: Order<Term>): boolean {
  const terms = new Set(key);
  const leading = new Set(order.slice(0, terms.size).map(({ by }) => by));
  return key.every((term) => leading.has(term)) && startsWith(order.slice(terms.size), within);
}

/** The hash partitionings on some of a key's parts, each with the places of those parts in the key. */
export function hashedOn(properties: PhysicalProperties, key: readonly Term[]): { places: number[]; count: number }[] {
  return properties.partitionings.flatMap((held) =>
    held.kind === 'hash' && held.key.every((term) => key.includes(term))
      ? [{ places: held.key.map((term) => key.indexOf(term)), count: held.count }]
      : [],
  );
}
