import { join } from 'node:path';
import { count, countDistinct, from, max, readParquet, sum } from 'millrace';
import { expect, test } from 'vitest';
import { scratchFolder } from './files.fixture.ts';
import { onModel } from './runs.fixture.ts';

const INLINE = { executor: 'inline', parallelism: 3, onReport() {} };
const rows = Array.from({ length: 3000 }, (_, i) => ({
  shop: i % 41 === 0 ? null : BigInt(i % 5),
  item: i % 5 === 3 || i % 13 === 0 ? null : BigInt((i * 7) % 23),
  mixed: [0, -0, Number.NaN, 0.5, null][i % 5],
  price: i / 4,
}));

const bag = (records) =>
  records.map((r) => JSON.stringify(r, (_, v) => (typeof v === 'bigint' ? Number(v) : v))).sort();
const items = countDistinct('item');

test.each([
  ['of a whole set', true, (set) => set.aggregate({ n: countDistinct('mixed'), rows: count() })],
  ['of no rows', true, (set) => set.filter((r) => r.price < 0).aggregate({ items, rows: count() })],
  [
    'beside other results',
    true,
    (set) => set.groupBy('shop').aggregate({ value: count('price'), items, top: max('item') }),
  ],
  ['by a function', true, (set) => set.groupBy((r) => r.shop).aggregate({ items })],
  ['beside a sum of floats', false, (set) => set.groupBy('shop').aggregate({ items, spent: sum('price') })],
  ['of two columns', false, (set) => set.aggregate({ items, shops: countDistinct('shop') })],
])("a distinct count %s is the model's, in two steps: %s", async (_, isSplit, job) => {
  const path = join(scratchFolder(), 'sales.parquet');
  await from(rows).write(path, INLINE);
  const table = readParquet(path);
  expect(bag(await job(table).collect(INLINE))).toEqual(bag(await onModel(job(from(rows))).collect()));
  expect(/combine/.test((await job(table).explain(INLINE)).split('== Stages')[1])).toBe(isSplit);
  expect((await job(table).explain({ ...INLINE, optimize: false })).split('== Stages')[1]).not.toMatch(/combine/);
});
