import { inputOf, nodesOf, StrictMap } from '@millrace/core';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { Sizes } from '../analysis/sizes.ts';
import { sharedNodes } from '../graph.ts';
import type { Operator } from '../operators.ts';

/** Filters that keep fewer of the rows than this are run once, and what they keep is stored. */
const LEAST_SHARE = 1 / 16;
const MOST_FILTERS = 8;

/**
 * Gives each reader of a columnar source, or of compiled filters on one, a copy of its own. Reading columns again costs
 * less than storing rows, and each copy then reads only its reader's columns, under its reader's filters.
 */
export function rereadColumns(roots: readonly Operator[], functions: FunctionCatalog, sizes: Sizes): Operator[] {
  const scanUnder = (operator: Operator, depth = 0): Operator | undefined => {
    // Only a columnar file has statistics.
    if (operator.kind === 'scan') return operator.rereadable && operator.facts.statistics ? operator : undefined;
    if (operator.kind !== 'filter' || operator.broadcasts.length > 0 || depth === MOST_FILTERS) return undefined;
    const { pure, compiled } = functions.of(operator);
    return pure && 'expression' in compiled ? scanUnder(inputOf(operator), depth + 1) : undefined;
  };
  const isCheap = (operator: Operator) => {
    const scan = scanUnder(operator);
    return scan !== undefined && (scan === operator || sizes.of(operator).rows >= sizes.of(scan).rows * LEAST_SHARE);
  };
  const copy = (operator: Operator): Operator => ({ ...operator, inputs: operator.inputs.map(copy) });

  const shared = sharedNodes(roots);
  const rebuilt = new StrictMap<Operator, Operator>();
  const read = (operator: Operator) =>
    shared.has(operator) && isCheap(operator) ? copy(operator) : rebuilt.of(operator);
  for (const operator of nodesOf(roots)) {
    const inputs = operator.inputs.map(read);
    rebuilt.set(
      operator,
      inputs.every((input, at) => input === operator.inputs[at]) ? operator : { ...operator, inputs },
    );
  }
  return roots.map(read);
}
