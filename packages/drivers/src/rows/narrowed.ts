import type { Batch, Member } from '@millrace/core';

/** `batch` with only the columns that hold `members`. An array keeps its indexes, so only its end can go. */
export function narrowed(batch: Batch, members: readonly Member[] | null): Batch {
  const { shape, columns } = batch;
  if (!members || shape.kind === 'value') return batch;
  const names = new Set(members.map(String));
  if (shape.kind === 'array') {
    const length = columns.findLastIndex((_, i) => names.has(String(i))) + 1;
    return { ...batch, shape: { kind: 'array', length }, columns: columns.slice(0, length) };
  }
  const fields = shape.fields.filter((field) => names.has(field));
  return { ...batch, shape: { kind: 'object', fields }, columns: columns.filter((_, i) => names.has(shape.fields[i])) };
}
