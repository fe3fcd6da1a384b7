import { nanosOfDate } from './dates.ts';
import { Decimal } from './decimal.ts';
import { isBytes, isDate, isMap, isSet } from './realms.ts';
import { isPlainObject, isVector } from './values.ts';

/** JavaScript values of different kinds sort in this order. */
const KINDS_IN_ORDER = [
  'boolean',
  'number',
  'date',
  'string',
  'bytes',
  'array',
  'object',
  'map',
  'set',
  'null',
] as const;

/** A bigint is a `number` and `undefined` is `null`. What the engine cannot store has no kind. */
export function kindOf(value: unknown): (typeof KINDS_IN_ORDER)[number] | undefined {
  if (value === null || value === undefined) return 'null';
  if (typeof value === 'number' || typeof value === 'bigint') return 'number';
  if (typeof value === 'string') return 'string';
  if (typeof value === 'boolean') return 'boolean';
  if (Array.isArray(value)) return 'array';
  if (isPlainObject(value)) return 'object';
  if (isDate(value)) return 'date';
  if (isBytes(value)) return 'bytes';
  if (isVector(value)) return 'array';
  if (isMap(value)) return 'map';
  if (isSet(value)) return 'set';
  return value instanceof Decimal ? 'number' : undefined;
}

/** Orders by code point, as UTF-8 bytes do. JavaScript's `<` compares UTF-16 units, which puts U+1F600 before U+FF5E. */
export function compareStrings(a: string, b: string): number {
  const shared = Math.min(a.length, b.length);
  let at = 0;
  while (at < shared && a.charCodeAt(at) === b.charCodeAt(at)) at++;
  if (at === shared) return a.length - b.length;
  // The strings may first differ in the second half of a surrogate pair, so compare from the unit before.
  const before = at > 0 ? Number(a.codePointAt(at - 1)) - Number(b.codePointAt(at - 1)) : 0;
  return before || Number(a.codePointAt(at)) - Number(b.codePointAt(at));
}

type Numeric = number | bigint | Decimal;

const isExact = (value: Numeric) => typeof value !== 'number' || Number.isFinite(value);

function compareNumbers(a: Numeric, b: Numeric): number {
  if ((typeof a === 'object' || typeof b === 'object') && isExact(a) && isExact(b))
    return Decimal.of(a).compare(Decimal.of(b));
  if (a < b) return -1;
  if (a > b) return 1;
  return Number(Number.isNaN(a)) - Number(Number.isNaN(b));
}

function compareLists(a: ArrayLike<unknown>, b: ArrayLike<unknown>): number {
  for (let i = 0; i < a.length && i < b.length; i++) {
    const order = compareValues(a[i], b[i]);
    if (order !== 0) return order;
  }
  return a.length - b.length;
}

/**
 * The members of an object, `Map` or `Set` as a list that is the same for equal values: sorted, and for an object
 * without its null fields, since a missing field is null.
 */
export function canonicalMembers(value: object): unknown[] {
  if (isSet(value)) return [...value].sort(compareValues);
  if (isMap(value)) return [...value].sort(compareValues).flat();
  const members: unknown[] = [];
  for (const name of Object.keys(value).sort(compareStrings)) {
    const member = (value as Record<string, unknown>)[name];
    if (member !== null && member !== undefined) members.push(name, member);
  }
  return members;
}

/** The ascending order of all values. Keys are equal when this gives 0, and their bytes sort as it does. */
export function compareValues(a: unknown, b: unknown): number {
  const kind = kindOf(a) ?? 'null';
  const otherKind = kindOf(b) ?? 'null';
  if (kind !== otherKind) return KINDS_IN_ORDER.indexOf(kind) - KINDS_IN_ORDER.indexOf(otherKind);
  switch (kind) {
    case 'null':
      return 0;
    case 'number':
      return compareNumbers(a as number, b as number);
    case 'boolean':
      return Number(a) - Number(b);
    case 'date':
      return compareNumbers(Number(a), Number(b)) || nanosOfDate(a as Date) - nanosOfDate(b as Date);
    case 'string':
      return compareStrings(a as string, b as string);
    case 'bytes':
    case 'array':
      return compareLists(a as unknown[], b as unknown[]);
    case 'object':
    case 'map':
    case 'set':
      return compareLists(canonicalMembers(a as object), canonicalMembers(b as object));
  }
}

/** The order of one part of a sort key. Null is last in both directions. */
export function compareInDirection(a: unknown, b: unknown, descending: boolean): number {
  const order = compareValues(a, b);
  return descending && kindOf(a) !== 'null' && kindOf(b) !== 'null' ? -order : order;
}
