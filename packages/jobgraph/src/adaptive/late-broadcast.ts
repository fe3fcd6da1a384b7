import { type AdaptiveDecision, formatSize, KiB, MiB, mayRepeat } from '@millrace/core';
import { total } from '../partitioned-input.ts';
import type { Reads } from '../plan-tasks.ts';
import { coalesce } from './coalesce.ts';
import { type OpenJoin, otherSide, type Side } from './open-join.ts';

/** Above this, the table no longer fits in cache, as those of the partitions do. */
const MOST_BYTES = 2 * MiB;
/** Below this, the whole join is one small task anyway. */
const LEAST_PROBE_BYTES = 32 * KiB;

/**
 * When one side turns out small, every task reads all of it, and reads the other side locally, by map task. No key
 * can then be hot.
 */
export function lateBroadcast(
  join: OpenJoin,
  { parallelism, memory }: { parallelism: number; memory: number },
): { build: Side; tasks: Reads[]; decision: AdaptiveDecision } | undefined {
  const build = join.left.bytes < join.right.bytes ? 'left' : 'right';
  const [small, large] = [join[build], join[otherSide(build)]];
  const { strategy, hinted, type } = join.node;
  if (strategy !== 'hash' || hinted || !mayRepeat(type, build)) return undefined;
  if (small.bytes > Math.min(MOST_BYTES, memory / (32 * parallelism))) return undefined;
  if (large.bytes < Math.max(LEAST_PROBE_BYTES, small.bytes * 4 * parallelism)) return undefined;
  // Too few map tasks would leave threads idle that the partitions keep busy.
  if (large.sizes.maps.length < parallelism && large.bytes > MOST_BYTES) return undefined;

  const mapBytes = large.sizes.maps.map((map) => total(Array.from(map.bytes)));
  const runs = coalesce(mapBytes, large.bytes / (2 * parallelism));
  const description =
    `the ${build} side of the join is only ${formatSize(small.bytes)}, so it is broadcast, ` +
    `and the other side's ${formatSize(large.bytes)} are read by map task`;
  return {
    build,
    tasks: runs.map((run) => ({ [small.id]: small.whole(), [large.id]: large.maps(run) })),
    decision: { kind: 'broadcast', description },
  };
}
