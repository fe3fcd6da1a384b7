import { nodesOf, type PhysicalNode, type PhysicalPlan, StrictMap } from '@millrace/core';
import { rewrite, rootsOf, withRoots } from '../graph.ts';

/** What the planner adds on the way to an exchange. Two of these with the same settings and input give the same rows. */
const PREPARATIONS: readonly PhysicalNode['kind'][] = [
  'evaluate',
  'prune',
  'sort',
  'topK',
  'limit',
  'fold',
  'exchange',
];

/** Exchanges that would hold the same rows in the same partitions are written once. */
export function shareExchanges(plan: PhysicalPlan): PhysicalPlan {
  // A loop owns the exchanges of its variables and releases them itself, so they cannot be shared.
  const owned = new Set(
    nodesOf(rootsOf(plan)).flatMap((node) => ('loop' in node && node.kind !== 'exchange' ? node.inputs : [])),
  );
  const firstOfKind = new Map<string, PhysicalNode>();
  const twins = new StrictMap<PhysicalNode, number>();

  const roots = rewrite(rootsOf(plan), (node, _isShared, original) => {
    let first = node;
    // A scan and its filters may be copies that were made for several readers.
    const mayBeCopy = node.kind === 'scan' || (node.kind === 'filter' && node.fn.pure);
    if ((mayBeCopy || PREPARATIONS.includes(node.kind)) && !owned.has(original)) {
      const signature = `${node.inputs.map((input) => twins.of(input))} ${JSON.stringify(node, settingsOnly(node))}`;
      first = firstOfKind.get(signature) ?? node;
      firstOfKind.set(signature, first);
    }
    twins.set(node, first.id);
    return node.kind === 'exchange' ? first : node;
  });
  return withRoots(plan, roots);
}

/** Leaves out what only describes a node, and names each function by its id. */
function settingsOnly(node: PhysicalNode) {
  return function (this: object, name: string, value: unknown): unknown {
    if (this === node && ['id', 'site', 'inputs', 'estimate', 'reason'].includes(name)) return undefined;
    // JSON has no bigints, and would take every infinity for null.
    if (typeof value === 'bigint' || typeof value === 'number') return `${typeof value} ${value}`;
    return typeof value === 'object' && value !== null && 'compiled' in value && 'id' in value ? value.id : value;
  };
}
