import {
  type Aggregator,
  type DataType,
  inputOf,
  type Key,
  type Member,
  type NamedAggregators,
  placeOf,
  type Selector,
  type UserFunction,
} from '@millrace/core';
import { columnOf, fieldsOf } from '../analysis/columns.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import type { Sizes } from '../analysis/sizes.ts';
import { rewrite } from '../graph.ts';
import { givesLeftRecords, mayBeMissing, type Operator, type OperatorOf, sharedKeyFields } from '../operators.ts';

/** With fewer rows in a group, folding them costs more than shuffling and joining them would. */
export const FEWEST_ROWS_A_GROUP = 4;
/** A smaller other side is broadcast, and joining a row then costs less than folding it. */
const MOST_BROADCAST_ROWS = 1_000_000;

type Aggregate = OperatorOf<'aggregate'>;
type Result = Aggregator<Selector, UserFunction>;

export interface Analyses {
  readonly functions: FunctionCatalog;
  readonly types: RowTypes;
  readonly sizes: Sizes;
}

/**
 * Eager aggregation. Where an aggregate of a join folds only one side's values, that side is first folded by the join's
 * key, so that far fewer rows are shuffled and joined. The aggregate then combines those partial results.
 */
export function aggregateEarly(roots: readonly Operator[], analyses: Analyses): Operator[] {
  return rewrite(roots, (aggregate, isShared) => {
    if (aggregate.kind !== 'aggregate') return aggregate;
    const { order, combine, partitioner } = aggregate.grouped;
    if (order.length > 0 || combine !== 'auto' || partitioner) return aggregate;
    const input = inputOf(aggregate);
    const join = input.kind === 'project' && input.edit.kind === 'select' && !isShared(input) ? inputOf(input) : input;
    if (join.kind !== 'join' || isShared(join) || join.fn || join.strategy !== 'auto') return aggregate;
    if (givesLeftRecords(join) || join.type === 'full') return aggregate;
    return foldingSide(aggregate, join, 1, analyses) ?? foldingSide(aggregate, join, 0, analyses) ?? aggregate;
  });
}

/** Whether folding in two steps gives the very same value. A partial sum of floats would be rounded. */
export function isDecomposable(result: Result, type: DataType): boolean {
  if (result.kind === 'min' || result.kind === 'max') return !result.rankedAs && type.kind !== 'any';
  if (result.kind !== 'sum') return result.kind === 'count';
  return type.kind === 'decimal' ? type.scale > 0 && type.precision <= 18 : type.kind === 'integer' && type.bits <= 32;
}

/** What makes a result of the partial ones in `of`. */
export function combining(result: Result, of: Selector): Result {
  if (result.kind !== 'count') return { ...result, of } as Result;
  // Where an outer join has found no match, there is one row, and it has no value.
  return { kind: 'count', of, addsCounts: { ifNull: result.of ? 0 : 1 } };
}

function foldingSide(aggregate: Aggregate, join: OperatorOf<'join'>, side: number, analyses: Analyses) {
  const { functions, types, sizes } = analyses;
  const [folded, other] = [inputOf(join, side), inputOf(join, 1 - side)];
  const rows = types.of(folded);
  const [own, others, visible] = [folded, other, inputOf(aggregate)].map((operator) => fieldsOf(types.of(operator)));
  const shared = sharedKeyFields(join);
  if (!own || !others || !visible || own.some((field) => others.includes(field) && !shared.includes(field))) return;
  const isOwn = (member: Member) => own.includes(member as string);
  const fieldOf = (part: Selector) => (part.kind === 'field' ? part.name : undefined);

  const joinKey = (side === 0 ? join.left : join.right).parts.map(fieldOf);
  if (joinKey.length === 0 || !joinKey.every((field) => field !== undefined && isOwn(field))) return;
  const key = new Set(joinKey as string[]);
  for (const part of aggregate.grouped.key.parts) {
    const facts = part.kind === 'function' ? functions.facts(part.fn, 'selector') : undefined;
    const reads = facts ? facts.reads[0] : [fieldOf(part)];
    if (facts?.pure === false || !reads?.every((member) => visible.includes(member as string))) return;
    for (const field of (reads as string[]).filter(isOwn)) {
      // A function can tell apart values that are one key, such as 0 and -0.
      if (facts && !['integer', 'string', 'date', 'boolean'].includes(columnOf(rows, field).type.kind)) return;
      key.add(field);
    }
  }
  const foldsOwnValues = aggregate.aggregators.every(({ aggregator }) => {
    if (aggregator.kind === 'custom' || !aggregator.of) return aggregator.kind === 'count';
    const field = fieldOf(aggregator.of);
    if (field === undefined || !isOwn(field) || !visible.includes(field) || shared.includes(field)) return false;
    return isDecomposable(aggregator, columnOf(rows, field).type);
  });
  if (!foldsOwnValues || !(mayBeMissing(join, side) || sizes.of(other).rows > MOST_BROADCAST_ROWS)) return;

  const parts = [...key].map(placeOf);
  const groups = sizes.keySide(folded, parts).distinct.reduce<number>((all, count) => all * (count ?? Infinity), 1);
  const { rows: count } = sizes.of(folded);
  // A side that is the smaller could be broadcast, or be the table, as it is.
  if (groups * FEWEST_ROWS_A_GROUP > count || count <= sizes.of(other).rows) return;

  const partials: NamedAggregators<Selector, UserFunction> = aggregate.aggregators.map(({ name, aggregator }) => {
    let partial = `partial ${name}`;
    while (own.includes(partial) || others.includes(partial)) partial = `'${partial}`;
    return { name: partial, aggregator };
  });
  const early: Aggregate = {
    ...aggregate,
    grouped: { ...aggregate.grouped, key: { form: 'array', parts } satisfies Key<Selector> },
    aggregators: partials,
    inputs: [folded],
  };
  const aggregators = aggregate.aggregators.map(({ name, aggregator }, at) => ({
    name,
    aggregator: combining(aggregator, placeOf(partials[at].name)),
  }));
  return { ...aggregate, aggregators, inputs: [{ ...join, inputs: join.inputs.with(side, early) }] };
}
