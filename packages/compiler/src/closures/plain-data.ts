import { isRegExp, prototypeOf } from '@millrace/core';

const { types } = process.getBuiltinModule('node:util');

/** What one pass over plain data has found. */
export interface Survey {
  /** How many levels of objects it has: 1 if it holds only primitives, and infinitely many if a part recurs. */
  readonly height: number;
  /** The number of members on all levels. */
  readonly size: number;
  /** It is or holds a regular expression that remembers where it stopped, having the flag `g` or `y`. */
  readonly cursor: 'global' | 'sticky' | undefined;
  /** Whether it is or holds bytes, which another typed array can be a view of. */
  readonly bytes: boolean;
  /** Whether nothing in it can be changed. */
  readonly frozen: boolean;
  /** Its buffers and its objects without a prototype, which V8's copy gives another prototype. */
  readonly restored: readonly object[];
}

/** V8 copies by recursion. */
const MOST_LEVELS = 500;
/** Listing a longer array's keys would take far longer than copying it. */
const LONG = 1024;
/** Looking at a smaller leaf again is cheaper than remembering it. */
const SMALL = 16;

const BYTES = new Set<unknown>(
  [Buffer, DataView, Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array]
    .map((type): unknown => type.prototype)
    .concat([Float32Array, Float64Array, BigInt64Array, BigUint64Array].map((type) => type.prototype)),
);

export function isObject(value: unknown): value is object {
  return (typeof value === 'object' && value !== null) || typeof value === 'function';
}

/** The values of an object's properties, if all are ordinary ones. `hidden` is the one that its kind always has. */
function ordinaryValues(object: object, hidden?: string): unknown[] | undefined {
  if (Object.getOwnPropertySymbols(object).length > 0) return undefined;
  const values: unknown[] = [];
  for (const key of Object.getOwnPropertyNames(object)) {
    if (key === hidden) continue;
    const property = Object.getOwnPropertyDescriptor(object, key) as PropertyDescriptor;
    if (!property.enumerable || !('value' in property)) return undefined;
    values.push(property.value);
  }
  return values;
}

/** What an object holds, unless a copy of it would behave differently. */
export function contentsOf(object: object): readonly unknown[] | undefined {
  if (typeof object === 'function' || types.isProxy(object)) return undefined;
  const prototype = prototypeOf(object);
  if (prototype === Object.prototype || prototype === null) return ordinaryValues(object);
  if (prototype === Array.prototype && Array.isArray(object)) {
    return object.length > LONG ? object : ordinaryValues(object, 'length');
  }
  if (BYTES.has(prototype)) return types.isSharedArrayBuffer((object as Uint8Array).buffer) ? undefined : [];
  if (prototype === RegExp.prototype) {
    return (object as RegExp).lastIndex === 0 && Reflect.ownKeys(object).length === 1 ? [] : undefined;
  }
  if (Reflect.ownKeys(object).length > 0) return undefined;
  if (prototype === Set.prototype && types.isSet(object)) return [...object];
  if (prototype === Map.prototype && types.isMap(object)) return [...object.keys()].concat([...object.values()]);
  return prototype === Date.prototype && types.isDate(object) ? [] : undefined;
}

/** Gives nothing unless `root` is plain data throughout. It runs no getter. */
export function survey(root: object): Survey | undefined {
  const found = { height: 0, size: 0, cursor: undefined as Survey['cursor'], bytes: false, frozen: true };
  const restored: object[] = [];
  const seen = new Set<object>();
  let recurs = false;
  for (let level = [root]; level.length > 0; ) {
    if (++found.height > MOST_LEVELS) return undefined;
    const next: object[] = [];
    for (const object of level) {
      if (seen.has(object)) {
        recurs = true;
        continue;
      }
      const contents = contentsOf(object);
      if (!contents) return undefined;
      const before = next.length;
      for (let i = 0; i < contents.length; i++) {
        const value = contents[i];
        if (typeof value === 'symbol') return undefined;
        if (isObject(value)) next.push(value);
      }
      if (next.length > before || contents.length > SMALL) seen.add(object);
      found.size += contents.length;
      const prototype = prototypeOf(object);
      if (prototype === null || prototype === Buffer.prototype) restored.push(object);
      if (prototype === null || prototype === Object.prototype || prototype === Array.prototype) {
        found.frozen &&= Object.isFrozen(object);
      } else if (isRegExp(object)) {
        if (object.sticky) found.cursor = 'sticky';
        else if (object.global) found.cursor ??= 'global';
      } else {
        found.frozen = false;
        found.bytes ||= BYTES.has(prototype);
      }
    }
    level = next;
  }
  return { ...found, height: recurs ? Infinity : found.height, restored };
}

/** The objects that plain data is made of. */
export function objectsIn(root: object): Set<object> {
  const objects = new Set([root]);
  for (const object of objects) for (const value of contentsOf(object) ?? []) if (isObject(value)) objects.add(value);
  return objects;
}
