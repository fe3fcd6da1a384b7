import type { PlannedFunction } from '@millrace/core';
import { fieldsOf } from '../analysis/columns.ts';
import { mergedNames } from '../analysis/row-types.ts';
import { givesLeftRecords, mayBeMissing, type OperatorOf, sharedKeyFields } from '../operators.ts';
import { forwardedBy, keepLayout, NOTHING_KEPT, type Renaming, renamingOf } from '../rules/keep-layout.ts';
import type { Builder, Stream } from './builder.ts';
import type { Layout } from './layout.ts';

/** Bounds what a long run of joins on one key piles up. */
const MOST_PARTITIONINGS = 8;

/**
 * A join leaves rows in their tasks, so its result is partitioned as each side was, as far as it keeps that side's
 * values. No join promises an order.
 */
export function joinedLayout(
  builder: Builder,
  join: OperatorOf<'join'>,
  fn: PlannedFunction | undefined,
  streams: readonly Stream[],
): Layout {
  const layouts = streams.map(({ layout }, side) => keepLayout(layout, keptByJoin(builder, join, fn, side)));
  const partitionings = new Map(
    layouts.flatMap((layout) => layout.partitionings).map((held) => [JSON.stringify(held), held]),
  );
  return {
    partitionings: [...partitionings.values()].slice(0, MOST_PARTITIONINGS),
    order: [],
    arranged: layouts.some((layout) => layout.arranged),
  };
}

function keptByJoin(
  builder: Builder,
  join: OperatorOf<'join'>,
  fn: PlannedFunction | undefined,
  side: number,
): Renaming {
  if (givesLeftRecords(join)) return side === 0 ? (term) => term : NOTHING_KEPT;
  if (mayBeMissing(join, side)) return NOTHING_KEPT;
  if (fn) return forwardedBy(fn, side);
  const [left, right] = [fieldsOf(builder.inputRows(0)), fieldsOf(builder.inputRows(1))];
  const unchanged = [...sharedKeyFields(join), ...((side === 0 && left) || [])];
  const suffixed = side === 1 && left && right ? mergedNames(join, left, right) : [];
  return renamingOf([...unchanged.map((field) => [field, field] as const), ...suffixed]);
}
