import { type Clustering, sameType } from '@millrace/core';
import type { Footer, RowGroup } from './footer.ts';
import type { Leaf } from './schema.ts';
import { firstSafeDate } from './spark-dates.ts';
import { boundsOf } from './statistics.ts';

type Bound = number | bigint | Uint8Array;

/** With fewer boundaries between row groups, the share of them that cut a run of equal values says little. */
const FEWEST_BOUNDARIES = 16;

/** A row group of this many rows is seldom worth cutting. */
const UNCUT_ROWS = 2 ** 17;

/** A column's row groups in runs, no two of which have a value in common. */
export interface Clusters extends Clustering {
  readonly numberOf: ReadonlyMap<RowGroup, number>;
}

function compare(a: Bound, b: Bound): number {
  if (typeof a === 'object' || typeof b === 'object') return Buffer.compare(a as Uint8Array, b as Uint8Array);
  return a < b ? -1 : Number(a > b);
}

/** The column's leaf, if its values are equal keys just where they are stored alike. */
function leafOf({ fields }: Footer, name: string): Leaf | undefined {
  const node = fields.get(name)?.node;
  if (!node || node instanceof Error || node.kind !== 'leaf') return undefined;
  return ['integer', 'date', 'string'].includes(node.type.kind) ? node : undefined;
}

/** Finds where statistics prove that every value before a row group is less than every value from there on. */
export function clustersOf(footers: readonly Footer[], name: string): Clusters | undefined {
  const leaves = footers.map((footer) => leafOf(footer, name));
  if (!leaves.every((leaf) => leaf && sameType(leaf.type, (leaves[0] as Leaf).type))) return undefined;
  const groups = footers.flatMap((footer, at) =>
    footer.groups.map((group) => ({ footer, group, leaf: leaves[at] as Leaf })),
  );
  const rangeOf = ({ footer, group, leaf }: (typeof groups)[number]) => {
    const { statistics } = group.chunk(footer.fields.get(name)?.firstLeaf as number);
    if (statistics?.mayHoldNull !== false) return undefined;
    return boundsOf({ leaf, firstSafeDate: firstSafeDate(leaf, footer.spark) }, statistics);
  };
  // Most columns are in no order, which two row groups are enough to show.
  const [first, last] = groups.length > 1 ? [groups[0], groups[groups.length - 1]].map(rangeOf) : [];
  if (!first || !last || compare(first[1], last[0]) >= 0) return undefined;
  const ranges = groups.map(rangeOf);
  if (!ranges.every((range) => range !== undefined)) return undefined;

  const leastFrom = ranges.map(([least]) => least);
  for (let at = ranges.length - 2; at >= 0; at--)
    if (compare(leastFrom[at + 1], leastFrom[at]) < 0) leastFrom[at] = leastFrom[at + 1];
  const numberOf = new Map<RowGroup, number>();
  const rows = [0];
  let [greatest, isSorted] = [first[0], true];
  for (const [at, { group }] of groups.entries()) {
    const order = compare(greatest, leastFrom[at]);
    if (at > 0 && order < 0) rows.push(0);
    isSorted &&= order <= 0;
    rows[rows.length - 1] += group.rows;
    numberOf.set(group, rows.length - 1);
    if (compare(ranges[at][1], greatest) > 0) greatest = ranges[at][1];
  }
  // In a sorted column, a boundary falls between two values as often as any row begins a new one.
  const canCount = isSorted && groups.length > FEWEST_BOUNDARIES && rows.length > 1;
  const mostRows = rows.reduce((a, b) => Math.max(a, b));
  return {
    numberOf,
    mostRows,
    isFree: rows.length === groups.length && mostRows <= UNCUT_ROWS,
    distinct: canCount ? (rows.reduce((a, b) => a + b) * rows.length) / groups.length : undefined,
  };
}
