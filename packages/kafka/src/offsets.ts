import type { KafkaOffsets, KafkaReadOptions } from '@millrace/api';
import { isDate, MillraceError } from '@millrace/core';
import type { Connection } from '@platformatic/kafka';
import type { Cluster } from './cluster.ts';

/** What Kafka takes, in place of a time, for the two ends of a partition. */
export const LATEST = -1;
export const EARLIEST = -2;
/** The isolation level under which a partition ends at its first open transaction. */
export const READ_COMMITTED = 1;
const AS_A_CLIENT = -1;
export const ANY_EPOCH = -1;

/** The offsets `[from, to)` of one partition. */
export interface Span {
  readonly partition: number;
  readonly from: number;
  readonly to: number;
}

/** For each partition, the offset of its first record at or after `time`, or -1 if there is none. */
export function offsetsAt(cluster: Cluster, time: number): Promise<number[]> {
  return cluster.attempt(async (session) => {
    const listOffsets = await session.api('ListOffsets');
    const byLeader = new Map<Connection, number[]>();
    for (let partition = 0; partition < session.partitions; partition++) {
      const leader = await session.leaderOf(partition);
      byLeader
        .set(leader, byLeader.get(leader) ?? [])
        .get(leader)
        ?.push(partition);
    }
    const offsets: number[] = [];
    for (const [leader, own] of byLeader) {
      const asked = { currentLeaderEpoch: ANY_EPOCH, timestamp: BigInt(time) };
      const topic = { name: cluster.topic, partitions: own.map((partitionIndex) => ({ partitionIndex, ...asked })) };
      const { topics } = await cluster.throttle.send(() =>
        listOffsets.async(leader, AS_A_CLIENT, READ_COMMITTED, [topic]),
      );
      for (const { partitionIndex, offset } of topics[0].partitions) offsets[partitionIndex] = Number(offset);
    }
    return offsets;
  });
}

/**
 * Resolves the offsets that a job reads in each partition. An offset that the topic lacks is an error, and is never
 * clamped.
 */
export async function fixSpans(
  { topic, from, to }: KafkaReadOptions,
  lookUp: (time: number) => Promise<number[]>,
): Promise<Span[]> {
  // In this order, no start can lie after its end.
  const starts = await lookUp(EARLIEST);
  const ends = (await lookUp(LATEST)).slice(0, starts.length).map((end, i) => Math.max(end, starts[i]));
  const bad = (problem: string) => new MillraceError('BAD_OPTION', `readKafka cannot read '${topic}': ${problem}`);

  async function resolve(name: 'from' | 'to', given: KafkaOffsets | Date): Promise<number[]> {
    if (isDate(given)) {
      const found = await lookUp(given.getTime());
      return ends.map((end, partition) => (found[partition] < 0 ? end : Math.min(end, found[partition])));
    }
    const stray = Object.keys(given).find((partition) => Number(partition) >= ends.length);
    if (stray) throw bad(`\`${name}\` names partition ${stray}, but the partitions are 0 to ${ends.length - 1}.`);
    return ends.map((end, partition) => {
      // A partition that was added after the last run is read from its start.
      const offset = given[partition] ?? (name === 'from' ? starts[partition] : undefined);
      if (offset === undefined) throw bad(`\`to\` needs an offset for every partition, and has none for ${partition}.`);
      const asked = `\`${name}\` is ${offset} for partition ${partition}`;
      if (offset > end) throw bad(`${asked}, which ends at ${end}.`);
      if (offset >= starts[partition]) return offset;
      throw bad(`${asked}, whose records before ${starts[partition]} have been deleted. Start there to go on without.`);
    });
  }

  if (isDate(from) && isDate(to) && from > to) throw bad('`from` is after `to`.');
  const firsts = from === undefined ? starts : await resolve('from', from);
  const lasts = to === undefined ? ends : await resolve('to', to);
  return firsts.map((first, partition) => {
    const last = lasts[partition];
    if (first > last && !(isDate(from) || isDate(to))) {
      throw bad(`\`from\` is ${first} for partition ${partition}, and \`to\` is only ${last}.`);
    }
    return { partition, from: first, to: Math.max(first, last) };
  });
}
