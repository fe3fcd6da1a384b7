import { expect, test } from 'vitest';
import { field, runDriver } from '../harness.fixture.ts';
import { fingerprint } from './fingerprint.ts';
import { dropRows, takeRows } from './listed-rows.ts';
import { repeats } from './repeats.ts';

const ascending = (a, b) => a - b;
const after = (rowsBefore) => ({ exchangeInput: () => ({ rowsBefore }) });
/** Moves the column `n` to a slot. */
const numbered = (records) =>
  async function* (_context, batchesOf) {
    for await (const batch of batchesOf(records)) yield { ...batch, slots: [batch.columns[1]] };
  };

test.each([
  ['first', '64MiB', (numbers) => numbers.slice(1)],
  ['last', '64MiB', (numbers) => numbers.slice(0, -1)],
  ['none', '64MiB', (numbers) => (numbers.length > 1 ? numbers : [])],
  ['first', '1MiB', (numbers) => numbers.slice(1)],
  ['last', '1MiB', (numbers) => numbers.slice(0, -1)],
  ['none', '1MiB', (numbers) => (numbers.length > 1 ? numbers : [])],
])('repeats spares %s of each key in %s, in whatever order the rows come', async (spare, memory, losers) => {
  const rows = Array.from({ length: 50_000 }, (_, i) => ({
    key: i % 7 === 0 ? 'hot' : `key ${i % 40_000}`,
    n: (i * 7919) % 50_000,
  }));
  const groups = new Map();
  for (const { key, n } of rows) (groups.get(key) ?? groups.set(key, []).get(key)).push(n);
  const expected = [...groups.values()].flatMap((numbers) => losers(numbers.sort(ascending)));
  const operator = { kind: 'repeats', key: [field('key')], spare };
  const { records, spilledBytes } = await runDriver(repeats, operator, [numbered(rows)], { memory });
  expect(records.sort(ascending)).toEqual(expected.sort(ascending));
  expect(spilledBytes > 0).toBe(memory === '1MiB');
});

test('equal keys have equal fingerprints, whatever else their columns hold', async () => {
  const rows = [0, 1, -0, null, 'a', 'b', 1, 'a', 0].map((key) => ({ key }));
  const operator = { kind: 'fingerprint', key: [field('key')] };
  const { records } = await runDriver(fingerprint, operator, [rows], { batchRows: 2, ...after(0) });
  expect(records.map((print) => records.indexOf(print))).toEqual([0, 1, 0, 3, 4, 5, 1, 4, 0]);
});

test.each([0, 13, 4999, 100_000])('a task that begins at row %i takes or drops the listed rows', async (first) => {
  const rows = Array.from({ length: 3000 }, (_, i) => first + i);
  const listed = Array.from({ length: 2000 }, (_, i) => (i * 7919) % 6000);
  const isListed = (row) => listed.includes(row);
  const taken = await runDriver(takeRows, { kind: 'takeRows' }, [rows, listed], after(first));
  const left = await runDriver(dropRows, { kind: 'dropRows' }, [rows, listed], after(first));
  expect(taken.records).toEqual(rows.filter(isListed));
  expect(left.records).toEqual(rows.filter((row) => !isListed(row)));
});
