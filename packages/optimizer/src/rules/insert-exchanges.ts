import {
  ascending,
  type CustomPartitioner,
  type Exchange,
  functionsOf,
  inputOf,
  isRecordStep,
  isStored,
  type Key,
  KiB,
  type Order,
  type PlannedFunction,
  partitionBytes,
  type Routing,
} from '@millrace/core';
import type { Builder, Stream } from '../lowering/builder.ts';
import {
  hashedOn,
  isClustered,
  isGrouped,
  isRanged,
  isSingle,
  keyRefs,
  orderRefs,
  orderTerms,
  type Part,
  type Partitioning,
  refsOf,
  startsWith,
  termsOf,
} from '../lowering/properties.ts';

// Each `require…` function states what an operator needs, and adds an exchange or a sort only if that is not delivered.

/**
 * The most partitions for an exchange. Beyond it, partitions grow with the input. The coordinator keeps a size for each
 * map task and partition, and more threads mean more map tasks, so fewer threads allow more partitions.
 */
const mostPartitions = (threads: number) => Math.max(1024, Math.floor(8192 / Math.max(2, threads)));
const PARTITIONS_A_THREAD = 4;
/** One task sorts this much in less time than sampling it would take. */
const TINY_SORT_BYTES = 64 * KiB;

function partitionsFor(builder: Builder, bytes: number): number {
  const { parallelism } = builder.plan.settings;
  return Math.max(
    PARTITIONS_A_THREAD * parallelism,
    Math.min(mostPartitions(parallelism), Math.ceil(bytes / partitionBytes(builder.plan.settings))),
  );
}

export interface Shipping extends Partial<Omit<Exchange, 'routing'>> {
  readonly reason: string;
}

export function exchange(
  builder: Builder,
  stream: Stream,
  routing: Routing,
  delivers: Partitioning | undefined,
  { reason, partitions = 1, fixed = false, ...rest }: Shipping,
): Stream {
  const properties = { partitionings: delivers ? [delivers] : [], order: [], arranged: fixed };
  return builder.add(
    builder.prune(stream),
    { kind: 'exchange', routing, partitions, fixed, ...rest },
    { properties, reason },
  );
}

/** Stores a stream where it is, which keeps its partitioning and order. */
export function forward(builder: Builder, stream: Stream, reason: string): Stream {
  const pruned = builder.prune(stream);
  const fixed = builder.plan.rigid.has(pruned.node.id);
  return builder.add(pruned, { kind: 'exchange', routing: { kind: 'forward' }, partitions: 1, fixed }, { reason });
}

export function broadcast(builder: Builder, stream: Stream, reason: string): Stream {
  return exchange(builder, stream, { kind: 'broadcast' }, undefined, { reason });
}

export function byHash(builder: Builder, stream: Stream, key: readonly Part[], shipping: Shipping): Stream {
  const count = shipping.partitions ?? partitionsFor(builder, stream.size.bytes);
  const delivers = { kind: 'hash', key: termsOf(key), count } as const;
  return exchange(builder, stream, { kind: 'hash', key: refsOf(key) }, delivers, { ...shipping, partitions: count });
}

export function byPartitioner(
  builder: Builder,
  stream: Stream,
  key: Key<Part>,
  partitioner: CustomPartitioner<PlannedFunction>,
  partitions = builder.plan.settings.parallelism,
): Stream {
  const shipping = { partitions, fixed: true, reason: 'the job gives the partitioner' };
  const routing = { kind: 'custom', key: keyRefs(key), partitioner } as const;
  return exchange(builder, stream, routing, { kind: 'custom', key: termsOf(key.parts) }, shipping);
}

export function byRange(builder: Builder, stream: Stream, order: Order<Part>, spreadTies: boolean, shipping: Shipping) {
  const input = canBeSampled(builder, stream)
    ? stream
    : forward(builder, stream, 'the bounds are sampled from stored rows, so that nothing runs twice');
  const routing = { kind: 'range', order: orderRefs(order), spreadTies } as const;
  return exchange(builder, input, routing, { kind: 'range', order: orderTerms(order), spreadTies }, shipping);
}

/** Whether a stream's stage can run on a sample of its input, cheaply and with no visible effects. */
function canBeSampled({ plan }: Builder, { node: top }: Stream): boolean {
  for (let node = top; ; node = inputOf(node)) {
    if (isStored(node) || plan.seekable.has(node.id)) return true;
    // A `pick` passes rows on unchanged, so its output on a sample is a fair sample. An aggregate's would not be.
    const picks = node.kind === 'fold' && node.fold.kind === 'pick' && node.strategy === 'hash';
    const rowByRow = isRecordStep(node) || node.kind === 'project' || node.kind === 'prune' || picks;
    if (!rowByRow || node.inputs.length > 1 || !functionsOf(node).every((fn) => fn.pure)) return false;
  }
}

export function requireSingle(builder: Builder, stream: Stream, shipping: Shipping): Stream {
  if (isSingle(builder.propertiesOf(stream))) return stream;
  return exchange(builder, stream, { kind: 'single' }, { kind: 'single' }, shipping);
}

