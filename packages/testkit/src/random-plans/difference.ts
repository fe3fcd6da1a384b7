import { inspect, isDeepStrictEqual } from 'node:util';
import { compareValues, isPlainObject } from '@millrace/core';

/** What the API promises of a result, beyond which records it has. */
export interface Promised {
  readonly ordered: boolean;
  readonly exact: boolean;
}

const show = (value: unknown) =>
  inspect(value, { depth: 5, breakLength: Infinity, maxStringLength: 60, maxArrayLength: 12 });
const fieldsOf = (record: unknown) => (isPlainObject(record) ? Object.keys(record) : null);

/** The first way in which `actual` is not `expected`, or null. The order of each record's fields always counts. */
export function differenceOf(
  actual: readonly unknown[],
  expected: readonly unknown[],
  { ordered, exact }: Promised,
): string | null {
  // Records that are equal as keys are told apart by their text, so that both lists end up in the same order.
  const order = (a: unknown, b: unknown) => compareValues(a, b) || (exact ? compareValues(show(a), show(b)) : 0);
  const [found, wanted] = [actual, expected].map((records) => (ordered ? records : records.toSorted(order)));
  for (let i = 0; i < Math.max(found.length, wanted.length); i++) {
    const [a, b] = [found[i], wanted[i]];
    const equal = exact ? isDeepStrictEqual(a, b) : compareValues(a, b) === 0;
    if (equal && i < found.length && i < wanted.length && isDeepStrictEqual(fieldsOf(a), fieldsOf(b))) continue;
    const place = `Record ${i}${ordered ? '' : ' in sorted order'} of ${found.length} (${wanted.length} expected)`;
    return `${place} is\n  ${show(a)}\nbut should be\n  ${show(b)}`;
  }
  return null;
}
