import { type Expression, inputOf } from '@millrace/core';
import { isSafe } from '../analysis/cannot-throw.ts';
import { ExpressionTypes, fieldRead } from '../analysis/expression-types.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { rewrite } from '../graph.ts';
import type { Operator, OperatorOf } from '../operators.ts';
import { Placement, type Predicate } from '../predicates/placement.ts';
import { allOf, conjunctsOf, fieldsRead, implied, normalized, readOf, substituted } from '../predicates/tests.ts';

/** Bounds the work for a plan with thousands of filters. */
const MOST_STEPS = 16;

/** These pass on every record that they get, so a filter sees the same records before and after them. */
const KEEPING_ALL: readonly Operator['kind'][] = [
  'sort',
  'sortPartition',
  'partitionByHash',
  'partitionByRange',
  'project',
];

/**
 * Predicate pushdown: moves each pure filter towards the sources, so that fewer rows are sorted, shuffled and joined. A
 * filter moves whole for as long as it would see the same rows. After that, each part of `a && b` moves separately.
 */
export function pushFilters(roots: readonly Operator[], functions: FunctionCatalog, types: RowTypes): Operator[] {
  return rewrite(roots, (filter, isShared) => {
    if (filter.kind !== 'filter') return filter;
    const { pure, reads } = functions.facts(filter.fn, 'filter');
    const fields = reads[0]?.map(String);
    if (!pure) return filter;
    const placement = new Placement(functions, types, isShared);

    const passesWhole = (operator: Operator) => {
      if (!fields || filter.broadcasts.length > 0 || isShared(operator)) return false;
      if (operator.kind === 'union') return true;
      const [passage] = KEEPING_ALL.includes(operator.kind) ? placement.passages.of(operator) : [];
      const isUntouched = (name: string) => {
        const value = passage.fieldValue(name);
        return value && fieldRead(value) === name;
      };
      return passage !== undefined && fields.every(isUntouched);
    };
    const into = (operator: Operator, steps: number): Operator =>
      steps > 0 && passesWhole(operator)
        ? { ...operator, inputs: operator.inputs.map((input) => into(input, steps - 1)) }
        : split({ ...filter, inputs: filter.inputs.with(0, operator) }, placement, functions, types);
    return into(inputOf(filter), MOST_STEPS);
  });
}

/**
 * A filter that cannot throw is replaced by its parts. One that can throw stays, so that it fails for the same rows,
 * and the safe predicates that it implies move ahead of it.
 */
function split(
  filter: OperatorOf<'filter'>,
  placement: Placement,
  functions: FunctionCatalog,
  rows: RowTypes,
): Operator {
  const { compiled } = functions.facts(filter.fn, 'filter');
  const input = inputOf(filter);
  if (!('expression' in compiled) || input.kind === 'scan') return filter;
  const types = new ExpressionTypes(rows.of(input));
  const safe = (part: Expression) => isSafe(part, types);
  const test = normalized(compiled.expression, safe);
  const movable = (part: Expression) => (substituted(part, readOf) && fieldsRead(part).length > 0 ? part : undefined);
  const parts = safe(test) ? safeParts(test, safe) : [];
  const isExact = parts.length > 0 && parts.every(movable);
  const tests = isExact ? parts : [implied(test, movable, safe) ?? []].flat();
  const predicates = tests.map((part): Predicate => ({ test: part, filter, role: isExact ? 'exact' : 'implied' }));

  const placed = placement.beneath(input, predicates);
  if (placed.operator === input) return filter;
  if (isExact && placed.rest.length < predicates.length) return placement.filtered(placed);
  return { ...filter, isCounted: true, inputs: filter.inputs.with(0, placed.operator) };
}

/** A part that is safe only after a test for null stays with the parts before it, back to that test. */
function safeParts(test: Expression, safe: (part: Expression) => boolean): Expression[] {
  const parts: Expression[] = [];
  for (let part of conjunctsOf(test)) {
    while (!safe(part) && parts.length > 0) part = allOf([parts.pop() as Expression, part]);
    parts.push(part);
  }
  return parts;
}
