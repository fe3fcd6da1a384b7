// What cannot be copied is made again by each thread's run of the job module. This looks inside such values, to learn
// what using them changes, and whether a thread's own equals the coordinator's.
import type { UserFunction } from '@millrace/core';
import type { Inspector } from './inspector.ts';
import { isNative } from './named.ts';
import { isObject } from './plain-data.ts';

const { types } = process.getBuiltinModule('node:util');

/** The part of a class, or of a function with members, that is its code. */
export const CALLED = '()';
/** The part of a proxy that is the code of its traps. */
export const TRAPS = '[[Handler]]';

/** A readable function that does what a bound function or a proxy may do, and the functions that it calls for that. */
export interface StandIn {
  readonly fn: UserFunction;
  readonly calls: readonly unknown[];
}

export function standInFor(value: object, inspector: Inspector): StandIn | undefined {
  if (types.isProxy(value)) {
    const internals = inspector.internalsOf(value);
    const [handler, target] = [internals?.get('[[Handler]]'), internals?.get('[[Target]]')];
    if (!handler || types.isProxy(handler)) return undefined;
    const members = Object.values(Object.getOwnPropertyDescriptors(handler));
    const traps: UserFunction[] = members.map(({ value }) => value).filter((trap) => typeof trap === 'function');
    return { fn: (key: unknown) => traps.map((trap) => trap.call(handler, target, key)), calls: traps };
  }
  if (typeof value !== 'function' || !isNative(value) || !value.name.startsWith('bound ')) return undefined;
  const internals = inspector.internalsOf(value);
  if (!internals) return undefined;
  const target = internals.get('[[TargetFunction]]') as UserFunction;
  const self = internals.get('[[BoundThis]]');
  const bound = Array.from(internals.get('[[BoundArgs]]') as ArrayLike<unknown>);
  // What a built-in method does is known by its name, so the stand-in spells that.
  const isMethod = isNative(target) && isObject(self) && /^[a-z]\w*$/.test(target.name) && target.name in self;
  const call = isMethod ? `self.${target.name}(` : 'target.call(self, ';
  const make = new Function(
    'target',
    'self',
    'bound',
    `'use strict'; return (...given) => ${call}...bound, ...given);`,
  );
  return { fn: make(target, self, bound), calls: [target] };
}

/** What such a value holds outside its properties. */
export function hiddenMembersOf(value: object, hasPrivate: boolean, inspector: Inspector): [string, unknown][] {
  if (value instanceof URL) return [['href', value.href]];
  return hasPrivate ? [...(inspector.internalsOf(value) ?? [])].filter(([key]) => key.startsWith('#')) : [];
}

/** What a thread's own value has under the keys of the coordinator's parts. A getter is given, and not called. */
export function membersOf(value: object, keys: readonly string[], inspector: Inspector): Map<string, unknown> {
  const standIn = standInFor(value, inspector);
  if (standIn || types.isProxy(value)) return new Map(keys.map((key) => [key, standIn?.fn]));
  const hasPrivate = keys.some((key) => key.startsWith('#'));
  const members = new Map([[CALLED, value], ...hiddenMembersOf(value, hasPrivate, inspector)]);
  for (let holder = value; holder && !types.isProxy(holder); holder = Object.getPrototypeOf(holder)) {
    for (const key of keys) {
      const property = Object.getOwnPropertyDescriptor(holder, key);
      if (property && !members.has(key)) members.set(key, property.get ?? property.value);
    }
  }
  return members;
}
