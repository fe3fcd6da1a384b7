import { type Column, type ColumnOf, type Spans, TYPES } from '@millrace/core';
import { hasNulls, isColumn, type Operand, type Rows, seenAs } from '../operands/operand.ts';
import { floatColumn, numbersOf, type Term, term, termOf } from './numbers.ts';
import { addresses, stringsAt, textColumn, textOf } from './text.ts';

/** The getters that `dateFields` knows, in its order. */
const UTC_GETTERS = ['FullYear', 'Month', 'Date', 'Day', 'Hours', 'Minutes', 'Seconds', 'Milliseconds'];
const ISO_LENGTH = 24;
const DAY_MILLIS = 86_400_000;
const KEPT_DAYS = 1024;

/** No column holds an invalid date. */
function instants({ length }: Rows, millis: Float64Array): ColumnOf<'i53'> | undefined {
  for (let row = 0; row < length; row++) if (Number.isNaN(millis[row])) return undefined;
  return { kind: 'i53', type: TYPES.instant, values: millis };
}

/** `Date.parse`. The kernel knows the forms of ISO 8601 that do not depend on the time zone. */
export function parsedMillis(rows: Rows, text: Spans, parse: (text: string) => number = Date.parse): Float64Array {
  const { scratch, length } = rows;
  const [values, picks] = [scratch.f64(length), scratch.i32(length)];
  const count = scratch.arena.kernels.textToMillis(...addresses(text), length, values.byteOffset, picks.byteOffset);
  for (const [i, string] of stringsAt(rows, text, { picks, count }).entries()) values[picks[i]] = parse(string);
  return values;
}

/** `new Date(value)` */
export function newDate(rows: Rows, value: Operand): Column | undefined {
  const text = textOf(rows, value);
  if (text) return instants(rows, parsedMillis(rows, text));
  const millis = termOf(rows, value);
  return millis && instants(rows, numbersOf(rows, term('Math.trunc(clip(', millis, ')) + 0')));
}

/** The milliseconds of an operand that is a `Date` in every row. */
export function millisOf(rows: Rows, operand: Operand): Term | undefined {
  return isColumn(operand) && seenAs(operand) === 'date' && !hasNulls(rows, operand)
    ? termOf(rows, operand)
    : undefined;
}

/** How far the local clock is ahead at an instant. `getTimezoneOffset` would leave out the seconds of old offsets. */
function offsetAt(millis: number): number {
  const date = new Date(millis);
  const days = ((date.getDay() - date.getUTCDay() + 8) % 7) - 1;
  const minutes = (days * 24 + date.getHours() - date.getUTCHours()) * 60 + date.getMinutes() - date.getUTCMinutes();
  return (minutes * 60 + date.getSeconds() - date.getUTCSeconds()) * 1000;
}

/**
 * Converts instants to local wall-clock time. Clocks change at most once a day, so a day that starts and ends with one
 * offset has it throughout.
 */
function localMillis({ scratch, length }: Rows, millis: Float64Array): Float64Array {
  const out = scratch.f64(length);
  const [days, offsets] = [scratch.f64(KEPT_DAYS).fill(Number.NaN), scratch.f64(KEPT_DAYS)];
  for (let row = 0; row < length; row++) {
    const day = Math.floor(millis[row] / DAY_MILLIS);
    const place = day & (KEPT_DAYS - 1);
    if (days[place] !== day) {
      const offset = offsetAt(day * DAY_MILLIS);
      days[place] = day;
      offsets[place] = offset === offsetAt((day + 1) * DAY_MILLIS) ? offset : Number.NaN;
    }
    out[row] = millis[row] + (Number.isNaN(offsets[place]) ? offsetAt(millis[row]) : offsets[place]);
  }
  return out;
}

export function dateMethod(rows: Rows, name: string, millis: Term): Column | undefined {
  const { scratch, length } = rows;
  const { kernels } = scratch.arena;
  if (name === 'getTime' || name === 'valueOf') return floatColumn(numbersOf(rows, millis));
  if (name === 'toISOString') {
    const out = scratch.spans(length);
    const into = [scratch.allocate(length * ISO_LENGTH), ...addresses(out)] as const;
    return kernels.millisToText(numbersOf(rows, millis).byteOffset, length, ...into) ? textColumn(out) : undefined;
  }
  const field = UTC_GETTERS.findIndex((getter) => name === `getUTC${getter}` || name === `get${getter}`);
  if (field < 0) return undefined;
  const utc = numbersOf(rows, millis);
  const values = name.startsWith('getUTC') ? utc : localMillis(rows, utc);
  const out = scratch.f64(length);
  return kernels.dateFields(values.byteOffset, length, field, out.byteOffset) ? floatColumn(out) : undefined;
}
