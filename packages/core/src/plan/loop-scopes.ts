import { StrictMap } from './graph.ts';
import type { PhysicalNode } from './physical.ts';

/**
 * For each node, the innermost loop whose rounds change it, if any does. That is where it runs, so whatever a loop
 * does not change is hoisted out of it. `nodes` come after their inputs.
 */
export function loopScopes(nodes: readonly PhysicalNode[]): (node: PhysicalNode) => number | undefined {
  // An inner loop is an input of the loop around it, so it comes first.
  const innermostFirst = nodes.flatMap((node) => (node.kind === 'loop' ? [node.loop] : []));
  const changedBy = new StrictMap<PhysicalNode, ReadonlySet<number>>();
  for (const node of nodes) {
    const loops = new Set(node.inputs.flatMap((input) => [...changedBy.of(input)]));
    if (node.kind === 'loop') loops.delete(node.loop);
    else if ((node.kind === 'variable' || node.kind === 'exchange') && node.loop !== undefined) loops.add(node.loop);
    changedBy.set(node, loops);
  }
  return (node) => innermostFirst.find((loop) => changedBy.of(node).has(loop));
}
