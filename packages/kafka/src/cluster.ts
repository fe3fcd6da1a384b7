import { isIP } from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { KafkaTopic } from '@millrace/api';
import { MillraceError } from '@millrace/core';
import type * as Client from '@platformatic/kafka';
import { failed, mayPass } from './failures.ts';
import { type Library, loadLibrary } from './library.ts';
import { addressesOf } from './options.ts';
import { Throttle } from './throttle.ts';

const TIMEOUT_MS = 10_000;
/** Shares of the timeout. Brokers that have never answered are more likely down or misnamed than busy. */
const CONNECT_SHARE = 0.3;
const FIRST_CONTACT_SHARE = 0.2;
const LONGEST_PAUSE_MS = 1000;

/** The protocol's requests that are used, each with the library's function for one version of it. */
interface Requests {
  ListOffsets: Library['listOffsetsV9']['api'];
  Fetch: Library['fetchV17']['api'];
  InitProducerId: Library['initProducerIdV5']['api'];
  Produce: Library['produceV11']['api'];
}

/** The topic as it is just now, and the way to its partitions. */
export interface Session {
  readonly library: Library;
  readonly topicId: string;
  readonly partitions: number;
  /** The newest version that both sides know. */
  api<Name extends keyof Requests>(name: Name): Promise<Requests[Name]>;
  leaderOf(partition: number): Promise<Client.Connection>;
}

/**
 * The brokers of one topic. It uses the library's connections and protocol, and not its consumer and producer: a
 * bounded read needs no group, and a retry has to look for the partition's leader again.
 */
export class Cluster {
  readonly topic: string;
  readonly timeout: number;
  /** Every request to a leader goes through this. */
  readonly throttle = new Throttle();
  readonly #target: KafkaTopic;
  readonly #action: 'read' | 'write to';
  #client: Client.Base | undefined;
  #session: Session | undefined;
  #answered = false;
  #closed = false;

  constructor(target: KafkaTopic, action: 'read' | 'write to') {
    this.topic = target.topic;
    this.timeout = target.timeout ?? TIMEOUT_MS;
    this.#target = target;
    this.#action = action;
  }

  /** Runs `work`, and retries it on new connections after transient errors. Calls must not overlap. */
  async attempt<T>(work: (session: Session) => Promise<T>): Promise<T> {
    let firstFailure: number | undefined;
    for (let pause = 50; ; pause = Math.min(2 * pause, LONGEST_PAUSE_MS)) {
      const began = performance.now();
      try {
        this.#session ??= await this.#connect();
        return await work(this.#session);
      } catch (error) {
        await this.#disconnect();
        firstFailure ??= this.#answered ? performance.now() : began;
        const patience = this.#answered ? this.timeout : this.timeout * FIRST_CONTACT_SHARE;
        const givesUp = this.#closed || !mayPass(error) || performance.now() - firstFailure > patience;
        if (givesUp) throw failed(this.#action, this.#target, error);
      }
      await sleep(pause);
    }
  }

  async close(): Promise<void> {
    this.#closed = true;
    this.throttle.stop();
    await this.#disconnect();
  }

  async #connect(): Promise<Session> {
    const library = await loadLibrary();
    if (this.#closed) throw new MillraceError('ABORTED', `The connection to '${this.topic}' is closed.`);
    const { tls, sasl, clientId = 'millrace' } = this.#target;
    const bootstrapBrokers = addressesOf(this.#target);
    const secure = tls === true ? {} : tls || undefined;
    const client = new library.Base({
      clientId,
      bootstrapBrokers,
      sasl,
      tls: secure,
      // Hosted clusters route by the name in the handshake, which Node does not send unless it is told to.
      tlsServerName: secure && !('servername' in secure) && !bootstrapBrokers.some(({ host }) => isIP(host)),
      connectTimeout: Math.ceil(this.timeout * CONNECT_SHARE),
      requestTimeout: this.timeout,
      retries: 0,
    });
    this.#client = client;
    const { topics, brokers } = await client.metadata({ topics: [this.topic], autocreateTopics: false });
    this.#answered = true;
    const topic = topics.get(this.topic);
    if (!topic) throw new MillraceError('UNSUPPORTED', `'${this.topic}' is one of Kafka's internal topics.`);
    const getApi = promisify(client[library.kGetApi]).bind(client);
    const getConnection = promisify(client[library.kGetConnection]).bind(client);
    return {
      library,
      topicId: topic.id,
      partitions: topic.partitionsCount,
      api: (name) => getApi(name) as Promise<Requests[typeof name]>,
      async leaderOf(partition) {
        const broker = brokers.get(topic.partitions[partition]?.leader);
        if (!broker) throw new library.ProtocolError('LEADER_NOT_AVAILABLE');
        return (await getConnection(broker)) as Client.Connection;
      },
    };
  }

  async #disconnect(): Promise<void> {
    const client = this.#client;
    this.#client = this.#session = undefined;
    await client?.close();
  }
}
