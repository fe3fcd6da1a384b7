import type { KafkaWriteOptions } from '@millrace/api';
import { KiB, MiB } from '@millrace/core';
import type { MessageRecord } from '@platformatic/kafka';
import { Cluster, type Session } from './cluster.ts';
import { brokerSaid } from './failures.ts';
import { type Message, messageOf } from './messages.ts';
import { partitionOfKey } from './murmur2.ts';
import { checkWriteOptions } from './options.ts';

/** Half of what a broker takes by default. */
const BATCH_BYTES = 512 * KiB;
const MOST_HELD = 8 * MiB;
/** Records without a key go to one partition for this long, and then to the next. */
const STICKY_BYTES = 16 * KiB;
const ALL_REPLICAS = -1;
const SEQUENCES = 2 ** 31;

interface Batch {
  readonly messages: Message[];
  bytes: number;
}

/**
 * An idempotent producer. Each batch carries the number of records that its partition has had before it, so a broker
 * that is sent one twice keeps it once. A partition has one batch under way at a time, which keeps its records in order.
 */
export class TopicWriter {
  readonly path: string;
  /** The records that it has been given. */
  rows = 0;
  readonly #cluster: Cluster;
  readonly #compression: KafkaWriteOptions['compression'];
  readonly #batches = new Map<number, Batch>();
  /** For each partition. Their number is fixed by `open`, so that a key stays in one for the whole job. */
  #sequences: number[] = [];
  #producer = { producerId: -1n, producerEpoch: -1 };
  #held = 0;
  #keylessBytes = 0;

  constructor(options: KafkaWriteOptions) {
    checkWriteOptions(options);
    this.path = `kafka:${options.topic}`;
    this.#cluster = new Cluster(options, 'write to');
    this.#compression = options.compression;
  }

  /** Finds the topic, and gets an identity as a producer. */
  async open(): Promise<void> {
    await this.#cluster.attempt(async (session) => {
      const init = await session.api('InitProducerId');
      const leader = await session.leaderOf(0);
      const request = () => init.async(leader, undefined, -1, -1n, -1);
      const { producerId, producerEpoch } = await this.#cluster.throttle.send(request);
      this.#producer = { producerId, producerEpoch };
      this.#sequences = new Array<number>(session.partitions).fill(0);
      // Start at a random partition, or every small job would write to the first.
      this.#keylessBytes = Math.floor(Math.random() * session.partitions) * STICKY_BYTES;
    });
  }

  /** Takes `{ key, value, headers, timestamp }` records, and sends batches as they fill. */
  async write(records: Iterable<unknown>): Promise<void> {
    for (const record of records) {
      const message = messageOf(record, ++this.rows);
      const partition = this.#partitionOf(message);
      const full = (this.#batches.get(partition)?.bytes ?? 0) + message.bytes > BATCH_BYTES;
      if (full || this.#held > MOST_HELD) await this.flush();
      const batch = this.#batches.get(partition) ?? { messages: [], bytes: 0 };
      this.#batches.set(partition, batch);
      batch.messages.push(message);
      batch.bytes += message.bytes;
      this.#held += message.bytes;
    }
  }

  /** Resolves when all in-sync replicas have every record so far. */
  async flush(): Promise<void> {
    if (this.#batches.size === 0) return;
    await this.#cluster.attempt(async (session) => {
      const outcomes = await Promise.allSettled([...this.#batches].map((entry) => this.#send(session, ...entry)));
      for (const outcome of outcomes) if (outcome.status === 'rejected') throw outcome.reason;
    });
    this.#held = 0;
  }

  /** Drops what has not been flushed. */
  close(): Promise<void> {
    return this.#cluster.close();
  }

  #partitionOf({ key, bytes }: Message): number {
    const partitions = this.#sequences.length;
    if (key !== null) return partitionOfKey(key, partitions);
    this.#keylessBytes += bytes;
    return Math.floor(this.#keylessBytes / STICKY_BYTES) % partitions;
  }

  async #send(session: Session, partition: number, { messages }: Batch): Promise<void> {
    const { topic, timeout, throttle } = this.#cluster;
    const produce = await session.api('Produce');
    const leader = await session.leaderOf(partition);
    const sequences = new session.library.NumericMap([[`${topic}:${partition}`, this.#sequences[partition]]]);
    // The library writes null as Kafka's null, though its types do not say so.
    const records = messages.map((message) => ({ ...message, topic, partition })) as MessageRecord[];
    const options = { ...this.#producer, sequences, compression: this.#compression };
    await throttle
      .send(() => produce.async(leader, ALL_REPLICAS, timeout, records, options))
      .catch((error) => {
        if (!brokerSaid(error, 'DUPLICATE_SEQUENCE_NUMBER')) throw error;
      });
    this.#sequences[partition] = (this.#sequences[partition] + messages.length) % SEQUENCES;
    this.#batches.delete(partition);
  }
}
