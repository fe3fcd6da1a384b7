import { type PhysicalNode, type Stage, traitsOf } from '@millrace/core';

/** What later operators assume about the partitioning. `partitions` implies `clusters`. */
export type Reliance = Stage['keeps'];

export function stronger(a: Reliance, b: Reliance): Reliance {
  return a === 'partitions' || b === undefined ? a : b;
}

/** Whether the operator meets partition `i` of one input with partition `i` of the other. */
export function pairsPartitions(node: PhysicalNode): boolean {
  if (node.kind !== 'join') return node.kind === 'coGroup';
  return !node.inputs.some((input) => input.kind === 'read' && input.as === 'broadcast');
}

/** Tells `rely` what a stage needs of each exchange that it reads, given what is needed of the stage. */
export function traceReliance(
  node: PhysicalNode,
  above: Reliance,
  rely: (exchange: number, reliance: Reliance) => void,
): void {
  if (node.kind === 'read') rely(node.exchange, above);
  // Nothing is known about a union's partitions, so nothing above one can rely on those below it.
  let below = node.kind === 'union' ? undefined : above;
  if (traitsOf(node).needsClusters) below = stronger(below, 'clusters');
  if (pairsPartitions(node)) below = 'partitions';
  // A runtime filter's second input only gives it keys.
  const inputs = node.kind === 'runtimeFilter' ? node.inputs.slice(0, 1) : node.inputs;
  for (const input of inputs) traceReliance(input, below, rely);
}
