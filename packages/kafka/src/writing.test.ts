import { murmur2 as theirs } from '@platformatic/kafka';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { loadLibrary } from './library.ts';
import { messageOf } from './messages.ts';
import { murmur2 } from './murmur2.ts';
import { addressesOf, checkWriteOptions } from './options.ts';

test("murmur2 agrees with the client library's", () => {
  const agrees = (bytes) => murmur2(Buffer.from(bytes)) === theirs(Buffer.from(bytes));
  fc.assert(fc.property(fc.uint8Array({ maxLength: 40 }), agrees), { seed: 1 });
});

test('records of one batch keep their times, however far apart', async () => {
  const { createRecordsBatch, Reader, readRecordsBatch } = await loadLibrary();
  const times = [1_700_000_000_000n, 0n, 1_700_000_000_001n, 1_700_000_000_000n + 2n ** 31n, 8_640_000_000_000_000n];
  const { buffer } = createRecordsBatch(times.map((timestamp) => ({ topic: 't', value: null, timestamp })));
  const { firstTimestamp, records } = readRecordsBatch(Reader.from(buffer));
  expect(records.map(({ timestampDelta }) => firstTimestamp + timestampDelta)).toEqual(times);
});

test.each([
  ['text', /an object such as/],
  [{ key: 'a' }, /an object such as/],
  [{ key: 5, value: 'a' }, /its key must be/],
  [{ value: '\ud83d' }, /surrogate/],
  [{ value: 'a', timestamp: new Date(Number.NaN) }, /timestamp/],
  [{ value: 'a', headers: { n: [1] } }, /header 'n'/],
])('the record %j is refused', (record, message) => {
  expect(() => messageOf(record, 1)).toThrow(message);
});

test('brokers are a list or one text, with or without ports', () => {
  expect(addressesOf({ brokers: 'a:1, b,[::1]:2' })).toEqual([
    { host: 'a', port: 1 },
    { host: 'b', port: 9092 },
    { host: '::1', port: 2 },
  ]);
});

test.each([
  [{ brokers: 'me:opensesame@host:9092' }, /`brokers`/],
  [{ brokers: [] }, /`brokers`/],
  [{ topic: undefined }, /`topic`/],
  [{ sasl: { mechanism: 'plain', username: 'me', password: 'opensesame' } }, /`sasl`/],
  [{ tls: { passphrase: 'opensesame', checkServerIdentity() {} } }, /without functions/],
  [{ compresion: 'gzip' }, /compression/],
])('the options %j are refused, and not repeated', (options, message) => {
  const check = () => checkWriteOptions({ brokers: 'a:1', topic: 't', ...options });
  expect(check).toThrow(message);
  expect(check).not.toThrow(/opensesame/);
});
