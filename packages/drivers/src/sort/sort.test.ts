import { compareValues } from '@millrace/core';
import { expect, it } from 'vitest';
import { field, runDriver } from '../harness.fixture.ts';
import { limit } from './limit.ts';
import { sort } from './sort.ts';
import { topK } from './top-k.ts';

const rows = Array.from({ length: 25_000 }, (_, id) => ({ id, n: (id * 7919) % 1009, s: `s${id % 3}` }));
const order = [
  { by: field('n'), descending: true },
  { by: field('s'), descending: false },
];
const sorted = rows.toSorted((a, b) => b.n - a.n || a.s.localeCompare(b.s));
const ids = (records) => records.map(({ id }) => id).join();

it.each([
  ['64MiB', false],
  ['256KiB', true],
])('sorts stably by two columns in %s', async (memory, spills) => {
  const { records, spilledBytes } = await runDriver(sort, { kind: 'sort', order }, [rows], { memory });
  expect([ids(records), spilledBytes > 0]).toEqual([ids(sorted), spills]);
});

const lines = Array.from(
  { length: 30_000 },
  (_, i) => ['', 'é\0', '\ud800', 'x'.repeat(i % 40)][i % 4] + ((i * 7919) % 9973),
);
it.each([
  ['alone', lines, '64MiB'],
  ['alone, spilling', lines, '256KiB'],
  [
    'among batches that have other values',
    lines.map((line, i) => (i % 250 === 0 ? [null, 7][i % 4 ? 0 : 1] : line)),
    '256KiB',
  ],
])('sorts strings by themselves, %s', async (_, values, memory) => {
  const order = [{ by: { kind: 'record' }, descending: false }];
  const { records } = await runDriver(sort, { kind: 'sort', order }, [['', ...values]], { memory, batchRows: 100 });
  expect(records).toEqual(['', ...values].sort(compareValues));
});

it.each([0, 1, 30, 9000, 30_000])('finds the first %i as a sort would, ties included', async (count) => {
  const { records } = await runDriver(topK, { kind: 'topK', order, count }, [rows], { memory: '256KiB' });
  expect(ids(records)).toBe(ids(sorted.slice(0, count)));
});

it('stops reading at a limit', async () => {
  let batches = 0;
  async function* counted(_context, batchesOf) {
    for await (const batch of batchesOf(rows)) yield { ...batch, number: batches++ };
  }
  const { records } = await runDriver(limit, { kind: 'limit', count: 150 }, [counted], { batchRows: 100 });
  expect([records, batches]).toEqual([rows.slice(0, 150), 2]);
});
