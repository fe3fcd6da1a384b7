import { inputOf } from '@millrace/core';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import { rewrite } from '../graph.ts';
import { type Operator, selectorsOf } from '../operators.ts';

/** Every task sends its best rows to one, so for more than this a parallel sort is quicker. */
const MOST_ROWS = 50_000;

/**
 * `sortBy` then `limit` keeps only the best rows of each task, and sorts nothing else. Steps between the two that give
 * one record for each, and have no effects, then run on just those rows.
 */
export function sortToTopK(roots: readonly Operator[], functions: FunctionCatalog): Operator[] {
  const isOneToOne = (operator: Operator): boolean =>
    operator.kind === 'map'
      ? functions.of(operator).pure
      : operator.kind === 'project' &&
        selectorsOf(operator).every((part) => part.kind !== 'function' || functions.facts(part.fn, 'selector').pure);

  return rewrite(roots, (limit, isShared) => {
    if (limit.kind !== 'limit' || limit.count > MOST_ROWS || limit.count === 0) return limit;
    const between: Operator[] = [];
    let below = inputOf(limit);
    for (; !isShared(below) && isOneToOne(below); below = inputOf(below)) between.push(below);
    if (below.kind !== 'sort' || isShared(below)) return limit;
    const topK: Operator = { ...below, kind: 'topK', count: limit.count };
    return between.reduceRight<Operator>((input, step) => ({ ...step, inputs: step.inputs.with(0, input) }), topK);
  });
}
