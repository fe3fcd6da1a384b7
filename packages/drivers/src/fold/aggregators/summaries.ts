import { compareValues, type Value } from '@millrace/core';

/** A result that needs all of a group's values. */
export interface Summary {
  /** The values come in ascending order, and not in input order. */
  readonly sorted: boolean;
  readonly numeric: boolean;
  /** Must call `next` exactly `count` times. */
  of(count: number, next: () => Value): Value;
}

/** Interpolates between the two values on either side of the place that `q` gives. */
export function quantile(q: number): Summary {
  const of = (count: number, next: () => Value) => {
    const place = q * (count - 1);
    let below = 0;
    let above = 0;
    for (let i = 0; i < count; i++) {
      const value = next();
      if (i === Math.floor(place)) below = Number(value);
      if (i === Math.ceil(place)) above = Number(value);
    }
    if (count === 0) return null;
    const fraction = place - Math.floor(place);
    if (below === above) return below;
    return Number.isFinite(above - below)
      ? below + (above - below) * fraction
      : below * (1 - fraction) + above * fraction;
  };
  return { sorted: true, numeric: true, of };
}

export const countDistinct: Summary = {
  sorted: true,
  numeric: false,
  of(count, next) {
    let distinct = 0;
    for (let i = 0, previous: Value = null; i < count; i++) {
      const value = next();
      if (value !== previous && compareValues(value, previous) !== 0) distinct++;
      previous = value;
    }
    return distinct;
  },
};

export const list: Summary = {
  sorted: false,
  numeric: false,
  of: (count, next) => (count === 0 ? null : Array.from({ length: count }, next)),
};
