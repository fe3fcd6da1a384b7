import { inspect } from 'node:util';
import { type Arena, columnValues } from '@millrace/codec';
import { type Column, MillraceError } from '@millrace/core';
import type { AggregatorName } from './accumulator.ts';

function notANumber(values: readonly unknown[], { operator, call }: AggregatorName): MillraceError {
  const others = values.filter((value) => value != null && typeof value !== 'number' && typeof value !== 'bigint');
  // In a column of text that is mostly digits, the cell that does not look like a number is the one to show.
  const culprit = others.find((value) => typeof value !== 'string' || Number.isNaN(Number(value))) ?? others[0];
  const cure =
    typeof culprit === 'string'
      ? 'Derive a number from it with Number(). If it comes from a CSV file, you can also declare the column in `types`, with `thousands`, `decimal` or `nulls` where its cells need them.'
      : 'Convert it with a function first.';
  const shown = inspect(culprit, { maxStringLength: 200, depth: 1, breakLength: Infinity });
  return new MillraceError('BAD_VALUE', `${call} in ${operator} needs numbers, but met ${shown}. ${cure}`, {
    operator,
  });
}

/** A column that must hold only numbers, bigints and nulls. */
export function checkedNumbers(
  arena: Arena,
  column: Column,
  length: number,
  name: AggregatorName,
): ArrayLike<number | bigint | null | undefined> {
  const values = columnValues(arena, column, length);
  for (let row = 0; row < length; row++) {
    const value = values[row];
    if (value != null && typeof value !== 'number' && typeof value !== 'bigint')
      throw notANumber(Array.from(values), name);
  }
  return values as ArrayLike<number | bigint | null | undefined>;
}