export function requireClustered(builder: Builder, stream: Stream, key: readonly Part[]): Stream {
  if (key.length === 0) return requireSingle(builder, stream, { reason: 'the whole set is one group' });
  if (isClustered(builder.propertiesOf(stream), termsOf(key))) return stream;
  return byHash(builder, stream, key, { reason: 'the rows of a key must meet' });
}

/** Sorts by distribution: ranges of the order go to small partitions, and each is sorted alone. */
export function requireOrdered(builder: Builder, stream: Stream, order: Order<Part>, spreadTies: boolean): Stream {
  if (order.length === 0) return stream;
  const { bytes, open } = stream.size;
  if (isRanged(builder.propertiesOf(stream), orderTerms(order))) return requireSorted(builder, stream, order);
  const ranged =
    builder.plan.settings.optimize && !open && bytes <= TINY_SORT_BYTES
      ? requireSingle(builder, stream, { reason: 'so few rows are sorted soonest by one task' })
      : byRange(builder, stream, order, spreadTies, {
          partitions: partitionsFor(builder, bytes),
          reason: 'each partition is a range of the order, small enough to sort in cache',
        });
  return requireSorted(builder, ranged, order);
}

/** Sorts by distribution too, but for one task, which sorts each range as it comes to it and so holds only that. */
export function requireSortedInOne(builder: Builder, stream: Stream, order: Order<Part>): Stream {
  const { bytes, open } = stream.size;
  if (order.length === 0 || isSingle(stream.properties) || (!open && bytes <= TINY_SORT_BYTES)) {
    return requireSorted(builder, requireSingle(builder, stream, { reason: 'the job asks for it' }), order);
  }
  const ranged = byRange(builder, stream, order, true, {
    partitions: partitionsFor(builder, bytes),
    oneReader: true,
    reason: 'one task reads these ranges in turn, and sorts each in cache',
  });
  const properties = { ...ranged.properties, partitionings: [{ kind: 'single' }] } as const;
  return requireSorted(builder, { ...ranged, properties }, order);
}

export function requireSorted(builder: Builder, stream: Stream, order: Order<Part>, reason?: string): Stream {
  if (startsWith(builder.propertiesOf(stream).order, orderTerms(order))) return stream;
  const properties = { ...stream.properties, order: orderTerms(order) };
  return builder.add(builder.prune(stream), { kind: 'sort', order: orderRefs(order) }, { properties, reason });
}

export function requireGrouped(builder: Builder, stream: Stream, key: readonly Part[], within: Order<Part>): Stream {
  if (isGrouped(builder.propertiesOf(stream), termsOf(key), orderTerms(within))) return stream;
  return requireSorted(builder, stream, [...ascending(key), ...within], 'the rows of a group must follow each other');
}

/** One input of a join or `coGroup`. With `reship`, it goes through an exchange however it is partitioned. */
export interface KeyedInput {
  readonly stream: Stream;
  readonly key: readonly Part[];
  readonly reship?: boolean;
}

/** Hash partitions on the parts at `places` of both keys, and which sides have them already. */
export interface Pairing {
  readonly places: readonly number[];
  readonly count: number;
  readonly stays: readonly boolean[];
}

/** The way of partitioning two inputs alike that moves the fewest bytes. */
export function cheapestPairing(builder: Builder, sides: readonly [KeyedInput, KeyedInput]): Pairing {
  const delivered = sides.map(({ stream, reship }) => (reship ? undefined : builder.propertiesOf(stream)));
  const places = [...sides[0].key.keys()];
  if (delivered.every((properties) => properties && isSingle(properties)))
    return { places, count: 1, stays: [true, true] };

  const held = sides.map(({ key }, side) => (delivered[side] ? hashedOn(delivered[side], termsOf(key)) : []));
  const fresh = { places, count: partitionsFor(builder, sides[0].stream.size.bytes + sides[1].stream.size.bytes) };
  const pairings = [...held.flat(), fresh].map(({ places, count }) => {
    const stays = held.map((own) => own.some((other) => other.count === count && `${other.places}` === `${places}`));
    return { places, count, stays };
  });
  const moved = ({ stays }: Pairing) =>
    sides.reduce((sum, side, i) => sum + (stays[i] ? 0 : 1 + side.stream.size.bytes), 0);
  return pairings.reduce((best, pairing) => (moved(pairing) < moved(best) ? pairing : best));
}

export function requirePaired(builder: Builder, { stream, key }: KeyedInput, side: number, pairing: Pairing): Stream {
  if (pairing.stays[side]) return stream;
  if (key.length === 0)
    return exchange(builder, stream, { kind: 'single' }, { kind: 'single' }, { reason: 'all rows have the same key' });
  const reason = pairing.stays[1 - side] ? 'partitioned as the other side already is' : 'the rows of a key must meet';
  const parts = pairing.places.map((place) => key[place] as Part);
  return byHash(builder, stream, parts, { partitions: pairing.count, reason });
}
