import type { Member } from '@millrace/core';

/** The name of an item, or of a member whose name is only known at run time. */
export const ANY = '\0any';
/** Deeper members stand for all that is inside them. */
const LONGEST_PATH = 4;

/** All that a variable, a member or an expression may be. */
export type Values = ReadonlySet<Value>;

/** One part of an input's records, or everything that one place in a function's text makes. */
export class Value {
  readonly members = new Map<string, Set<Value>>();
  /** The objects that were spread into it, each with the fields that were left out or replaced. */
  readonly spreads = new Map<Value, readonly string[]>();
  /** A map's items are its entries. Nothing is known of what an `opaque` value does. */
  kind: 'object' | 'list' | 'map' | 'opaque' = 'object';
  origin?: { readonly input: number; readonly path: readonly Member[] };
  call?: (args: readonly Values[]) => Values;
}

export const NOTHING: Values = new Set();
/** The result of arithmetic, a comparison or the like. It has no members. */
export const PRIMITIVE = new Value();
export const COMPUTED: Values = new Set([PRIMITIVE]);
/** A number that is written in the text. */
export const NUMBER = new Value();

export const only = (value: Value): Values => new Set([value]);
export const union = (...all: Values[]): Values => new Set(all.flatMap((values) => [...values]));

/** Which values may be where, at any time. Its sets only grow, so a function is walked until they stop. */
export class ValueGraph {
  grew = false;
  /** The inputs whose whole records go to code that cannot be read. */
  readonly escaped = new Set<number>();
  readonly #parts = new Map<string, Value>();

  part(input: number, path: readonly Member[] = []): Value {
    const name = JSON.stringify([input, path]);
    const part = this.#parts.get(name) ?? Object.assign(new Value(), { origin: { input, path } });
    this.#parts.set(name, part);
    return part;
  }

  add(place: Set<Value>, values: Values): Values {
    const { size } = place;
    for (const value of values) place.add(value);
    this.grew ||= place.size > size;
    return place;
  }

  set(holder: Value, name: string, values: Values): Values {
    if (holder !== PRIMITIVE && holder !== NUMBER) {
      if (!holder.members.has(name)) holder.members.set(name, new Set());
      this.add(holder.members.get(name) as Set<Value>, values);
    }
    return only(holder);
  }

  spread(holder: Value, sources: Values, except: readonly string[]): void {
    if (holder === PRIMITIVE || holder === NUMBER) return;
    for (const source of sources) {
      const before = holder.spreads.get(source);
      const left = before?.filter((name) => except.includes(name)) ?? except;
      this.grew ||= left.length !== before?.length;
      holder.spreads.set(source, left);
    }
  }

  get(holders: Iterable<Value>, name = ANY): Values {
    const found = new Set<Value>();
    const all = new Set(holders);
    for (const holder of all) {
      const { origin, members, spreads, kind } = holder;
      if (holder === PRIMITIVE || (kind === 'list' && name === 'length') || (kind === 'map' && name === 'size')) {
        found.add(PRIMITIVE);
        continue;
      }
      if (origin)
        found.add(origin.path.length < LONGEST_PATH ? this.part(origin.input, [...origin.path, name]) : holder);
      for (const [member, values] of members)
        if (name === ANY || member === ANY || member === name) for (const value of values) found.add(value);
      for (const [source, except] of spreads) if (!except.includes(name)) all.add(source);
    }
    return found;
  }

  /** These values, and all that has been put inside them. */
  within(values: Values): Values {
    const all = new Set(values);
    for (const { members, spreads } of all)
      for (const inner of [...members.values(), spreads.keys()]) for (const value of inner) all.add(value);
    return all;
  }

  /** These objects and all that are spread into them, each with the fields that never get through. */
  withSpreads(objects: Values): ReadonlyMap<Value, readonly string[]> {
    const all = new Value();
    this.spread(all, objects, []);
    do {
      this.grew = false;
      for (const [object, except] of all.spreads)
        for (const [source, left] of object.spreads) this.spread(all, only(source), [...new Set([...except, ...left])]);
    } while (this.grew);
    return all.spreads;
  }

  escape(values: Values): void {
    for (const { origin } of this.within(values)) if (origin?.path.length === 0) this.escaped.add(origin.input);
  }
}
