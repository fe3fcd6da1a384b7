import type { UserFunction } from '@millrace/core';

const names = (list: string): ReadonlySet<string> => new Set(list.trim().split(/\s+/));

/** The globals that mean the same on every thread. `console`, `process`, `globalThis` and timers do not. */
export const BUILT_INS = names(`
  undefined NaN Infinity isFinite isNaN parseFloat parseInt decodeURI decodeURIComponent encodeURI encodeURIComponent
  Array BigInt Boolean Date Intl JSON Map Math Number Object Promise Proxy Reflect RegExp Set String Symbol WeakMap WeakSet
  Error AggregateError EvalError RangeError ReferenceError SyntaxError TypeError URIError
  ArrayBuffer DataView Int8Array Uint8Array Uint8ClampedArray Int16Array Uint16Array Int32Array Uint32Array
  Float32Array Float64Array BigInt64Array BigUint64Array
  Buffer TextDecoder TextEncoder URL URLSearchParams atob btoa structuredClone`);

/** Built-ins that have no effects however they are called, and none of whose functions has. */
export const PURE_BUILT_INS = names(`
  undefined NaN Infinity isFinite isNaN parseFloat parseInt decodeURI decodeURIComponent encodeURI encodeURIComponent
  BigInt Boolean JSON Map Number RegExp Set String URL URLSearchParams`);

/** The functions without effects of the built-ins that have others too. */
export const PURE_STATICS = names(`
  Array.from Array.isArray Array.of Date.parse Date.UTC
  Object.entries Object.fromEntries Object.hasOwn Object.is Object.keys Object.values`);

/** Methods that change nothing, on whichever kind of value has them. */
export const PURE_METHODS = names(`
  at charAt charCodeAt codePointAt concat endsWith entries every filter find findIndex findLast findLastIndex flat flatMap
  forEach get getDate getDay getFullYear getHours getMinutes getMonth getSeconds getTime getUTCDate getUTCDay
  getUTCFullYear getUTCHours getUTCMinutes getUTCMonth getUTCSeconds has includes indexOf join keys lastIndexOf
  localeCompare map match matchAll normalize padEnd padStart reduce reduceRight repeat replace replaceAll search slice
  some split startsWith substr substring test toFixed toISOString toLowerCase toPrecision toReversed toSorted toString
  toUpperCase trim trimEnd trimStart valueOf values`);

/** A global's name, and perhaps that of one of its functions. */
export type BuiltInPath = readonly string[];

export function builtInAt(path: BuiltInPath): unknown {
  return path.reduce<unknown>((holder, name) => Reflect.get(holder as object, name), globalThis);
}

/** Where a function such as `Number` or `JSON.parse` is found on any thread. */
export function pathOfBuiltIn(fn: UserFunction): BuiltInPath | undefined {
  const paths = [
    [fn.name],
    ...['Array', 'Date', 'JSON', 'Math', 'Number', 'Object', 'String'].map((at) => [at, fn.name]),
  ];
  return paths.find((path) => BUILT_INS.has(path[0]) && builtInAt(path) === fn);
}
