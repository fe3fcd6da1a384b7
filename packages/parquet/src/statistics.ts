import type { ScanCondition } from '@millrace/core';
import type { Statistics } from 'hyparquet';
import type { LeafType } from './leaf-type.ts';

type Bound = number | bigint | string;

/** What a column chunk's statistics prove. They leave out NaN, which meets no condition. */
export interface Extent {
  readonly least: Bound;
  readonly greatest: Bound;
  readonly mayHoldNull: boolean;
}

/** From here up, JavaScript's order of strings parts from Parquet's. */
const HIGH_UNIT = /[\ud800-\uffff]/;

export function extentOf(statistics: Statistics | undefined, { plain }: LeafType): Extent | undefined {
  if (!statistics || !plain) return undefined;
  // The older `min` and `max` compare bytes as signed, which is right only for numbers.
  const least = statistics.min_value ?? (plain === 'text' ? undefined : statistics.min);
  const greatest = statistics.max_value ?? (plain === 'text' ? undefined : statistics.max);
  // A bound that was cut short in the middle of a character no longer says where it lay.
  const isSound = (bound: unknown): bound is Bound =>
    typeof bound === 'string'
      ? !bound.includes('\ufffd')
      : typeof bound === 'bigint' || (typeof bound === 'number' && !Number.isNaN(bound));
  return isSound(least) && isSound(greatest)
    ? { least, greatest, mayHoldNull: statistics.null_count !== 0n }
    : undefined;
}

function mayMeet(least: Bound, greatest: Bound, { op, value }: ScanCondition): boolean {
  if (op === '<') return least < value;
  if (op === '<=') return least <= value;
  if (op === '>') return greatest > value;
  if (op === '>=') return greatest >= value;
  return least <= value && greatest >= value;
}

/** Whether no value in the extent can meet the condition. */
export function rulesOut(extent: Extent | undefined, condition: ScanCondition): boolean {
  const { op, value } = condition;
  if (!extent || (typeof value === 'string') !== (typeof extent.least === 'string')) return false;
  if (typeof value === 'string' && HIGH_UNIT.test(value)) return false;
  // JavaScript orders a null as 0.
  if (extent.mayHoldNull && op !== '===' && mayMeet(0, 0, condition)) return false;
  return !mayMeet(extent.least, extent.greatest, condition);
}
