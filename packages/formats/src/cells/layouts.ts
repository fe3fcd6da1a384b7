// Whether dates or booleans are all written in one way, which is when their text orders and matches as they do.
import type { Arena } from '@millrace/columns';
import type { Spans } from '@millrace/core';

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

/** As `firstUnlike`, for one cell. */
export function isUnlike(cell: string, like: string): boolean {
  if (!/^\d/.test(like)) return [0, 1].some((at) => cell[at] >= 'a' !== like[at] >= 'a');
  return cell.length !== like.length || placesIn(like).some((at) => cell[at] !== like[at]);
}
