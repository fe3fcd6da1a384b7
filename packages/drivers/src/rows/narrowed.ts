import type { Batch, Member, Shape } from '@millrace/core';

interface Narrowing {
  readonly from: Shape;
  readonly shape: Shape;
  readonly places: readonly number[];
}

/** The last one for each list of members. A source's batches mostly share their shape. */
const known = new WeakMap<readonly Member[], Narrowing>();

function narrowing(from: Exclude<Shape, { kind: 'value' }>, members: readonly Member[]): Narrowing {
  const names = new Set(members.map(String));
  if (from.kind === 'array') {
    const all = Array.from({ length: from.length }, (_, i) => i);
    const length = all.findLastIndex((i) => names.has(String(i))) + 1;
    return { from, shape: { kind: 'array', length }, places: all.slice(0, length) };
  }
  const places = from.fields.flatMap((field, i) => (names.has(field) ? [i] : []));
  return { from, shape: { kind: 'object', fields: places.map((i) => from.fields[i]) }, places };
}

/** `batch` with only the columns that hold `members`. An array keeps its indexes, so only its end can go. */
export function narrowed(batch: Batch, members: readonly Member[] | null): Batch {
  const { shape, columns } = batch;
  if (!members || shape.kind === 'value') return batch;
  let last = known.get(members);
  if (last?.from !== shape) {
    last = narrowing(shape, members);
    known.set(members, last);
  }
  return { ...batch, shape: last.shape, columns: last.places.map((i) => columns[i]) };
}
