import type { NodeOf, PhysicalNode } from '@millrace/core';

type RecordNode = NodeOf<'map' | 'filter' | 'flatMap' | 'evaluate'>;

function isRecordStep(node: PhysicalNode): node is RecordNode {
  return node.kind === 'map' || node.kind === 'filter' || node.kind === 'flatMap' || node.kind === 'evaluate';
}

export function firstInput(node: PhysicalNode): PhysicalNode {
  return node.inputs[0] as PhysicalNode;
}

/**
 * The operators from `top` down to the nearest exchanges, which become `read` nodes, with each run of record steps
 * fused into a chain. A chain may be thousands of steps long, but the optimizer keeps the tree shallow.
 */
export function cutTree(top: PhysicalNode, newId: () => number): PhysicalNode {
  if (top.kind === 'exchange' || top.kind === 'variable' || top.kind === 'loop') {
    const exchange = top.kind === 'loop' ? firstInput(top).id : top.id;
    return { kind: 'read', exchange, id: newId(), site: top.site, inputs: [], estimate: top.estimate };
  }
  if (!isRecordStep(top)) return { ...top, inputs: top.inputs.map((input) => cutTree(input, newId)) };

  const fused: RecordNode[] = [];
  let below: PhysicalNode = top;
  for (; isRecordStep(below); below = firstInput(below)) fused.push(below);
  fused.reverse();
  const inputs = [below, ...fused.flatMap((step) => step.inputs.slice(1))].map((input) => cutTree(input, newId));
  const steps = fused.map(({ inputs: _inputs, estimate: _estimate, reason: _reason, ...step }) => step);
  return { kind: 'chain', steps, id: newId(), site: top.site, inputs, estimate: top.estimate };
}

/** A stage's operators, each after its inputs. */
export function nodesOf(root: PhysicalNode): PhysicalNode[] {
  return [...root.inputs.flatMap(nodesOf), root];
}
