import type { Expression, ScanCondition } from '@millrace/core';
import { isSafe } from '../analysis/cannot-throw.ts';
import { ExpressionTypes } from '../analysis/expression-types.ts';
import type { Planning } from '../lowering/builder.ts';
import type { Operator } from '../operators.ts';
import { boundsOf } from '../predicates/bounds.ts';
import { allOf, conjunctsOf, normalized } from '../predicates/tests.ts';

/**
 * Pushes the bounds of the filters right after a scan into it, so that a format with statistics can skip data. The
 * filters stay. Nothing after a part that could throw is pushed, since that would hide the error.
 */
export function scanConditions(
  scan: Operator,
  { readers, sinks, functions, settings, types: rows }: Planning,
): ScanCondition[] {
  const conditions: ScanCondition[] = [];
  const onlyReader = (operator: Operator) =>
    !sinks.has(operator) && readers.get(operator)?.length === 1 ? readers.get(operator)?.[0] : undefined;
  const types = new ExpressionTypes({ ...rows.of(scan), shape: rows.of(scan).shape ?? { kind: 'object', fields: [] } });
  const safe = (part: Expression) => isSafe(part, types);
  for (let reader = onlyReader(scan); settings.optimize && reader?.kind === 'filter'; reader = onlyReader(reader)) {
    const { pure, compiled } = functions.facts(reader.fn, 'filter');
    if (!pure) break;
    const parts = 'expression' in compiled ? conjunctsOf(normalized(compiled.expression, safe)) : [];
    const unsafe = parts.findIndex((part, at) => !safe(part) && !safe(allOf(parts.slice(0, at + 1))));
    for (const part of unsafe < 0 ? parts : parts.slice(0, unsafe))
      conditions.push(...boundsOf(part, types, functions));
  }
  return conditions;
}
