import { type IntegerType, valueOfInteger } from '@millrace/columns';
import type { DataType, ScanCondition } from '@millrace/core';
import { type IntegerRange, rangeOfDates } from '@millrace/tables';

/** A comparison of bytes with a constant. The bits of `passing` stand for less, equal and greater. */
export interface TextComparison {
  readonly constant: Uint8Array;
  readonly passing: number;
}

/** What the conditions on one field ask of its stored values. A value that fails it fails the job's filter. */
export type ValueTest = { readonly keepsNull: boolean } & (
  | ({ readonly kind: 'integers' } & IntegerRange)
  | { readonly kind: 'floats'; readonly low: number; readonly high: number }
  | { readonly kind: 'texts'; readonly comparisons: readonly TextComparison[] }
);

export const [LESS, EQUAL, GREATER] = [1, 2, 4];
const PASSING = { '<': LESS, '<=': LESS | EQUAL, '===': EQUAL, '>=': EQUAL | GREATER, '>': GREATER };
/** From here up, JavaScript's order of strings parts from that of their bytes. */
const HIGH_UNIT = /[\ud800-\uffff]/;
const WIDEST: IntegerRange = { low: -(2n ** 127n), high: 2n ** 127n - 1n };

/** Compares as JavaScript's operators do, whatever the two are. */
function orderOf(a: unknown, b: unknown): number {
  const [x, y] = [a, b] as number[];
  return x < y ? LESS : x > y ? GREATER : x >= y ? EQUAL : 0;
}

/** Whether a condition compares values of a type in their own order. Others are left to the filter, which may object. */
function applies({ op, value }: ScanCondition, type: DataType): boolean {
  const kind = (value as unknown) instanceof Date ? 'date' : typeof value;
  switch (type.kind) {
    case 'string':
    case 'time':
      return typeof value === 'string' && (op === '===' ? value.isWellFormed() : !HIGH_UNIT.test(value));
    case 'float':
      return kind === 'number';
    case 'boolean':
      return kind === 'boolean';
    case 'date':
    case 'timestamp':
      return op !== '===' && (kind === 'date' || kind === 'number');
    case 'integer':
    case 'decimal': {
      if (op !== '===') return kind === 'number' || kind === 'bigint';
      const isWhole = type.kind === 'integer' || type.scale === 0;
      const seesBigint = (type.kind === 'integer' && type.bigint) || (isWhole && Math.abs(Number(value)) >= 2 ** 53);
      return kind === (seesBigint ? 'bigint' : 'number');
    }
    default:
      return false;
  }
}

/** The least integer of a range for which `holds`, or the one after it. Once it holds, it must hold for all that follow. */
function leastThat({ low, high }: IntegerRange, holds: (stored: bigint) => boolean): bigint {
  let [from, to] = [low, high + 1n];
  while (from < to) {
    const middle = (from + to) >> 1n;
    if (holds(middle)) to = middle;
    else from = middle + 1n;
  }
  return from;
}

/**
 * The values that functions see increase with the stored integer, so a binary search finds the exact range that passes,
 * however they round.
 */
function integerRange(type: IntegerType, conditions: readonly ScanCondition[]): IntegerRange {
  let range = type.kind === 'date' || type.kind === 'timestamp' ? rangeOfDates(type) : WIDEST;
  if (type.kind === 'boolean') range = { low: 0n, high: 1n };
  for (const { op, value } of conditions) {
    const order = (stored: bigint) => orderOf(valueOfInteger(type, stored, 'function'), value);
    const passing = PASSING[op];
    const low = passing & LESS ? range.low : leastThat(range, (stored) => (order(stored) & (passing | GREATER)) !== 0);
    const after =
      passing & GREATER ? range.high + 1n : leastThat(range, (stored) => !(order(stored) & (passing | LESS)));
    range = { low, high: after - 1n };
  }
  return range;
}

/** The next float towards positive or negative infinity. */
function nextFloat(value: number, direction: 1 | -1): number {
  if (value === 0) return direction * Number.MIN_VALUE;
  const floats = Float64Array.of(value);
  new BigInt64Array(floats.buffer)[0] += BigInt(value > 0 ? direction : -direction);
  return floats[0];
}

function floatRange(conditions: readonly ScanCondition[]): { low: number; high: number } {
  let [low, high] = [-Infinity, Infinity];
  for (const { op, value } of conditions) {
    const bound = value as number;
    if (!(PASSING[op] & LESS)) low = Math.max(low, op === '>' ? nextFloat(bound, 1) : bound);
    if (!(PASSING[op] & GREATER)) high = Math.min(high, op === '<' ? nextFloat(bound, -1) : bound);
  }
  return { low, high };
}

/** The test for the conditions on a field of a type, if any of them can be used. */
export function testOf(type: DataType, all: readonly ScanCondition[]): ValueTest | undefined {
  const conditions = all.filter((condition) => applies(condition, type));
  if (conditions.length === 0) return undefined;
  const keepsNull = conditions.every(({ op, value }) => op !== '===' && (orderOf(null, value) & PASSING[op]) !== 0);
  if (type.kind === 'float') return { kind: 'floats', keepsNull, ...floatRange(conditions) };
  if (type.kind !== 'string' && type.kind !== 'time')
    return { kind: 'integers', keepsNull, ...integerRange(type as IntegerType, conditions) };
  const utf8 = new TextEncoder();
  const comparisons = conditions.map(({ op, value }) => ({
    constant: utf8.encode(value as string),
    passing: PASSING[op],
  }));
  return { kind: 'texts', keepsNull, comparisons };
}
