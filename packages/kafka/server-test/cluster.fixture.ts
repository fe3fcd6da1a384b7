import { execFile, spawn } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { connect, createServer } from 'node:net';
import { createInterface } from 'node:readline';
import { createServer as createTlsServer } from 'node:tls';
import { promisify } from 'node:util';
import { Admin, Writer } from '@platformatic/kafka';
import { expect } from 'vitest';

export const API = { produce: 0, fetch: 1, saslHandshake: 17, versions: 18, saslAuthenticate: 36 };
export const REAL_BROKERS = process.env.MILLRACE_TEST_KAFKA;
/** Long enough for a machine that is very busy. */
const PATIENT = 120_000;

export async function listen(server) {
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return server.address().port;
}

function onFrames(socket, take) {
  let held = Buffer.alloc(0);
  socket.on('data', (chunk) => {
    held = Buffer.concat([held, chunk]);
    while (held.length >= 4 && held.length >= 4 + held.readInt32BE(0)) {
      const frame = held.subarray(0, 4 + held.readInt32BE(0));
      held = held.subarray(frame.length);
      take(frame);
    }
  });
}

const answerTo = (request) => Writer.create().appendInt32(request.readInt32BE(8));

/** The mock answers ApiVersions up to version 2, and the client library asks only in version 3. */
function versionsAsV3(frame) {
  const rows = Array.from({ length: frame.readInt32BE(10) }, (_, i) => frame.subarray(14 + 6 * i, 20 + 6 * i));
  const head = Writer.create().appendInt32(frame.readInt32BE(4)).appendInt16(0);
  const body = head.appendArray(rows, (writer, row) => writer.append(row));
  return body.appendInt32(0).appendTaggedFields().prependLength().buffer;
}

/** The mock has no SASL, so this takes its part in the PLAIN exchange. */
function saslAnswer(request, { username, password }) {
  if (request.readInt16BE(4) === API.saslHandshake) return answerTo(request).appendInt16(0).appendInt32(0);
  const code = request.includes(`\0${username}\0${password}`) ? 0 : 58;
  const answer = answerTo(request).appendTaggedFields().appendInt16(code).appendString(null);
  return answer.appendBytes(Buffer.alloc(0)).appendInt64(0n).appendTaggedFields();
}

/** Stands before one mock broker. `hooks.onRequest(api, frame)` may return 'lose the answer'. */
function proxyTo(port, hooks) {
  return (client) => {
    const broker = connect(port, '127.0.0.1').setNoDelay();
    const fates = new Map();
    const end = () => [client, broker].map((socket) => socket.destroy());
    for (const socket of [client.setNoDelay(), broker]) socket.on('error', end).on('close', end);
    onFrames(client, (frame) => {
      const [api, version, id] = [frame.readInt16BE(4), frame.readInt16BE(6), frame.readInt32BE(8)];
      if (api === API.saslHandshake || api === API.saslAuthenticate) {
        return client.write(saslAnswer(frame, hooks.sasl).prependLength().buffer);
      }
      if (api !== API.versions || version !== 3) {
        fates.set(id, hooks.onRequest?.(api, frame));
        return broker.write(frame);
      }
      fates.set(id, 'translate');
      broker.write(
        Writer.create().appendInt16(api).appendInt16(2).appendInt32(id).appendInt16(0).prependLength().buffer,
      );
    });
    onFrames(broker, (frame) => {
      const fate = fates.get(frame.readInt32BE(4));
      if (fate === 'lose the answer') end();
      else client.write(fate === 'translate' ? versionsAsV3(frame) : frame);
    });
  };
}

/** Two mock brokers on loopback, each behind a proxy. With `tls`, the proxies take only TLS. */
export async function mockCluster({ tls, sasl } = {}) {
  const mock = spawn(process.env.MOCK_KAFKA, { stdio: ['pipe', 'pipe', 'inherit'] });
  const lines = createInterface(mock.stdout)[Symbol.asyncIterator]();
  const addresses = (await lines.next()).value.split(',');
  async function command(...words) {
    mock.stdin.write(`${words.join(' ')}\n`);
    expect((await lines.next()).value).toBe('ok');
  }
  const hooks = { sasl };
  const [proxies, brokers] = [[], []];
  for (const [i, address] of addresses.entries()) {
    expect(address).toMatch(/^127\.0\.0\.1:/);
    const serve = proxyTo(Number(address.split(':')[1]), hooks);
    proxies.push(tls ? createTlsServer(tls, serve) : createServer(serve));
    const port = await listen(proxies[i]);
    await command('advertise', i + 1, port);
    brokers.push(`127.0.0.1:${port}`);
  }
  return {
    brokers,
    hooks,
    command,
    async topic(partitions) {
      const topic = `test-${randomUUID()}`;
      await command('topic', topic, partitions);
      return { brokers, topic, timeout: PATIENT };
    },
    async stop() {
      for (const proxy of proxies) proxy.close();
      mock.stdin.end();
      await once(mock, 'exit');
    },
  };
}

/** The same for a cluster that takes plain connections. The topics that it makes are deleted at the end. */
export function realCluster() {
  const brokers = REAL_BROKERS.split(',');
  const admin = new Admin({ clientId: 'millrace-test', bootstrapBrokers: brokers });
  const topics = [];
  return {
    brokers,
    hooks: {},
    async topic(partitions) {
      const topic = `millrace-test-${randomUUID()}`;
      await admin.createTopics({ topics: [topic], partitions, replicas: 1 });
      topics.push(topic);
      return { brokers, topic, timeout: PATIENT };
    },
    async stop() {
      await admin.deleteTopics({ topics });
      await admin.close();
    },
  };
}

async function kcat({ brokers, topic }, args, input = '') {
  const running = promisify(execFile)('kcat', ['-b', brokers.join(), '-t', topic, '-q', '-m', '120', ...args], {
    maxBuffer: 2 ** 28,
  });
  running.child.stdin.end(input);
  return (await running).stdout;
}

/** Has kcat send `key:value` lines, partitioned as librdkafka's copy of the Java partitioner does it. */
export function produce(target, lines, ...args) {
  const input = Buffer.concat(lines.flatMap((line) => [Buffer.from(line), Buffer.from('\n')]));
  return kcat(target, ['-P', '-K:', '-X', 'partitioner=murmur2_random', ...args], input);
}

/** All of a topic as kcat reads it, by partition and offset. `headers` is its flat list of names and values. */
export async function consume(target) {
  const lines = (await kcat(target, ['-C', '-e', '-J', '-X', 'check.crcs=true'])).split('\n').filter(Boolean);
  return lines
    .map((line) => JSON.parse(line))
    .map(({ key, payload, headers = [], partition, offset, ts }) => {
      return { key, value: payload, headers, partition, offset, timestamp: new Date(ts) };
    })
    .sort((a, b) => a.partition - b.partition || a.offset - b.offset);
}
