import {
  type Column,
  type DateType,
  type DateUnit,
  NULL,
  nanosPerTick,
  parseIsoDate,
  TYPES,
  truncationOf,
} from '@millrace/core';
import { isColumn, type Operand, type Rows, seenAs } from '../operands/operand.ts';
import { parsedMillis } from './dates.ts';
import { MOST_MILLIS, numbersOf, term, termOf } from './numbers.ts';
import { spansOf } from './text.ts';

const DAY_LENGTH = '2024-03-01'.length;

function timesOf(rows: Rows, column: Column): { millis: Float64Array; type: DateType } | undefined {
  const seen = seenAs(column);
  if (seen === 'string') {
    const text = spansOf(rows, column);
    const counts = [0, 0];
    for (let row = 0; row < rows.length; row++)
      if (!column.nulls?.[row]) counts[Number(text.end[row] - text.start[row] === DAY_LENGTH)]++;
    if (counts[0] > 0 && counts[1] > 0) return undefined;
    return { millis: parsedMillis(rows, text, parseIsoDate), type: counts[1] > 0 ? TYPES.date : TYPES.instant };
  }
  const millis = seen === 'date' || seen === 'number' ? termOf(rows, column) : undefined;
  if (!millis) return undefined;
  if (seen === 'date') return { millis: numbersOf(rows, millis), type: column.type as DateType };
  return { millis: numbersOf(rows, term('Math.trunc(clip(', millis, '))')), type: TYPES.instant };
}

/** Core's `truncateDate`, for a column of times that are all of one type. */
export function truncatedDates(rows: Rows, [column, unit, zone]: readonly Operand[]): Column | undefined {
  const { scratch, length } = rows;
  if (!isColumn(column) || unit.kind !== 'scalar' || zone.kind !== 'scalar') return undefined;
  const times = timesOf(rows, column);
  if (!times) return undefined;
  const { type, truncate, step } = truncationOf(times.type, unit.value as DateUnit, zone.value as string | undefined);
  const [{ millis }, tick] = [times, nanosPerTick(type) / 1e6];
  const values = scratch.f64(length);
  const nulls = column.nulls && scratch.u8(length).fill(0);
  for (let row = 0; row < length; row++) {
    if (nulls && column.nulls?.[row]) {
      nulls[row] = NULL;
      values[row] = 0;
      continue;
    }
    // Leave invalid and extreme times to JavaScript.
    if (!(Math.abs(millis[row]) < MOST_MILLIS / 2)) return undefined;
    // A call would allocate for its argument and its result. Adding 0 turns -0 into 0.
    values[row] = (step ? Math.floor(millis[row] / step) * step + 0 : truncate(millis[row])) / tick;
  }
  return { kind: 'i53', type, values, nulls };
}
