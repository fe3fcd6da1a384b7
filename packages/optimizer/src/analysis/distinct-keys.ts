import { fieldOf } from '@millrace/core';
import type { ColumnType } from './columns.ts';

const MOST_SAMPLED = 8192;

/**
 * Estimates how many different keys a source has, if all the key's columns come from one.
 *
 * A sample holds few of the keys, but its repeats show how many it missed: with `once` keys seen once and `twice`
 * seen twice, about `once² / (2 × twice)` more exist (Chao's estimator). With no repeats at all, nothing bounds them.
 */
export function estimateDistinct(key: readonly ColumnType[]): number | undefined {
  const source = key[0]?.origin?.source;
  const members = key.flatMap(({ origin }) => (origin && origin.source === source ? [origin.member] : []));
  if (!source || members.length < key.length) return undefined;
  const sample = source.sample().slice(0, MOST_SAMPLED);
  if (sample.length === 0) return undefined;

  const counts = new Map<string, number>();
  for (const record of sample) {
    const values = members.map((member) => fieldOf(record, member));
    if (values.some((value) => typeof value === 'object' && value !== null && !(value instanceof Date)))
      return undefined;
    const text = JSON.stringify(values.map((value) => String(value?.valueOf())));
    counts.set(text, (counts.get(text) ?? 0) + 1);
  }
  if (source.sampleIsAll && sample.length < MOST_SAMPLED) return counts.size;
  if (counts.size === sample.length) return Number.POSITIVE_INFINITY;
  const seen = (times: number) => [...counts.values()].filter((count) => count === times).length;
  const once = seen(1);
  return counts.size + (once * (once - 1)) / (2 * (seen(2) + 1));
}
