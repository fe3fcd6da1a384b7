import type { Value } from '@millrace/core';

/** A result that needs all of a group's values. */
export interface Summary {
  /** Whether it takes numbers, which come in ascending order. Otherwise values come in input order. */
  readonly numeric: boolean;
  /** Must call `next` exactly `count` times. */
  of(count: number, next: () => Value): Value;
}

export function between(below: number, above: number, fraction: number): number {
  if (below === above) return below;
  return Number.isFinite(above - below)
    ? below + (above - below) * fraction
    : below * (1 - fraction) + above * fraction;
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
    return count === 0 ? null : between(below, above, place - Math.floor(place));
  };
  return { numeric: true, of };
}

export const list: Summary = {
  numeric: false,
  of: (count, next) => (count === 0 ? null : Array.from({ length: count }, next)),
};
