import { compose, type UserFunction } from '@millrace/core';
import type { PlannedAggregator } from '../aggregators.ts';
import { type Compare, compare, copy, type Read, readerOf } from './portable.ts';

/** Starts a group. The function that it gives takes each record in turn, and gives that record's result. */
export type Scan = () => Read;

/** Like a `Scan`, but of the values that are not null. */
type ValueScan = () => (value: never) => unknown;

const counting: ValueScan = () => {
  let count = 0;
  return () => ++count;
};

/** Neumaier's compensated sum. Bigints are added apart, and the sum is a bigint for as long as all values are. */
function summing(divide: boolean): ValueScan {
  return () => {
    let [count, sum, lost, whole, exact] = [0, 0, 0, 0n, true];
    return (value: number | bigint) => {
      count++;
      if (typeof value === 'bigint') whole += value;
      else {
        const next = sum + value;
        lost += Math.abs(sum) >= Math.abs(value) ? sum - next + value : value - next + sum;
        sum = next;
        exact = false;
      }
      if (exact && !divide) return whole;
      const total = (Number.isFinite(sum) ? sum + lost : sum) + Number(whole);
      return divide ? total / count : total;
    };
  };
}

/** Welford's method. */
const deviating: ValueScan = () => {
  let [count, mean, squares] = [0, 0, 0];
  return (value: number | bigint) => {
    const step = Number(value) - mean;
    mean += step / ++count;
    squares += step * (Number(value) - mean);
    return count < 2 ? null : Math.sqrt(squares / (count - 1));
  };
};

function keeping(kind: 'min' | 'max' | 'first' | 'last', order: Compare): ValueScan {
  return () => {
    let kept: unknown = null;
    return (value: unknown) => {
      const beats = kind === 'min' ? order(value, kept) < 0 : kind === 'max' ? order(value, kept) > 0 : kind === 'last';
      if (kept === null || beats) kept = value;
      return kept;
    };
  };
}

const listing: ValueScan = () => {
  const values: unknown[] = [];
  return (value: unknown) => {
    values.push(value);
    return values;
  };
};

/** Keeps the values sorted, for the quantile `q`, or with null for the number of different ones. */
function ranking(q: number | null, order: Compare): ValueScan {
  return () => {
    // Short sorted runs, one after another, so that an insertion moves few values however many there are.
    const runs: unknown[][] = [];
    let count = 0;
    const firstNotBefore = (length: number, at: (i: number) => unknown, value: unknown) => {
      let [low, high] = [0, length];
      while (low < high) {
        const middle = (low + high) >>> 1;
        if (order(at(middle), value) < 0) low = middle + 1;
        else high = middle;
      }
      return low;
    };
    const numberAt = (place: number) => {
      let [run, rest] = [0, place];
      while (rest >= runs[run].length) rest -= runs[run++].length;
      return Number(runs[run][rest]);
    };
    return (value: unknown) => {
      if (count === 0) runs.push([]);
      const r = firstNotBefore(runs.length - 1, (i) => runs[i].at(-1), value);
      const run = runs[r];
      const place = firstNotBefore(run.length, (i) => run[i], value);
      if (q === null && place < run.length && order(run[place], value) === 0) return count;
      run.splice(place, 0, value);
      if (run.length > 4096) runs.splice(r + 1, 0, run.splice(2048));
      count++;
      if (q === null) return count;
      const at = (count - 1) * q;
      const [below, above] = [numberAt(Math.floor(at)), numberAt(Math.ceil(at))];
      return below === above ? below : below + (above - below) * (at % 1);
    };
  };
}

function skippingNulls(start: ValueScan, read: Read, empty: 0 | null, numeric: boolean, copyOf: Read): Scan {
  return () => {
    const add = start();
    let result: unknown = empty;
    return (record) => {
      const value = read(record);
      if (value === null) return copyOf(result);
      if (numeric && typeof value !== 'number' && typeof value !== 'bigint') {
        throw new TypeError(
          `this running aggregate needs numbers, but got the ${typeof value} '${String(value).slice(0, 80)}'`,
        );
      }
      result = add(copyOf(value) as never);
      return copyOf(result);
    };
  };
}

function folding(init: UserFunction, add: UserFunction, finish: UserFunction | null, copyOf: Read): Scan {
  return () => {
    let state = init();
    return (record) => {
      state = add(state, copyOf(record));
      return finish === null ? copyOf(state) : finish(copyOf(state));
    };
  };
}

export function runningScan(aggregator: PlannedAggregator): Scan {
  if (aggregator.kind === 'custom') {
    return compose(folding, aggregator.init, aggregator.add, aggregator.finish ?? null, copy);
  }
  const read = aggregator.of === undefined ? () => true : readerOf(aggregator.of);
  const ofValues = (scan: ValueScan, empty: 0 | null) => compose(skippingNulls, scan, read, empty, false, copy);
  const ofNumbers = (scan: ValueScan) => compose(skippingNulls, scan, read, null, true, copy);
  switch (aggregator.kind) {
    case 'count':
      return ofValues(counting, 0);
    case 'countDistinct':
      return ofValues(compose(ranking, null, compare), 0);
    case 'list':
      return ofValues(listing, null);
    case 'min':
    case 'max':
    case 'first':
    case 'last':
      return ofValues(compose(keeping, aggregator.kind, compare), null);
    case 'sum':
    case 'mean':
      return ofNumbers(compose(summing, aggregator.kind === 'mean'));
    case 'stddev':
      return ofNumbers(deviating);
    case 'quantile':
      return ofNumbers(compose(ranking, aggregator.q, compare));
  }
}
