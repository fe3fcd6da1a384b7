import { impliedConditions } from '@millrace/compiler';
import type { ScanCondition } from '@millrace/core';
import type { Planning } from '../lowering/builder.ts';
import type { Operator } from '../operators.ts';

/**
 * The comparisons that the filters right after a scan make, so that a format with statistics can skip what fails them.
 * The filters stay, and have the last word.
 */
export function scanConditions(scan: Operator, { readers, sinks, functions, settings }: Planning): ScanCondition[] {
  const conditions: ScanCondition[] = [];
  const onlyReader = (operator: Operator) =>
    !sinks.has(operator) && readers.get(operator)?.length === 1 ? readers.get(operator)?.[0] : undefined;
  let reader = onlyReader(scan);
  while (settings.optimize && reader?.kind === 'filter' && reader.broadcasts.length === 0) {
    const facts = functions.facts(reader.fn, 'filter');
    if (!facts.pure) break;
    conditions.push(...impliedConditions(facts));
    reader = onlyReader(reader);
  }
  return conditions;
}
