import { describeOperator, inputsFirst } from '@millrace/core';
import type { Operator } from '../operators.ts';

const MOST_NAMED = 3;
const origins = new WeakMap<Operator, readonly string[]>();

/** The sources that an operator's records come from, for errors. */
export function describeOrigin(operator: Operator): string {
  const dataInputs = (node: Operator) => ('broadcasts' in node ? node.inputs.slice(0, 1) : node.inputs);
  for (const node of inputsFirst([operator], (next) => (origins.has(next) ? [] : dataInputs(next)))) {
    if (origins.has(node)) continue;
    const names =
      node.kind === 'scan'
        ? [node.facts.description || describeOperator(node.site)]
        : dataInputs(node).flatMap((input) => origins.get(input) ?? []);
    origins.set(node, [...new Set(names)].slice(0, MOST_NAMED + 1));
  }
  const names = origins.get(operator) ?? [];
  return names.slice(0, MOST_NAMED).join(' and ') + (names.length > MOST_NAMED ? ' and others' : '');
}
