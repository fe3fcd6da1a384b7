import { isDeepStrictEqual } from 'node:util';
import { columnValues, gatherColumn, type Scratch } from '@millrace/columns';
import { type Column, UNDEFINED } from '@millrace/core';
import { interleave, type Part } from './operands/interleave.ts';
import { scalar, withMissingAs } from './operands/operand.ts';
import { asColumn } from './operands/stored.ts';

/**
 * Restores the types and digits of a called function's results. A row that equals what the function saw of one of the
 * `sources` gets that source's own value. With `wholly`, that is done only if every row matches.
 */
export function withCopiedValues(
  scratch: Scratch,
  results: Column,
  sources: readonly Column[],
  length: number,
  wholly: boolean,
): Column {
  const rows = { scratch, length };
  const made = columnValues(scratch.arena, results, length);
  const parts: Part[] = [];
  let open = { picks: scratch.i32(length), count: length };
  for (let row = 0; row < length; row++) open.picks[row] = row;
  for (const source of sources) {
    const seen = columnValues(scratch.arena, source, length);
    const [same, others] = [scratch.i32(open.count), scratch.i32(open.count)];
    let count = 0;
    for (let i = 0; i < open.count; i++) {
      const row = open.picks[i];
      const isSame =
        Object.is(made[row], seen[row]) || (typeof seen[row] === 'object' && isDeepStrictEqual(made[row], seen[row]));
      if (isSame) same[count++] = row;
      else others[i - count] = row;
    }
    const own = withMissingAs(rows, source, UNDEFINED);
    if (count === length) return own;
    if (wholly) return results;
    parts.push({ picks: same, count, operand: gatherColumn(scratch, own, same, count) });
    open = { picks: others, count: open.count - count };
  }
  if (open.count === length) return results;
  const first = made[open.picks[0]];
  const isConstant =
    typeof first === 'number' && open.picks.subarray(0, open.count).every((row) => Object.is(made[row], first));
  parts.push({ ...open, operand: isConstant ? scalar(first) : gatherColumn(scratch, results, open.picks, open.count) });
  return asColumn(rows, interleave(rows, parts), 'final') ?? results;
}
