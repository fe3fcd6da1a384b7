// Dates and booleans order and match as their text does if all are written in one way. This finds the cells that are
// not, and rewrites them.
import { type Column, ISO_TIME, type Spans } from '@millrace/core';
import type { Arena, Scratch } from '@millrace/kernels';
import { columnOf } from './column-builder.ts';
import { columnValues } from './records.ts';

/** Where a time has its `T` or its space. */
const AFTER_DAY = 10;

/** The places that tell how a date is written, apart from its length: its marks and its offset. */
function placesIn(date: string): number[] {
  const zone = date.length - (/[+-][\d:]+$/.exec(date.slice(AFTER_DAY))?.[0].length ?? 0);
  return [...[...date].keys()].filter((at) => at >= zone || (at >= AFTER_DAY && /[^\d:]/.test(date[at])));
}

/** The first row from `from` on that is not empty, and not written as the date or boolean `like` is; or `rows`. */
export function firstUnlike(arena: Arena, { start, end }: Spans, from: number, rows: number, like: string): number {
  const cells = [start.byteOffset, end.byteOffset, from, rows] as const;
  if (!/^\d/.test(like)) return arena.kernels.findOtherCase(...cells, like.charCodeAt(0), like.charCodeAt(1));
  const places = placesIn(like);
  const marks = arena.i32(places.length * 2 + 1);
  marks.set(places.flatMap((at) => [at, like.charCodeAt(at)]));
  const row = arena.kernels.findOtherLayout(...cells, like.length, marks.byteOffset, places.length);
  arena.free(marks.byteOffset);
  return row;
}

/** The test of `firstUnlike`, for single cells. */
export function unlike(like: string): (cell: string) => boolean {
  if (!/^\d/.test(like)) return (cell) => [0, 1].some((at) => cell[at] >= 'a' !== like[at] >= 'a');
  const places = placesIn(like);
  return (cell) => cell.length !== like.length || places.some((at) => cell[at] !== like[at]);
}

function offsetMs(zone = 'Z'): number {
  const minutes = zone === 'Z' ? 0 : 60 * Number(zone.slice(1, 3)) + Number(zone.slice(3).replace(':', ''));
  return minutes * (zone[0] === '-' ? -60_000 : 60_000);
}

/** A time keeps the digits that `like` has no place for. One with no zone counts as UTC. */
function timeLike(cell: string, like: string): string {
  const [own, wanted] = [ISO_TIME.exec(cell)?.groups, ISO_TIME.exec(like)?.groups];
  if (!own || !wanted) return cell;
  const clock = `${cell.slice(0, AFTER_DAY)}T${own.minute ?? '00:00'}:${own.second ?? '00'}`;
  const local = new Date(`${clock}Z`);
  // `Date` takes the 30th of February for a day in March.
  if (!local.toJSON()?.startsWith(clock)) return cell;
  const iso = new Date(local.getTime() - offsetMs(own.zone) + offsetMs(wanted.zone)).toISOString();
  if (!/^\d/.test(iso)) return cell;
  const fraction = (own.fraction ?? '').replace(/0+$/, '').padEnd(wanted.fraction?.length ?? 0, '0');
  const seconds = iso.slice(16, 19) + (fraction && `.${fraction}`);
  const time = iso.slice(11, 16) + (seconds === ':00' && !wanted.second ? '' : seconds);
  const isDay = time === '00:00' && !wanted.minute;
  return iso.slice(0, AFTER_DAY) + (isDay ? '' : (like[AFTER_DAY] ?? 'T') + time + (wanted.zone ?? ''));
}

/** The cell as `like` would write its value. What is no time or boolean stays as it is. */
export function respelled(cell: string, like: string, isUnlike = unlike(like)): string {
  if (!isUnlike(cell)) return cell;
  if (/^\d/.test(like)) return timeLike(cell, like);
  if (!/^(true|false)$/i.test(cell)) return cell;
  const inCaseOf = (letter: string, text: string) => (letter >= 'a' ? text.toLowerCase() : text.toUpperCase());
  return inCaseOf(like[0], cell[0]) + inCaseOf(like[1], cell.slice(1));
}

export function respellColumn(scratch: Scratch, column: Column, length: number, like: string): Column {
  if (column.kind === 'utf8' && firstUnlike(scratch.arena, column.values, 0, length, like) === length) return column;
  const values = Array.from(columnValues(scratch.arena, column, length, 'exact')).slice(0, length);
  const isUnlike = unlike(like);
  const alike = values.map((value) => (typeof value === 'string' ? respelled(value, like, isUnlike) : value));
  return alike.every((value, row) => value === values[row]) ? column : columnOf(scratch, alike, 'A key');
}
