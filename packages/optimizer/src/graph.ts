import { type Linked, nodesOf, type PhysicalNode, type PhysicalPlan, StrictMap } from '@millrace/core';

/** The nodes whose output is needed more than once. */
export function sharedNodes<Node extends Linked<Node>>(roots: readonly Node[], nodes = nodesOf(roots)): Set<Node> {
  const [read, shared] = [new Set<Node>(), new Set<Node>()];
  for (const node of [...roots, ...nodes.flatMap((reader) => reader.inputs)]) {
    (read.has(node) ? shared : read).add(node);
  }
  return shared;
}

/**
 * Builds a graph anew from its sources up. `replace` gets each node with its inputs already replaced, and can ask
 * which of the nodes beneath it have other readers too, and so must stay as they are.
 */
export function rewrite<Node extends Linked<Node>>(
  roots: readonly Node[],
  replace: (node: Node, isShared: (node: Node) => boolean, original: Node) => Node,
): Node[] {
  const nodes = nodesOf(roots);
  const shared = sharedNodes(roots, nodes);
  const isShared = (node: Node) => shared.has(node);
  const replaced = new StrictMap<Node, Node>();
  for (const node of nodes) {
    const inputs = node.inputs.map((input) => replaced.of(input));
    const unchanged = inputs.every((input, i) => input === node.inputs[i]);
    const next = replace(unchanged ? node : { ...node, inputs }, isShared, node);
    replaced.set(node, next);
    if (shared.has(node)) shared.add(next);
  }
  return roots.map((root) => replaced.of(root));
}

export function rootsOf(plan: PhysicalPlan): PhysicalNode[] {
  return plan.sinks.map((sink) => sink.node);
}

export function withRoots(plan: PhysicalPlan, roots: readonly PhysicalNode[]): PhysicalPlan {
  return { sinks: plan.sinks.map((sink, i) => ({ ...sink, node: roots[i] as PhysicalNode })) };
}
