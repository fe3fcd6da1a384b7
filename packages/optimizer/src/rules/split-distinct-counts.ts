import { isDeepStrictEqual } from 'node:util';
import { inputOf, keyNames, nodesOf, placeOf } from '@millrace/core';
import { rewrite } from '../graph.ts';
import type { Operator, OperatorOf } from '../operators.ts';
import { type Analyses, combining, FEWEST_ROWS_A_GROUP, isDecomposable } from './aggregate-early.ts';

/** Fewer rows are counted sooner than another stage is started. */
const FEWEST_ROWS = 1000;
/** A combiner with more keys than this is so far out of cache that shuffling every row is as quick. */
const MOST_PAIRS = 500_000;
/** Equal values of these types cannot be told apart, so it does not matter which row's a result has. */
const CANONICAL = ['integer', 'string', 'date', 'boolean'];

/**
 * `countDistinct` has no combiner, so it shuffles every row, and gives each group to one thread. Where values repeat or
 * there is only one group, this first groups by the key and the value together, and then counts those groups.
 */
export function splitDistinctCounts(roots: readonly Operator[], analyses: Analyses): Operator[] {
  return rewrite(roots, (operator) => (operator.kind === 'aggregate' && inTwoSteps(operator, analyses)) || operator);
}

function inTwoSteps(aggregate: OperatorOf<'aggregate'>, { types, sizes }: Analyses): Operator | undefined {
  const { grouped, aggregators } = aggregate;
  const [value] = aggregators.flatMap(({ aggregator }) => (aggregator.kind === 'countDistinct' ? [aggregator.of] : []));
  if (!value || grouped.order.length > 0 || grouped.combine !== 'auto' || grouped.partitioner) return undefined;
  const input = inputOf(aggregate);
  const typeOf = (part: typeof value) => types.selected(types.of(input), part).type;
  const others = aggregators.filter(
    ({ aggregator }) => !isDeepStrictEqual(aggregator, { kind: 'countDistinct', of: value }),
  );
  const { parts } = grouped.key;
  const names = keyNames(grouped.key) ?? (grouped.key.form === 'single' ? ['key'] : undefined);
  const chosen = [...parts];
  for (const { aggregator } of others) {
    if (aggregator.kind === 'custom' || (aggregator.of && !isDecomposable(aggregator, typeOf(aggregator.of))))
      return undefined;
    if (aggregator.kind === 'min' || aggregator.kind === 'max') chosen.push(aggregator.of);
  }
  // A cell of a text file may keep its spelling, which has to be the first row's.
  const readsText = () => nodesOf([input]).some((node) => node.kind === 'scan' && node.facts.isText);
  if (!names || !chosen.every((part) => CANONICAL.includes(typeOf(part).kind))) return undefined;
  if (sizes.of(input).rows < FEWEST_ROWS || (chosen.length > 0 && readsText())) return undefined;
  const { distinct } = sizes.keySide(input, parts.length > 0 ? [...parts, value] : []);
  const pairs = distinct.reduce<number>((all, count) => all * (count ?? Infinity), 1);
  if (pairs > MOST_PAIRS || pairs * FEWEST_ROWS_A_GROUP > sizes.of(input).rows) return undefined;

  const keyFields = parts.map((_, at) => `key ${at + 1}`);
  const first: OperatorOf<'aggregate'> = {
    ...aggregate,
    grouped: { ...grouped, key: { form: 'object', names: [...keyFields, 'value'], parts: [...parts, value] } },
    aggregators: others.map(({ name, aggregator }) => ({ name: `partial ${name}`, aggregator })),
  };
  return {
    ...aggregate,
    grouped: { ...grouped, key: { form: 'object', names, parts: keyFields.map(placeOf) } },
    aggregators: aggregators.map((named) => ({
      name: named.name,
      aggregator: others.includes(named)
        ? combining(named.aggregator, placeOf(`partial ${named.name}`))
        : { kind: 'count', of: placeOf('value') },
    })),
    inputs: [first],
  };
}
