// A `vm` context, as Jest and vitest make for each test file, is a realm: it has its own `Object`, `Date` and so on, and
// `instanceof` does not know one realm's from another's. What comes from another realm is as ordinary as what does not.
import { types } from 'node:util';
import { onEveryThread } from './engine-functions.ts';
import type { UserFunction } from './plan/functions.ts';

/** A realm, by its global object. */
export type Realm = typeof globalThis;

const BUILT_INS = new Set(
  `Object Array Date Map Set RegExp DataView Uint8Array Uint8ClampedArray Uint16Array Uint32Array Int8Array Int16Array
  Int32Array Float32Array Float64Array BigInt64Array BigUint64Array`.split(/\s+/),
);

/** A cheap test, so that only values that may be from another realm cost a call into Node. */
const mayBeForeign = (value: unknown) => typeof value === 'object' && value !== null && !(value instanceof Object);
const shared = <Fn extends UserFunction>(name: string, fn: Fn) => onEveryThread({ name, pure: true }, fn);

export const isDate = shared(
  'isDate',
  (value: unknown): value is Date => value instanceof Date || (mayBeForeign(value) && types.isDate(value)),
);
export const isMap = shared(
  'isMap',
  (value: unknown): value is Map<unknown, unknown> =>
    value instanceof Map || (mayBeForeign(value) && types.isMap(value)),
);
export const isSet = shared(
  'isSet',
  (value: unknown): value is Set<unknown> => value instanceof Set || (mayBeForeign(value) && types.isSet(value)),
);
export const isBytes = shared(
  'isBytes',
  (value: unknown): value is Uint8Array =>
    value instanceof Uint8Array || (mayBeForeign(value) && types.isUint8Array(value)),
);
export const isRegExp = (value: unknown): value is RegExp =>
  value instanceof RegExp || (mayBeForeign(value) && types.isRegExp(value));
export const isPromise = (value: unknown): value is Promise<unknown> =>
  value instanceof Promise || (mayBeForeign(value) && types.isPromise(value));
export const isError = (value: unknown): value is Error =>
  value instanceof Error || (mayBeForeign(value) && types.isNativeError(value));

/** The name of the built-in class, of any realm, whose prototype this is. */
function builtInName(prototype: object): string | undefined {
  const maker = Object.getOwnPropertyDescriptor(prototype, 'constructor')?.value;
  if (typeof maker !== 'function' || maker.prototype !== prototype || !BUILT_INS.has(maker.name)) return undefined;
  return Function.prototype.toString.call(maker).includes('[native code]') ? maker.name : undefined;
}

const counterparts = new WeakMap<object, object>();

/** As `Object.getPrototypeOf`, but it gives this realm's prototype in place of another realm's built-in one. */
export const prototypeOf = shared('prototypeOf', (value: unknown): object | null => {
  const prototype = Object.getPrototypeOf(value);
  if (prototype === null || value instanceof Object) return prototype;
  let local = counterparts.get(prototype);
  if (!local) {
    const name = builtInName(prototype);
    local = (name === undefined ? prototype : Reflect.get(globalThis, name).prototype) as object;
    counterparts.set(prototype, local);
  }
  return local;
});

const realms = new WeakMap<object, Realm>();

/** The realm in which a function was made. */
export function realmOf(fn: UserFunction): Realm {
  if ((fn as unknown) instanceof Function) return globalThis;
  const prototype = Object.getPrototypeOf(fn);
  let realm = realms.get(prototype);
  try {
    // The constructor of any constructor, that of async functions too, is its realm's `Function`.
    realm ??= prototype.constructor.constructor('return globalThis')() as Realm;
  } catch {
    // A context may forbid code from strings.
    return globalThis;
  }
  realms.set(prototype, realm);
  return realm;
}

/**
 * Gives data that the engine has built the prototypes of `realm`, in place, so that `instanceof` and strict equality
 * hold there.
 */
export function handOver<T>(value: T, realm: Realm): T {
  if (realm === globalThis || typeof value !== 'object' || !(value instanceof Object)) return value;
  const name = builtInName(Object.getPrototypeOf(value));
  // A test runner may have replaced the class, as fake timers do `Date`, and kept its prototype.
  const prototype = name && Reflect.get(realm, name)?.prototype;
  if (!prototype) return value;
  const members =
    value instanceof Map
      ? [...value].flat()
      : value instanceof Set
        ? [...value]
        : ArrayBuffer.isView(value)
          ? []
          : Object.values(value);
  if (Reflect.setPrototypeOf(value, prototype)) for (const member of members) handOver(member, realm);
  return value;
}
