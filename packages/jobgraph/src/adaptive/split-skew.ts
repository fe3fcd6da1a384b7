import { type AdaptiveDecision, formatSize, joinsRowByRow, MiB, mayRepeat } from '@millrace/core';
import type { PartitionedInput, Range } from '../partitioned-input.ts';
import type { Reads } from '../plan-tasks.ts';
import { coalesce } from './coalesce.ts';
import { type MeasuredJoin, otherSide, type Side } from './open-join.ts';

const SKEW_FACTOR = 5;

export interface SkewSplit {
  readonly tasks: Reads[];
  readonly decision: AdaptiveDecision;
}

/**
 * Splits each skewed partition among several tasks. Each task reads some map outputs of the large side, and all of the
 * other side. If both sides are large and may repeat, every piece of one meets every piece of the other.
 */
export function splitSkew(join: MeasuredJoin, target: number, memory: number): Map<number, SkewSplit> {
  const floor = Math.min(MiB, memory / 64);
  const usual = { left: median(join.left), right: median(join.right) };
  const splits = new Map<number, SkewSplit>();
  for (const partition of join.left.partitionBytes.keys()) {
    const bytes = (side: Side) => join[side].partitionBytes[partition] ?? 0;
    const pieces = (side: Side): Range[] => {
      const skewed = bytes(side) > Math.max(floor, SKEW_FACTOR * usual[side]);
      const maySplit = mayRepeat(join.node.type, otherSide(side)) && joinsRowByRow(join.node, side);
      if (!skewed || !maySplit) return [[0, join[side].sizes.maps.length]];
      return coalesce(join[side].bytesByMap(partition), Math.max(target, usual[side], bytes(otherSide(side)) / 4));
    };
    const partitions = [partition, partition + 1] as const;
    const rights = pieces('right');
    const tasks = pieces('left').flatMap((left) =>
      rights.map((right) => ({
        [join.left.id]: { maps: left, partitions },
        [join.right.id]: { maps: right, partitions },
      })),
    );
    if (tasks.length === 1) continue;
    const description =
      `partition ${partition} has ${formatSize(bytes('left') + bytes('right'))} against a median of ` +
      `${formatSize(usual.left + usual.right)}, so it is split into ${tasks.length} tasks`;
    splits.set(partition, { tasks, decision: { kind: 'split-skew', description } });
  }
  return splits;
}

function median({ partitionBytes }: PartitionedInput): number {
  return partitionBytes.toSorted((a, b) => a - b)[(partitionBytes.length - 1) >> 1] ?? 0;
}
