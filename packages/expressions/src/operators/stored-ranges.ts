import { frameOf, type IntegerType, valueOfInteger } from '@millrace/columns';
import { nanosPerTick } from '@millrace/core';
import { MOST_MILLIS } from './numbers.ts';

export type Ordering = '<' | '<=' | '===' | '>=' | '>';

const LARGEST = 2n ** 63n - 1n;
const MOST_KEPT = 256;
const kept = new Map<string, readonly [bigint, bigint]>();

/** The largest integer of a type that stands for a value: a `Date` beyond it is invalid. */
export function largestStored(type: IntegerType): bigint {
  if (type.kind === 'boolean') return 1n;
  if (type.kind !== 'date' && type.kind !== 'timestamp') return LARGEST;
  const ticks = (BigInt(MOST_MILLIS) * 1_000_000n) / BigInt(nanosPerTick(type));
  return ticks < LARGEST ? ticks : LARGEST;
}

function findRange(type: IntegerType, op: Ordering, bound: number | bigint): readonly [bigint, bigint] {
  const seen = (stored: bigint) => valueOfInteger(type, stored, 'function') as number | bigint;
  const most = largestStored(type);
  const least = type.kind === 'boolean' ? 0n : most === LARGEST ? -most - 1n : -most;
  const firstWhere = (holds: (value: number | bigint) => boolean) => {
    let [low, high] = [least, most + 1n];
    while (low < high) {
      const middle = (low + high) >> 1n;
      if (holds(seen(middle))) high = middle;
      else low = middle + 1n;
    }
    return low;
  };
  const [reaches, passes] = [firstWhere((value) => value >= bound), firstWhere((value) => value > bound)];
  if (op === '<' || op === '<=') return [least, (op === '<' ? reaches : passes) - 1n];
  if (op === '>' || op === '>=') return [op === '>' ? passes : reaches, most];
  const isSameKind = reaches < passes && (type.kind === 'boolean' || typeof seen(reaches) === typeof bound);
  return isSameKind ? [reaches, passes - 1n] : [1n, 0n];
}

/**
 * The first and last stored integer for which `value op bound` holds. The value that a function sees never decreases as
 * the integer rises, so a binary search with JavaScript's own comparison finds them, and no row is converted.
 */
export function storedRange(type: IntegerType, op: Ordering, bound: number | bigint): readonly [bigint, bigint] {
  const key = `${frameOf(type)} ${op} ${typeof bound} ${bound}`;
  const range = kept.get(key) ?? findRange(type, op, bound);
  if (kept.size === MOST_KEPT) kept.clear();
  kept.set(key, range);
  return range;
}

const bits = new DataView(new ArrayBuffer(8));

/** The next float above a number that is not NaN or `Infinity`. */
function nextAbove(value: number): number {
  if (value === 0) return Number.MIN_VALUE;
  bits.setFloat64(0, value);
  bits.setBigInt64(0, bits.getBigInt64(0) + (value > 0 ? 1n : -1n));
  return bits.getFloat64(0);
}

/** The same, for floats. */
export function floatRange(op: Ordering, bound: number): readonly [number, number] {
  const far = Number.POSITIVE_INFINITY;
  if (op === '>') return bound === far ? [1, 0] : [nextAbove(bound), far];
  if (op === '<') return bound === -far ? [1, 0] : [-far, -nextAbove(-bound)];
  return [op === '<=' ? -far : bound, op === '>=' ? far : bound];
}
