import {
  type CustomPartitioner,
  type Fold,
  type Grouped,
  type Key,
  memberAt,
  type Order,
  type PlannedFunction,
} from '@millrace/core';
import { assumed, columnOf, UNKNOWN_COLUMN } from '../analysis/columns.ts';
import { findNearlyUnique } from '../analysis/distinct-keys.ts';
import { type Size, withRows } from '../analysis/sizes.ts';
import type { Builder, Stream } from '../lowering/builder.ts';
import { isClustered, isGrouped, keyRefs, mapKey, orderRefs, type Part, termsOf } from '../lowering/properties.ts';
import { clusterAtScan } from './cluster-scans.ts';
import { byHash, byPartitioner, requireClustered, requireGrouped } from './insert-exchanges.ts';

export interface Groups {
  readonly key: Key<Part>;
  /** The order within each group, where the result depends on it. */
  readonly order: Order<Part>;
  readonly combine: Grouped['combine'];
  readonly partitioner?: CustomPartitioner<PlannedFunction>;
}

/** About how many map tasks each thread gets in a stage that combines. */
const TASKS_A_THREAD = 2;
/** A combiner's table for more keys than this is far out of cache, and costs more than the rows that it saves. */
const MOST_COMBINED_KEYS = 500_000;
/** A key's rows are spread over the tasks, so with fewer rows a key than this, a combiner costs more than it saves. */
const FEWEST_ROWS_A_KEY = 4;
/** About what a key and the simplest state take in that table. */
const KEY_BYTES = 64;
/** A key of this many parts is slow to encode. */
const WIDE_KEY_PARTS = 3;
const FEWEST_JUDGED_ROWS = 50_000;
/** The combiner of `first(n)` keeps `n` numbers for each group, in a list that it shifts. */
const MOST_CONTENDERS = 64;

function isGathered(builder: Builder, stream: Stream, { parts }: Key<Part>): boolean {
  return isClustered(builder.propertiesOf(stream), termsOf(parts)) || clusterAtScan(builder, stream, parts);
}

/** Brings the rows of each group to one task. */
export function gather(builder: Builder, stream: Stream, { key, partitioner }: Groups): Stream {
  if (partitioner) return byPartitioner(builder, stream, key, partitioner);
  if (isGathered(builder, stream, key)) return stream;
  const id = idAmong(builder, stream, key);
  if (!id) return requireClustered(builder, stream, key.parts);
  return byHash(builder, stream, [id], { reason: 'the rows of a key must meet, and this part of it hardly repeats' });
}

/** A part of a wide key that spreads the rows as evenly as the whole key would, and is far quicker to hash. */
function idAmong(builder: Builder, { size }: Stream, { parts }: Key<Part>): Part | undefined {
  if (!builder.plan.settings.optimize || parts.length < WIDE_KEY_PARTS || size.rows < FEWEST_JUDGED_ROWS)
    return undefined;
  const rows = builder.inputRows();
  const columns = parts.map(({ ref }) => columnOf(rows, memberAt(ref)));
  // After a join or a flatMap, a source's row may come any number of times.
  return parts[
    findNearlyUnique(
      columns.map((column) =>
        size.rows <= ((column.origin && assumed(column.origin.source).rows) ?? 0) ? column : UNKNOWN_COLUMN,
      ),
    )
  ];
}

/**
 * Folds each group to one row. Where it pays, each map task first folds its own rows, so that a key crosses the
 * exchange once for each task and not once for each row. The properties of the result are in the terms of the input.
 */
