import { fieldOf } from '@millrace/core';
import { assumed, type ColumnType } from './columns.ts';
import type { Origin } from './uses.ts';

const MOST_SAMPLED = 8192;
/** With fewer repeats than this, a sample says only that there are many keys. */
const FEWEST_REPEATS = 3;
const COUNTLESS = 2_000_000;
/** A smaller sample could miss a value that many rows have. */
const FEWEST_SAMPLED = 512;
const LEAST_DIFFERENT = 0.9;
/** A very wide record is not searched to its end. */
const MOST_COLUMNS = 16;

/**
 * Estimates how many distinct keys a source has, from its sample, if all the key's columns come from that source. It is
 * infinite if nothing suggests that keys repeat, and `many` if the sample is too small to tell.
 */
export function estimateDistinct(key: readonly ColumnType[]): number | 'many' | undefined {
  const source = key[0]?.origin?.source;
  const members = key.flatMap(({ origin }) => (origin && origin.source === source ? [origin.member] : []));
  if (!source || members.length < key.length) return undefined;
  const sample = assumed(source).sample().slice(0, MOST_SAMPLED);
  // A sample that was taken for a filter has only the columns that the filter reads.
  if (source.schema && !members.every((member) => Object.hasOwn(sample[0] ?? {}, member))) return undefined;
  const columns = members.map((member) => sample.map((record) => fieldOf(record, member)?.valueOf() ?? null));
  const isNested = (value: unknown) => typeof value === 'object' && value !== null;
  if (sample.length === 0 || columns.some((values) => values.some(isNested))) return undefined;

  // Two keys that collide here only make the estimate a little low.
  const keys = extrapolate(sample.map((_, row) => columns.map((values) => values[row]).join('\0')));
  if (keys.repeats >= FEWEST_REPEATS) return keys.distinct;
  // Each column alone may still repeat, and together they bound the keys better than the sample's size does.
  const combinations = columns.reduce((product, values) => product * extrapolate(values).distinct, 1);
  return combinations > COUNTLESS ? Number.POSITIVE_INFINITY : 'many';
}

/** The keys of a source that is in their order, where the sample shows each in one run of rows, and so only the first few. */
export function estimateRuns({ source, member }: Origin): number | undefined {
  const { rows, sample } = assumed(source);
  const values = sample()
    .slice(0, MOST_SAMPLED)
    .map((record) => fieldOf(record, member)?.valueOf());
  const runs = values.filter((value, row) => row === 0 || value !== values[row - 1]);
  const isInRuns = runs.length > FEWEST_REPEATS && new Set(runs).size === runs.length;
  return isInRuns && rows !== null ? (rows * runs.length) / values.length : undefined;
}

/** The place of a column in which nearly every sampled row has a value of its own, as in an id, or -1. */
export function findNearlyUnique(columns: readonly ColumnType[]): number {
  return columns.slice(0, MOST_COLUMNS).findIndex(({ origin }) => {
    const sample = origin ? assumed(origin.source).sample().slice(0, MOST_SAMPLED) : [];
    if (!origin || sample.length < FEWEST_SAMPLED) return false;
    const values = new Set(sample.map((record) => fieldOf(record, origin.member)?.valueOf()));
    return values.size >= sample.length * LEAST_DIFFERENT && ![...values].some((value) => typeof value === 'object');
  });
}

/**
 * A sample holds few of the values, but its repeats show how many it missed: with `once` values seen once and `twice`
 * seen twice, about `once² / (2 × twice)` more exist. This is Chao's estimator, in its form that allows for no repeats.
 */
function extrapolate(values: readonly unknown[]): { distinct: number; repeats: number } {
  const counts = new Map<unknown, number>();
  for (const value of values) counts.set(value, (counts.get(value) ?? 0) + 1);
  let [once, twice] = [0, 0];
  for (const count of counts.values()) {
    if (count === 1) once++;
    else if (count === 2) twice++;
  }
  return { distinct: counts.size + (once * (once - 1)) / (2 * (twice + 1)), repeats: values.length - counts.size };
}
