import { type AdaptiveSettings, inputOf, keptTableFits, MiB, type PhysicalNode } from '@millrace/core';
import { type PartitionedInput, type Range, total } from '../partitioned-input.ts';
import { coalesce } from './coalesce.ts';

/**
 * Each kept table costs a task in every round, however little it is probed, so they are fewer and larger than usual.
 */
const TABLE_BYTES = 8 * MiB;
/** Each task of a stage that combines sends most keys once, so it gains from having still fewer. */
const COMBINING_TABLE_BYTES = 64 * MiB;

/** The build sides that no round of a loop changes, if their tables can all stay in memory from one round to the next. */
export function keptInputs(
  operators: readonly PhysicalNode[],
  inputs: readonly PartitionedInput[],
  settings: AdaptiveSettings,
): PartitionedInput[] {
  const kept = operators.flatMap((node) => {
    if (node.kind !== 'join' || node.strategy !== 'hash') return [];
    const build = inputOf(node, node.build === 'left' ? 0 : 1);
    return build.kind === 'read' && build.invariant ? inputs.filter(({ id }) => id === build.id) : [];
  });
  const rows = total(kept.flatMap(({ sizes }) => sizes.maps.map((map) => map.rows)));
  return settings.adaptive && keptTableFits({ rows, bytes: total(kept.map(({ bytes }) => bytes)) }, settings)
    ? kept
    : [];
}

/** The partitions of each task. They depend only on what is kept, and so are the same in every round. */
export function keptRuns(
  kept: readonly PartitionedInput[],
  { parallelism }: AdaptiveSettings,
  combines: boolean,
): Range[] {
  const bytes = kept[0].partitionBytes.map((_, at) => total(kept.map((input) => input.partitionBytes[at])));
  const tasks =
    Math.max(1, Math.ceil(total(bytes) / (combines ? COMBINING_TABLE_BYTES : TABLE_BYTES) / parallelism)) * parallelism;
  return coalesce(bytes, total(bytes) / tasks);
}