export function foldGroups(builder: Builder, input: Stream, groups: Groups, fold: Fold): Stream {
  const { combiner, reason } = chooseCombiner(builder, input, groups, fold);
  const step = (stream: Stream, key: Key<Part>, phase: 'partial' | 'final' | 'complete', sorted: boolean) => {
    const ready = sorted ? requireGrouped(builder, stream, key.parts, groups.order) : stream;
    const partial = phase === 'partial';
    const operator = { kind: 'fold', phase, strategy: sorted ? 'sorted' : 'hash', key: keyRefs(key), fold } as const;
    const rows = fold.kind === 'aggregate' ? ready : builder.prune(ready);
    return builder.produce(rows, operator, {
      properties: sorted ? ready.properties : { ...ready.properties, order: [] },
      ...(partial && { schema: fold.kind === 'aggregate' ? undefined : rows.node.schema }),
      size: partial ? combinedSize(builder, input) : builder.size,
      slots: fold.kind === 'pick' ? ready.slots : partial ? key.parts.length : 0,
      reason: phase === 'final' ? undefined : reason,
    });
  };
  const arrivesGrouped = (stream: Stream) =>
    groups.key.parts.length > 0 && isGrouped(builder.propertiesOf(stream), termsOf(groups.key.parts), []);

  if (combiner === 'none') {
    const gathered = gather(builder, input, groups);
    const sorted = groups.order.length > 0 || groups.combine === 'sort';
    return step(gathered, groups.key, 'complete', sorted || (groups.combine !== 'hash' && arrivesGrouped(gathered)));
  }
  const partial = step(input, groups.key, 'partial', combiner === 'sort');
  const key =
    fold.kind === 'pick'
      ? groups.key
      : mapKey(groups.key, ({ term }, slot): Part => ({ term, ref: { kind: 'slot', slot } }));
  return step(gather(builder, partial, { ...groups, key }), key, 'final', combiner === 'sort');
}

/**
 * The estimated size after a combiner. If it may fold nothing, assume so: small partitions are merged later, but large
 * ones spill.
 */
function combinedSize({ plan, operator, size }: Builder, input: Stream): Size {
  if (plan.sizes.hasUncountedKeys(operator)) return input.size;
  return withRows(size, Math.min(input.size.rows, size.rows * plan.settings.parallelism * TASKS_A_THREAD));
}

/** Before `first(count)` sorts its groups, each map task drops the rows that `count` others of their group have beaten. */
export function thinGroups(builder: Builder, input: Stream, groups: Groups, count: number): Stream {
  const fold: Fold = { kind: 'pick', order: orderRefs(groups.order), keep: 'first', count };
  const { combiner, reason } = chooseCombiner(builder, input, { ...groups, order: [] }, fold);
  if (combiner !== 'hash' || count < 1 || count > MOST_CONTENDERS) return input;
  const operator = { kind: 'fold', phase: 'partial', strategy: 'hash', key: keyRefs(groups.key), fold } as const;
  const properties = { ...input.properties, order: [] };
  return builder.produce(builder.prune(input), operator, { properties, size: input.size, slots: input.slots, reason });
}

function chooseCombiner(builder: Builder, input: Stream, { key, order, combine, partitioner }: Groups, fold: Fold) {
  const none = (why: string) => ({ combiner: 'none', reason: `no combiner: ${why}` }) as const;
  const aggregators = fold.kind === 'aggregate' ? fold.aggregators : [];
  const whole = aggregators.find(({ aggregator }) => ['quantile', 'countDistinct', 'list'].includes(aggregator.kind));
  if (whole) return none(`'${whole.name}' needs all of a group's values`);
  if (order.length > 0) return none('the result depends on the order of each group');
  if (!partitioner && isGathered(builder, input, key)) {
    return none('the rows of each key are already in one task');
  }
  if (combine !== 'auto') return { combiner: combine, reason: `the job asks for combine: '${combine}'` };
  if (!builder.plan.settings.optimize) return none('optimizing is turned off');

  const keys = builder.plan.sizes.groups(builder.operator);
  if (keys === undefined && idAmong(builder, input, key))
    return none('in the sample, a part of the key hardly repeats');
  if (keys === undefined) return { combiner: 'hash', reason: 'it gives up by itself if keys do not repeat' } as const;
  if (keys > Math.min(MOST_COMBINED_KEYS, input.size.rows / FEWEST_ROWS_A_KEY))
    return none('in the sample, keys hardly repeat');
  const { memory, parallelism } = builder.plan.settings;
  // The table would be flushed before most keys repeated, and a state is wider than the row that it came from.
  if (keys * KEY_BYTES > memory / parallelism) return none(`about ${Math.round(keys)} keys would not fit in its table`);
  return { combiner: 'hash', reason: `the sample suggests about ${Math.round(keys)} keys` } as const;
}
