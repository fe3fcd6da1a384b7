import type { BlockGrid, BlockRange } from '@millrace/core';

const MOST_ROWS = 32;
const MOST_COLUMNS = 64;
const MOST_RANGES = 128;

/** Sums an exchange's blocks into a grid that is small enough to draw. */
export function gridOf(outputs: readonly { readonly bytes: ArrayLike<number> }[], partitions: number): BlockGrid {
  const maps = outputs.length;
  const mapsPerRow = Math.max(1, Math.ceil(maps / MOST_ROWS));
  const partitionsPerColumn = Math.ceil(partitions / MOST_COLUMNS);
  const bytes = Array.from({ length: Math.ceil(maps / mapsPerRow) }, () =>
    new Array<number>(Math.ceil(partitions / partitionsPerColumn)).fill(0),
  );
  for (let map = 0; map < maps; map++) {
    const row = bytes[Math.floor(map / mapsPerRow)];
    const sizes = outputs[map].bytes;
    for (let at = 0; at < sizes.length; at++) row[Math.floor(at / partitionsPerColumn)] += sizes[at];
  }
  return { maps, partitions, mapsPerRow, partitionsPerColumn, bytes };
}

/** The distinct rectangles that tasks read. If there are too many to draw, keeps those that split a partition. */
export function rangesToKeep(ranges: readonly BlockRange[], maps: number): BlockRange[] {
  const distinct = [...new Map(ranges.map((range) => [`${range.maps} ${range.partitions}`, range])).values()];
  if (distinct.length <= MOST_RANGES) return distinct;
  return distinct.filter(({ maps: [from, to] }) => to - from < maps).slice(0, MOST_RANGES);
}
