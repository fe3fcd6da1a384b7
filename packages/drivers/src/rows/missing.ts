import type { Scratch } from '@millrace/codec';
import { type Column, NULL } from '@millrace/core';

/** The column for a field that every result has: where the record lacked it, it is null. */
export function missingAsNull(scratch: Scratch, column: Column, length: number): Column {
  if (!column.nulls) return column;
  const nulls = scratch.u8(length);
  for (let row = 0; row < length; row++) nulls[row] = Math.min(column.nulls[row], NULL);
  return { ...column, nulls };
}
