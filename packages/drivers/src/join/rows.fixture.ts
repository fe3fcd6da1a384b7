import { compareValues } from '@millrace/core';

/** A seeded stream of whole numbers below `n`. */
export function randomInts(seed) {
  let state = seed;
  return (n) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * n);
  };
}

export const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

export const sortedBy = (records, ...names) =>
  records.toSorted((a, b) => names.reduce((order, name) => order || compareValues(a[name], b[name]), 0));

/** Records as one text that does not depend on their order, but does on the order of their fields. */
export const bag = (records) =>
  records
    .map((record) => JSON.stringify(record))
    .sort()
    .join('\n');

/** The naive join on the field `k`, as pairs, or for semi and anti joins as left records. */
export function naiveJoin(type, lefts, rights) {
  const byKey = new Map();
  for (const right of rights) {
    if (right.k === null) continue;
    if (!byKey.has(right.k)) byKey.set(right.k, []);
    byKey.get(right.k).push(right);
  }
  if (type === 'semi' || type === 'anti') return lefts.filter((left) => byKey.has(left.k) === (type === 'semi'));
  const pairs = lefts.flatMap((left) => {
    const alone = type === 'left' || type === 'full' ? [null] : [];
    return (byKey.get(left.k) ?? alone).map((right) => [left, right]);
  });
  if (type === 'inner' || type === 'left') return pairs;
  const leftKeys = new Set(lefts.map((left) => left.k));
  return pairs.concat(rights.filter(({ k }) => k === null || !leftKeys.has(k)).map((right) => [null, right]));
}
