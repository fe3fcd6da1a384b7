import {
  inputOf,
  isRecordStep,
  isStored,
  loopScopes,
  type NodeOf,
  nodesOf,
  type PhysicalNode,
  type PhysicalPlan,
  StrictMap,
} from '@millrace/core';
import { rootsOf, sharedNodes, withRoots } from '../graph.ts';
import type { Planning } from '../lowering/builder.ts';

/** A task runs a stage as nested calls, so the stack bounds its depth. A chain of steps counts as one. */
const DEEPEST_STAGE = 100;

/**
 * Stores, in a forward exchange, the output of each node that must run once though it is needed many times: by several
 * readers, or by every round of a loop. After this, every stage is a tree.
 */
export function materialize(plan: PhysicalPlan, planning: Planning): PhysicalPlan {
  const nodes = nodesOf(rootsOf(plan));
  const scopeOf = loopScopes(nodes);
  const shared = sharedNodes(rootsOf(plan));
  const firstValues = new Set(nodes.flatMap((node) => (node.kind === 'variable' ? node.inputs : [])));
  const hoisted = new Set(nodes.flatMap((node) => node.inputs.filter((input) => scopeOf(input) !== scopeOf(node))));

  // Where one of a node's readers stores it anyway, the others read that.
  const keepers = new Map<PhysicalNode, NodeOf<'exchange'>>();
  for (const node of nodes) {
    if (node.kind !== 'exchange' || node.routing.kind !== 'forward' || firstValues.has(node)) continue;
    const input = inputOf(node);
    if (scopeOf(node) === scopeOf(input) && node.fixed === planning.rigid.has(input.id)) keepers.set(input, node);
  }

  const rebuilt = new StrictMap<PhysicalNode, PhysicalNode>();
  const depths = new StrictMap<PhysicalNode, number>();
  const read = (node: PhysicalNode): PhysicalNode => {
    const input = rebuilt.of(node);
    return input.kind === 'scan' && shared.has(node) ? { ...input, id: planning.newId() } : input;
  };
  const whyStored = (node: PhysicalNode): string | undefined => {
    if (isStored(node)) return undefined;
    if (hoisted.has(node)) return 'it does not change in the loop, so it is computed once';
    if (shared.has(node) && !planning.rereadable.has(node.id)) return 'it has several readers, and is computed once';
    return depths.of(node) >= DEEPEST_STAGE && !isRecordStep(node) ? 'the stage would be too deep' : undefined;
  };

  for (const node of nodes) {
    if (rebuilt.has(node)) continue;
    const own = { ...node, inputs: node.inputs.map(read) };
    const below = node.inputs.reduce(
      (most, input) => Math.max(most, isStored(rebuilt.of(input)) ? 0 : depths.of(input)),
      0,
    );
    depths.set(node, isRecordStep(own) && isRecordStep(inputOf(own)) ? below : below + 1);
    const reason = whyStored(node);
    if (reason === undefined) {
      rebuilt.set(node, own);
      continue;
    }
    const keeper = keepers.get(node);
    const stored = { ...(keeper ?? forwardExchange(node, reason, planning)), inputs: [own] };
    rebuilt.set(node, stored);
    if (keeper) rebuilt.set(keeper, stored);
  }
  return withRoots(plan, rootsOf(plan).map(read));
}

function forwardExchange(
  { id, site, schema, estimate }: PhysicalNode,
  reason: string,
  planning: Planning,
): PhysicalNode {
  const exchange = { routing: { kind: 'forward' }, partitions: 1, fixed: planning.rigid.has(id) } as const;
  return { kind: 'exchange', ...exchange, id: planning.newId(), site, inputs: [], schema, estimate, reason };
}
