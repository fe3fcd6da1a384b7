import { isDeepStrictEqual } from 'node:util';
import { type Expression, inputOf } from '@millrace/core';
import { isSafe } from '../analysis/cannot-throw.ts';
import { ExpressionTypes, fieldRead } from '../analysis/expression-types.ts';
import type { FunctionCatalog } from '../analysis/function-catalog.ts';
import type { RowTypes } from '../analysis/row-types.ts';
import { rewrite } from '../graph.ts';
import type { Operator, OperatorOf } from '../operators.ts';
import { type Passages, translated } from '../predicates/passages.ts';
import { Placement, type Predicate } from '../predicates/placement.ts';
import { conjunctsOf, fieldsRead, normalized, readOf, substituted } from '../predicates/tests.ts';

/** Bounds the work for a plan with thousands of filters. */
const MOST_STEPS = 32;

/**
 * If one side of a join is filtered by its key, copies that predicate to the other side, whose failing rows can have no
 * match. A range of ids then lets both scans skip what lies outside it.
 */
export function copyKeyFilters(roots: readonly Operator[], functions: FunctionCatalog, types: RowTypes): Operator[] {
  /** The tests of nothing but `field` that each of an operator's records is known to pass. */
  function passedBy(operator: Operator, field: string, passages: Passages, steps = MOST_STEPS): Predicate[] {
    const own =
      operator.kind === 'filter'
        ? testsOf(operator).filter(({ test }) => isDeepStrictEqual(fieldsRead(test), [field]))
        : [];
    const below = (steps > 0 ? passages.of(operator) : []).flatMap(({ input, fieldValue }) => {
      const value = fieldValue(field);
      const name = value && fieldRead(value);
      if (name === undefined) return [];
      return passedBy(inputOf(operator, input), name, passages, steps - 1).flatMap((predicate) => {
        const test = substituted(predicate.test, () => readOf(field));
        return test ? { ...predicate, test } : [];
      });
    });
    return [...below, ...own];
  }

  function testsOf(filter: OperatorOf<'filter'>): Predicate[] {
    const { compiled, derived } = functions.facts(filter.fn, 'filter');
    if (!('expression' in compiled)) return [];
    const expressionTypes = new ExpressionTypes(types.of(filter));
    const safe = (part: Expression) => isSafe(part, expressionTypes);
    // A lenient filter lets through what it throws on.
    if (derived?.lenient && !safe(compiled.expression)) return [];
    return conjunctsOf(normalized(compiled.expression, safe)).map((test) => ({ test, filter, role: 'copy' }));
  }

  return rewrite(roots, (join, isShared) => {
    if (join.kind !== 'join') return join;
    const placement = new Placement(functions, types, isShared);
    const passed = [join.left, join.right].map(({ parts }, side) => {
      const input = inputOf(join, side);
      const fields = parts.flatMap((part) => types.memberSelected(types.of(input), part) ?? []);
      return fields.flatMap((field) => passedBy(input, String(field), placement.passages));
    });
    const inputs = join.inputs.map((input, side) => {
      const passage = placement.passages.acrossKeys(join, 1 - side);
      const copies: Predicate[] = [];
      for (const predicate of passed[1 - side]) {
        const test = passage && translated(predicate.test, passage);
        if (test && ![...passed[side], ...copies].some((known) => isDeepStrictEqual(known.test, test)))
          copies.push({ ...predicate, test });
      }
      return placement.into(input, copies);
    });
    return inputs.every((input, side) => input === join.inputs[side]) ? join : { ...join, inputs };
  });
}
