import { type Arena, columnValues } from '@millrace/columns';
import type { Column, KeyRange } from '@millrace/core';

/** Equal keys of these types are equal to a function too, so its order is one that both sides of a join agree on. */
const ORDERED = ['integer', 'float', 'string', 'date', 'timestamp'];

/** Widens a range to hold a column's values. It gives null if one has no place in a range. */
export function widened(range: KeyRange | undefined, arena: Arena, column: Column, length: number) {
  if (!ORDERED.includes(column.type.kind)) return null;
  const values = columnValues(arena, column, length);
  let [least, greatest] = range ?? [];
  for (let row = 0; row < length; row++) {
    const value = values[row]?.valueOf() as KeyRange[0] | undefined;
    if (value === undefined) continue;
    if (Number.isNaN(value)) return null;
    if (least === undefined || value < least) least = value;
    if (greatest === undefined || value > greatest) greatest = value;
  }
  return least === undefined || greatest === undefined ? range : ([least, greatest] as const);
}
