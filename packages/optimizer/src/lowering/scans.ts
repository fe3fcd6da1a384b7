import { columnUses } from '../analysis/uses.ts';
import type { OperatorOf } from '../operators.ts';
import { neededPaths } from '../rules/prune-paths.ts';
import { scanConditions } from '../rules/scan-conditions.ts';
import type { Builder, Stream } from './builder.ts';

/** Tells a source all that the plan has found out about what the job wants of it. */
export function lowerScan(builder: Builder, operator: OperatorOf<'scan'>): Stream {
  const { plan } = builder;
  const { source, facts, check } = operator;
  const uses = facts.guesses && columnUses(facts, [...plan.readers.keys()], plan.types.likely, plan.functions);
  const unseen = plan.unseen.get(facts);
  const premises = check ? [] : plan.premises.of(facts);
  // What the job needs is in terms of the check's results, and says nothing about the records that are read.
  const request = check
    ? { members: null, conditions: [], check: plan.functions.planned(check, 'other') }
    : { members: plan.needs.get(operator) ?? null, conditions: scanConditions(operator, plan) };
  const paths = request.members && !operator.whole ? neededPaths(operator, plan) : [];
  const scan = builder.leaf(
    {
      kind: 'scan',
      source,
      ...request,
      ...(paths.length > 0 && { paths }),
      ...(uses && { uses }),
      ...(premises.length > 0 && { premises }),
      ...(unseen && { unseen }),
    },
    facts.description,
  );
  plan.scanned.set(scan.node.id, facts);
  if (facts.seekable && !facts.once) plan.seekable.add(scan.node.id);
  if (operator.rereadable) plan.rereadable.add(scan.node.id);
  return scan;
}
