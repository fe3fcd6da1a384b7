import { MiB, MillraceError } from '@millrace/core';
import type { RecordsBatch } from '@platformatic/kafka';
import type { Cluster } from './cluster.ts';
import { ANY_EPOCH, READ_COMMITTED } from './offsets.ts';

/** A broker sends the first batch whole, even if it is larger. */
const FETCH_BYTES = MiB;
const LONGEST_WAIT_MS = 500;
const NO_SESSION = [0, -1] as const;
const FIRST_VERSION_BY_ID = 13;

/** One answer from a partition's log. Its first batch may begin before the offset that was asked for. */
export interface Fetched {
  readonly batches: readonly RecordsBatch[];
  /** The transactions that overlap these batches and were, or will turn out to be, aborted. */
  readonly aborted: readonly { readonly producerId: bigint; readonly firstOffset: bigint }[];
  /** Where to fetch next. It goes by the batch and not its records, of which compaction may have left none. */
  readonly next: number;
}

/**
 * The batches at or after `offset`, which is before the partition's end. There is always one, since compaction keeps
 * the last. So an empty answer, as from a quota or from slow remote storage, is tried again and never taken for the end.
 */
export function fetchFrom(cluster: Cluster, partition: number, offset: number): Promise<Fetched> {
  return cluster.attempt(async (session) => {
    const fetch = await session.api('Fetch');
    const epochs = { currentLeaderEpoch: ANY_EPOCH, lastFetchedEpoch: ANY_EPOCH };
    const topic = {
      topicId: fetch.version >= FIRST_VERSION_BY_ID ? session.topicId : cluster.topic,
      partitions: [{ partition, fetchOffset: BigInt(offset), partitionMaxBytes: FETCH_BYTES, ...epochs }],
    };
    const leader = await session.leaderOf(partition);
    const limits = [Math.min(LONGEST_WAIT_MS, cluster.timeout >> 1), 1, FETCH_BYTES] as const;
    const { responses } = await fetch.async(leader, ...limits, READ_COMMITTED, ...NO_SESSION, [topic], [], '');
    const { records: batches = [], abortedTransactions: aborted = [] } = responses[0]?.partitions[0] ?? {};
    if (batches.some(({ magic }) => magic !== 2)) {
      const message = `Partition ${partition} of '${cluster.topic}' has records in a format from before Kafka 0.11.`;
      throw new MillraceError('UNSUPPORTED', message);
    }
    const last = batches.at(-1);
    const next = last ? Number(last.firstOffset) + last.lastOffsetDelta + 1 : offset;
    if (next > offset) return { batches, aborted, next };
    throw new session.library.NetworkError(`Partition ${partition} gives nothing at offset ${offset}.`);
  });
}
