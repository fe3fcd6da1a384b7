import { ascending, compareInDirection, isPlainObject } from '@millrace/core';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { BatchBuilder, KeyEncoder, KeyTable, keyBytes } from './index.ts';
import { inArena, number, records, text, value } from './values.fixture.ts';

const hex = (bytes) => Buffer.from(bytes).toString('hex');

it('orders key bytes as the values are ordered, in both directions', () => {
  const pair = fc.oneof(...[value, number, text].map((kind) => fc.tuple(kind, kind)));
  const property = fc.property(pair, fc.boolean(), ([a, b], descending) => {
    const order = Buffer.compare(keyBytes([a], [descending]), keyBytes([b], [descending]));
    expect(order).toBe(Math.sign(compareInDirection(a, b, descending)) + 0);
  });
  fc.assert(property, { seed: 1, numRuns: 3000 });
});

it('orders bigints among numbers exactly', () => {
  const rising = [
    -Infinity,
    -(10n ** 310n),
    -(10n ** 309n),
    -1e308,
    -(2n ** 53n) - 1n,
    -(2 ** 53),
    0.5,
    1n,
    2 ** 53,
    2n ** 53n + 1n,
    2 ** 53 + 2,
    10n ** 309n,
    Infinity,
    Number.NaN,
  ];
  const keys = rising.map((n) => hex(keyBytes([n])));
  expect([...new Set(keys)].sort()).toEqual(keys);
});

it.each([
  [0, -0],
  [5, 5n],
  [2 ** 60, 2n ** 60n],
  [Number.NaN, new Float64Array(new BigUint64Array([0xfff8_0000_0000_0001n]).buffer)[0]],
  [
    { a: 1, b: 2 },
    { b: 2, a: 1, c: null },
  ],
])('gives %o and %o one key', (a, b) => {
  expect(keyBytes([a])).toEqual(keyBytes([b]));
});

it('keeps apart keys that could run together', () => {
  const keys = [
    ['x', 'yz'],
    ['xy', 'z'],
    ['x\0', 'yz'],
    ['x', '\0yz'],
    [null],
    [''],
    ['null'],
    ['\uD800'],
    ['\uD801'],
    ['\uFFFD'],
    [5],
    ['5'],
  ];
  expect(new Set(keys.map((parts) => hex(keyBytes(parts)))).size).toBe(keys.length);
});

it('encodes a batch in the kernel to the same bytes as one key at a time', () => {
  const places = {
    record: (record) => record,
    cells: (record) => (isPlainObject(record) ? Object.values(record) : record),
    field: (record) => (isPlainObject(record) && Object.hasOwn(record, 'b') ? record.b : null),
    index: (record) => (Array.isArray(record) ? record[0] : null),
  };
  const order = fc.array(fc.tuple(fc.constantFrom(...Object.keys(places)), fc.boolean()), { maxLength: 3 });
  const property = fc.property(records, order, (input, parts) =>
    inArena((arena) => {
      const [batch] = new BatchBuilder(arena, 'a test').batches(input);
      const encoder = new KeyEncoder(
        arena,
        parts.map(([kind, descending]) => ({ by: { kind, name: 'b', index: 0 }, descending })),
      );
      const { data, start, end } = encoder.bytes(batch);
      const expected = input.map((record) =>
        hex(
          keyBytes(
            parts.map(([kind]) => places[kind](record)),
            parts.map(([, descending]) => descending),
          ),
        ),
      );
      expect(input.map((_, i) => hex(data.subarray(start[i], end[i])))).toEqual(expected);
    }),
  );
  fc.assert(property, { seed: 2, numRuns: 500 });
});

it('encodes a column of flat arrays and objects in the kernel to the same bytes too', () => {
  const scalar = fc.oneof(
    fc.double(),
    fc.integer(),
    text,
    fc.boolean(),
    fc.constant(null),
    fc.constant('x'.repeat(300)),
  );
  const flat = fc.oneof(
    scalar,
    fc.array(scalar),
    fc.array(fc.tuple(text, scalar), { maxLength: 18 }).map(Object.fromEntries),
  );
  const property = fc.property(fc.array(flat, { minLength: 1 }), fc.boolean(), (keys, descending) =>
    inArena((arena) => {
      const [batch] = new BatchBuilder(arena, 'a test').batches(keys.map((key) => [key]));
      const { data, start, end } = new KeyEncoder(arena, [{ by: { kind: 'index', index: 0 }, descending }]).bytes(
        batch,
      );
      const expected = keys.map((key) => hex(keyBytes([key], [descending])));
      expect(keys.map((_, i) => hex(data.subarray(start[i], end[i])))).toEqual(expected);
    }),
  );
  fc.assert(property, { seed: 3, numRuns: 400 });
});

it.each([
  ['its own hash', 60_000, (keys) => keys],
  ['a constant hash', 1500, (keys) => ({ ...keys, hashes: keys.hashes.fill(0) })],
])('numbers short and long keys as a Map does, with %s', (_, count, hashed) =>
  inArena((arena) => {
    const words = Array.from({ length: count }, (_, i) =>
      `${(Math.imul(i, 0x9e3779b1) >>> 0) % (count / 2)}`.padEnd(i % 3 ? 0 : 13 + (i % 4), '-'),
    );
    const encoder = new KeyEncoder(arena, ascending([{ kind: 'record' }]));
    const table = new KeyTable(arena);
    const model = new Map();
    let from = 0;
    for (const batch of new BatchBuilder(arena, 'a test').batches(words)) {
      const part = words.slice(from, from + batch.length);
      from += batch.length;
      const keys = hashed(encoder.keys(batch));
      expect(table.find(keys).numbers.subarray(0, batch.length).join()).toBe(
        part.map((word) => model.get(word) ?? -1).join(),
      );
      const begun = part.flatMap((word, row) => (model.has(word) || !model.set(word, model.size) ? [] : [row]));
      const { numbers, newRows, newCount } = table.add(keys);
      expect(numbers.subarray(0, batch.length).join()).toBe(part.map((word) => model.get(word)).join());
      expect(newRows.subarray(0, newCount).join()).toBe(begun.join());
    }
  }),
);

it.each([
  ['counting numbers', (i) => i],
  ['padded ids', (i) => `id${String(i).padStart(20, '0')}`],
])('spreads %s evenly over the high and the low bits of the hash', (_, key) =>
  inArena((arena) => {
    const counts = [new Array(64).fill(0), new Array(64).fill(0)];
    const encoder = new KeyEncoder(arena, ascending([{ kind: 'record' }]));
    for (const batch of new BatchBuilder(arena, 'a test').batches(Array.from({ length: 64_000 }, (_, i) => key(i)))) {
      for (const hash of encoder.keys(batch).hashes) {
        counts[0][hash >>> 26]++;
        counts[1][hash & 63]++;
      }
    }
    expect(counts.flat().filter((count) => Math.abs(count - 1000) > 150)).toEqual([]);
  }),
);
