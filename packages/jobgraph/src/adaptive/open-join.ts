import { inputOf, MiB, type NodeOf, type PhysicalNode, traitsOf } from '@millrace/core';
import type { PartitionedInput } from '../partitioned-input.ts';

export type Side = 'left' | 'right';

/** A join of two stored sets, so that the real size of each side is known. */
export interface MeasuredJoin extends Record<Side, PartitionedInput> {
  readonly node: NodeOf<'join'>;
}

export function otherSide(side: Side): Side {
  return side === 'left' ? 'right' : 'left';
}

/** The input that a node passes on with no rows added or removed, if there is one. */
function inputAt(node: PhysicalNode, inputs: readonly PartitionedInput[]): PartitionedInput | undefined {
  return traitsOf(node).keepsRows ? inputAt(inputOf(node), inputs) : inputs.find(({ id }) => id === node.id);
}

/** `operators` are those that run in the tasks which read `inputs`. */
export function measuredJoins(operators: readonly PhysicalNode[], inputs: readonly PartitionedInput[]): MeasuredJoin[] {
  return operators.flatMap((node) => {
    if (node.kind !== 'join' || node.strategy === 'index') return [];
    const [left, right] = node.inputs.map((input) => inputAt(input, inputs));
    return left && right ? [{ node, left, right }] : [];
  });
}

/**
 * Finds a join of two hash exchanges whose tasks may be cut differently, since nothing after it relies on its
 * partitioning.
 */
export function findOpenJoin(
  operators: readonly PhysicalNode[],
  inputs: readonly PartitionedInput[],
): MeasuredJoin | undefined {
  if (inputs.length !== 2 || operators.some((node) => traitsOf(node).needsClusters)) return undefined;
  return inputs.every(({ sizes }) => sizes.exchange.routing.kind === 'hash')
    ? measuredJoins(operators, inputs)[0]
    : undefined;
}

/** Whether the estimates were wrong by enough to matter: the side meant for the hash table is much the larger. */
export function buildsWrongSide(join: MeasuredJoin): boolean {
  const { strategy, build, type } = join.node;
  // Of a semi or anti join's right side, a table holds each key only once.
  const held = (side: Side) => join[side].bytes / (side === 'right' && (type === 'semi' || type === 'anti') ? 2 : 1);
  return strategy === 'hash' && held(build) > Math.max(MiB, 2 * held(otherSide(build)));
}
