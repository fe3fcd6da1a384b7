import {
  inputOf,
  isRecordStep,
  memberAt,
  type NodeOf,
  nodesOf,
  type PhysicalNode,
  type PhysicalPlan,
  traitsOf,
} from '@millrace/core';
import { rewrite, rootsOf, withRoots } from '../graph.ts';

/** Its rows are in no order that the user could count on. */
function isUnordered(node: PhysicalNode): boolean {
  if (isRecordStep(node) || node.kind === 'project' || node.kind === 'prune') return isUnordered(inputOf(node));
  return (node.kind === 'join' || node.kind === 'fold') && traitsOf(node).reorders === true;
}

/**
 * Where every round begins by shuffling the loop's variable, the round before writes it in those partitions at once. That
 * spares each round a stage, and a copy of the variable.
 */
export function partitionVariables(plan: PhysicalPlan, rigid: ReadonlySet<number>): PhysicalPlan {
  const nodes = nodesOf(rootsOf(plan));
  const spared = new Set<PhysicalNode>();
  const routedAs = new Map<PhysicalNode, NodeOf<'exchange'>>();
  for (const loop of nodes) {
    // With no round, the result is the first value, in its order.
    if (loop.kind !== 'loop' || loop.style !== 'bulk' || loop.max < 1) continue;
    const [variable, next] = loop.inputs;
    const [shuffle, ...others] = nodes.filter((node) => node !== loop && node.inputs.includes(variable));
    if (others.length > 0 || shuffle?.kind !== 'exchange' || shuffle.routing.kind !== 'hash' || shuffle.fixed) continue;
    if (shuffle.loop !== undefined || shuffle.routing.key.some((ref) => memberAt(ref) === undefined)) continue;
    if (rigid.has(inputOf(next).id) || !isUnordered(inputOf(next))) continue;
    spared.add(shuffle);
    for (const store of [inputOf(variable), next]) routedAs.set(store, shuffle);
  }
  if (spared.size === 0) return plan;
  const roots = rewrite(rootsOf(plan), (node, _isShared, original) => {
    if (spared.has(original)) return inputOf(node);
    const shuffle = routedAs.get(original);
    if (!shuffle || node.kind !== 'exchange') return node;
    const reason = `${node.reason}, partitioned as each round needs it`;
    return { ...node, routing: shuffle.routing, partitions: shuffle.partitions, reason };
  });
  return withRoots(plan, roots);
}
