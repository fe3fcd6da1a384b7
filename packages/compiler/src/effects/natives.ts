// What the language's own functions and methods do with the objects that they are given.
import { names } from '../reading/built-ins.ts';

/** The objects that a result may be. A new object is described by what it may hold. */
export type Gives =
  | 'primitive'
  /** The receiver. For a function, that is its first argument. */
  | 'receiver'
  /** Something that the receiver holds. */
  | 'item'
  /** A new object that holds nothing old. */
  | 'new'
  /** A new object with what the receiver holds. */
  | 'items'
  /** A new object with what the callback returns. */
  | 'results'
  /** A new object with the arguments, what they and the receiver hold, and what the callback returns. */
  | 'anything';

export interface Native {
  readonly gives: Gives;
  /** Whether it changes its receiver, and may put its arguments there. */
  readonly changes?: boolean;
  /** Whether it calls the functions among its arguments. */
  readonly calls?: boolean;
}

function table(...rows: [Native, string][]): ReadonlyMap<string, Native> {
  return new Map(rows.flatMap(([native, list]) => [...names(list)].map((name) => [name, native] as const)));
}

const DATE_PARTS = 'Date FullYear Hours Milliseconds Minutes Month Seconds';
const ofDates = (verb: string) => [...names(DATE_PARTS)].map((part) => `${verb}${part} ${verb}UTC${part}`).join(' ');

/** By name, on whichever kind of value has them. */
export const METHODS = table(
  [
    { gives: 'primitive' },
    `charAt charCodeAt codePointAt compare endsWith equals has hasOwnProperty includes indexOf isWellFormed join
     lastIndexOf localeCompare normalize padEnd padStart repeat search startsWith substr substring test toExponential
     toFixed toLowerCase toLocaleLowerCase toLocaleUpperCase toPrecision toString toUpperCase toWellFormed trim trimEnd
     trimStart ${ofDates('get')} getDay getUTCDay getTime getTimezoneOffset toDateString toISOString toJSON
     toLocaleDateString toLocaleString toLocaleTimeString toTimeString toUTCString isDisjointFrom isSubsetOf isSupersetOf`,
  ],
  [{ gives: 'primitive', calls: true }, 'every findIndex findLastIndex forEach replace replaceAll some'],
  [{ gives: 'receiver' }, 'subarray valueOf'],
  [{ gives: 'item' }, 'at get'],
  [{ gives: 'item', calls: true }, 'find findLast'],
  [{ gives: 'new' }, 'exec match matchAll split'],
  [{ gives: 'items' }, 'entries keys slice toReversed values'],
  [{ gives: 'items', calls: true }, 'filter toSorted'],
  [{ gives: 'results', calls: true }, 'map'],
  [{ gives: 'anything' }, 'concat difference flat intersection symmetricDifference toSpliced union with'],
  [{ gives: 'anything', calls: true }, 'catch finally flatMap then'],
  [{ gives: 'receiver', changes: true }, 'add copyWithin fill reverse set'],
  [{ gives: 'receiver', changes: true, calls: true }, 'sort'],
  [{ gives: 'primitive', changes: true }, `clear delete push unshift ${ofDates('set')} setTime`],
  [{ gives: 'item', changes: true }, 'pop shift'],
  [{ gives: 'items', changes: true }, 'splice'],
);

const FUNCTIONS = table(
  [
    { gives: 'primitive' },
    `isFinite isNaN parseFloat parseInt decodeURI decodeURIComponent encodeURI encodeURIComponent atob btoa BigInt Boolean
     Number String Array.isArray ArrayBuffer.isView Buffer.byteLength Buffer.compare Buffer.isBuffer Date.parse Date.UTC
     Object.hasOwn Object.is Object.isFrozen Reflect.has URL.canParse`,
  ],
  [{ gives: 'primitive', calls: true }, 'JSON.stringify'],
  [{ gives: 'receiver' }, 'Object.freeze'],
  [
    { gives: 'new' },
    `ArrayBuffer Buffer.alloc Buffer.concat Date Object.getOwnPropertyNames Object.getPrototypeOf Object.keys
     Reflect.ownKeys RegExp structuredClone Symbol TextDecoder TextEncoder URL URLSearchParams`,
  ],
  [{ gives: 'results', calls: true }, 'JSON.parse'],
  [{ gives: 'items' }, 'Object.entries Object.values Set WeakSet'],
  [{ gives: 'anything' }, 'Array Array.of Object.create Promise.all Promise.allSettled Promise.any Promise.race'],
  [{ gives: 'anything' }, 'Map WeakMap Object.fromEntries Promise.reject Promise.resolve'],
  [{ gives: 'anything', calls: true }, 'Map.groupBy Object.groupBy'],
  [{ gives: 'receiver', changes: true }, 'Object.assign Object.defineProperty Reflect.deleteProperty Reflect.set'],
);

/** Typed arrays and buffers, which are views if they are made of a buffer. */
export const MAKES_BYTES = /^(DataView|Buffer\.from|\w+\d(Clamped)?Array)$/;

/** The built-in function with this path, unless nothing is known of it. */
export function nativeFunction(path: string, argumentCount: number): Native | undefined {
  if (/^(Math|Number|String|BigInt)\.\w+$/.test(path) || path === 'Date.now') return { gives: 'primitive' };
  if (/^(Intl\.\w+|Symbol\.for)$/.test(path) || MAKES_BYTES.test(path)) return { gives: 'new' };
  if (/^\w*Error$/.test(path)) return { gives: 'anything' };
  if (/^\w*Array\.from$/.test(path)) return { gives: argumentCount > 1 ? 'results' : 'items', calls: true };
  return FUNCTIONS.get(path);
}
