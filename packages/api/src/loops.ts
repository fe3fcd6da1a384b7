import type { LogicalNode, Site } from '@millrace/core';
import { toPlan } from './actions.ts';
import { checkCount, checkFunction, checkOptions } from './arguments.ts';
import { node } from './operators.ts';
import { toKey } from './selectors.ts';

/** Makes the `DataSet` that a loop's body is given. */
type Wrap = (node: LogicalNode) => unknown;

/** Calls the body once, on a stand-in for the set that each round begins with. */
export function iterateNode(
  site: Site,
  initial: LogicalNode,
  options: unknown,
  body: unknown,
  wrap: Wrap,
): LogicalNode {
  const given = checkOptions(site, options, ['max', 'until']);
  const max = checkCount(site, given.max, 'max', 0);
  const current = node(site, { kind: 'loopVariable' });
  const next = toPlan(site, checkFunction(site, body, 'its body')(wrap(current)), 'a DataSet from its body');
  if (given.until === undefined) return node(site, { kind: 'iterate', max, current, next }, initial);
  const changes = checkFunction(site, given.until, 'until')(wrap(current), wrap(next));
  const until = toPlan(site, changes, 'a DataSet from until');
  return node(site, { kind: 'iterate', max, current, next, until }, initial);
}

export function iterateDeltaNode(
  site: Site,
  inputs: readonly [solution: LogicalNode, workset: LogicalNode],
  options: unknown,
  body: unknown,
  wrap: Wrap,
): LogicalNode {
  const given = checkOptions(site, options, ['key', 'max']);
  const max = checkCount(site, given.max, 'max', 0);
  const key = toKey(site, given.key);
  const solution = node(site, { kind: 'loopVariable' });
  const workset = node(site, { kind: 'loopVariable' });
  const step = checkFunction(site, body, 'its body')(wrap(solution), wrap(workset));
  const delta = toPlan(site, step?.delta, 'a DataSet as the delta in { delta, workset }');
  const nextWorkset = toPlan(site, step?.workset, 'a DataSet as the workset in { delta, workset }');
  return node(site, { kind: 'iterateDelta', max, key, solution, workset, delta, nextWorkset }, ...inputs);
}
