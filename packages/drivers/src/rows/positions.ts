import { columnValues, decodeColumn, parseText, type Scratch } from '@millrace/columns';
import {
  type Column,
  Decimal,
  type Distance,
  isDate,
  MillraceError,
  nanosOfDate,
  nanosPerTick,
  TYPES,
} from '@millrace/core';

const MILLION = 1e6;

/**
 * Numbers or times as exact positions on a line, with times in milliseconds. What a float cannot hold in `whole`, such
 * as nanoseconds or a decimal's places, goes in `millionths`, so that equal distances compare as equal.
 */
export interface Positions {
  /** NaN for null. */
  readonly whole: Float64Array;
  readonly millionths: Float64Array;
}

/** How far apart two positions are. It is NaN if either is null. */
export function distance(whole: number, millionths: number, otherWhole: number, otherMillionths: number): number {
  if (whole === otherWhole) return Math.abs(millionths - otherMillionths) / MILLION;
  if (millionths === otherMillionths) return Math.abs(whole - otherWhole);
  return Math.abs((whole - otherWhole) * MILLION + (millionths - otherMillionths)) / MILLION;
}

function positionOf(value: unknown): [whole: number, millionths: number] | undefined {
  if (typeof value === 'number') return [value, 0];
  if (typeof value === 'bigint') return [Number(value), Number(value - BigInt(Number(value))) * MILLION];
  if (isDate(value)) return [value.getTime(), nanosOfDate(value)];
  if (!(value instanceof Decimal)) return undefined;
  const unit = 10n ** BigInt(value.scale);
  const whole = Number(value.unscaled / unit);
  return [whole, Number(value.unscaled - BigInt(whole) * unit) * 10 ** (6 - value.scale)];
}

/** What one of an `i53` column's ticks is, as a multiple or a fraction of a whole. */
function tickOf({ type }: Column): { times: number; per: number } {
  if (type.kind === 'decimal') return { times: 1, per: 10 ** type.scale };
  if (type.kind === 'float') return { times: 1, per: 1 };
  const nanos = type.kind === 'date' || type.kind === 'timestamp' ? nanosPerTick(type) : MILLION;
  return nanos >= MILLION ? { times: nanos / MILLION, per: 1 } : { times: 1, per: MILLION / nanos };
}

/** Whether a float is the nearest to a decimal of up to six places. */
function hasFewPlaces(value: number): boolean {
  return Math.abs(value) < 1e9 && Math.round(value * MILLION) / MILLION === value;
}

function mismatch(operator: string, value: unknown, limit: Distance | undefined): MillraceError {
  const problem =
    positionOf(value) === undefined
      ? `measures distances between numbers or times, but met ${JSON.stringify(String(value).slice(0, 80))}`
      : limit?.isTime
        ? 'was given a length of time, but met a number. Give a plain number, or make a Date of the field'
        : "was given a plain number, but met a time. Give a length of time, such as '7d' or '500ms'";
  return new MillraceError('TYPE_MISMATCH', `${operator} ${problem}.`, { operator });
}

/** Text is read as ISO 8601, unless `limit`, the distance that the job names, is a plain number. */
export function positionsOf(
  scratch: Scratch,
  given: Column,
  length: number,
  operator: string,
  limit?: Distance,
): Positions {
  const decoded = decodeColumn(scratch, given, length);
  const isSpelled = decoded.kind === 'utf8' && limit?.isTime !== false;
  const column = isSpelled ? parseText(scratch, decoded, length, { column: operator, type: TYPES.instant }) : decoded;
  const [whole, millionths] = [scratch.f64(length), scratch.f64(length).fill(0)];
  const isTime = column.type.kind === 'date' || column.type.kind === 'timestamp';
  if ((column.kind === 'f64' || column.kind === 'i53') && isTime === (limit?.isTime ?? isTime)) {
    const { times, per } = tickOf(column);
    const arePlainDecimals = column.type.kind === 'float' && column.type.scale !== undefined;
    for (let row = 0; row < length; row++) {
      const ticks = column.nulls?.[row] ? Number.NaN : column.values[row];
      if (arePlainDecimals && hasFewPlaces(ticks)) {
        whole[row] = Math.trunc(ticks);
        millionths[row] = Math.round((ticks - whole[row]) * MILLION);
        continue;
      }
      const rest = per === 1 || Number.isNaN(ticks) ? 0 : ticks % per;
      whole[row] = ((ticks - rest) / per) * times;
      millionths[row] = rest * (MILLION / per);
    }
    return { whole, millionths };
  }
  const values = columnValues(scratch.arena, column, length, 'exact');
  for (let row = 0; row < length; row++) {
    const value = values[row] ?? null;
    const position = value === null ? [Number.NaN, 0] : positionOf(value);
    if (!position || (value !== null && limit && limit.isTime !== isDate(value)))
      throw mismatch(operator, value, limit);
    [whole[row], millionths[row]] = position;
  }
  return { whole, millionths };
}
