import type { JoinType } from '@millrace/core';

/** One side's part of a join's key. */
export interface KeySide {
  /** The side's rows, had no filter removed any. */
  readonly unfiltered: number;
  /** How many different values each column has, where that is known. */
  readonly distinct: readonly (number | undefined)[];
}

/** A sample that shows this many keys for each row is taken to show a key for each. */
const NEARLY_UNIQUE = 0.8;
/** An estimate of a side's keys may be this many times too high. */
const MOST_ERROR = 2;

function keyCount({ unfiltered, distinct }: KeySide): number {
  return Math.max(
    1,
    Math.min(
      unfiltered,
      distinct.reduce<number>((product, count) => product * (count ?? Infinity), 1),
    ),
  );
}

export function isUnique(side: KeySide): boolean {
  return keyCount(side) >= side.unfiltered * NEARLY_UNIQUE;
}

/**
 * How many values a join's key can take, so that one pair of rows in that many matches. Most joins look rows up in a
 * table that has each key once, and a filter on either side then keeps its share of the result.
 */
export function keyDomain(a: KeySide, b: KeySide): number {
  const [fewer, more] = keyCount(a) <= keyCount(b) ? [a, b] : [b, a];
  // A side may only seem unique, because all that is known of its keys is a wide range.
  const isLookedUp = isUnique(fewer) && (isUnique(more) || keyCount(more) <= keyCount(fewer) * MOST_ERROR);
  return keyCount(isLookedUp ? fewer : more);
}

/** The share of one side's rows that find a match among `others`, if those fall on the domain at random. */
function shareMatched(others: number, domain: number, othersAreUnique: boolean): number {
  return othersAreUnique ? Math.min(1, others / domain) : -Math.expm1(-others / domain);
}

/** An anti join that was expected to keep nothing seldom does. */
const LEAST_UNMATCHED = 0.1;

/** The share of its left rows that a semi or an anti join keeps. */
export function shareOfLeft(type: JoinType, rightRows: number, left: KeySide, right: KeySide): number {
  const domain = keyDomain(left, right);
  const matched = shareMatched(rightRows, domain, isUnique(right) && right.unfiltered <= domain);
  return type === 'semi' ? matched : Math.max(LEAST_UNMATCHED, 1 - matched);
}
