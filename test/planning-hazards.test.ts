// Jobs in which a plan that trusted too much would give a wrong result.
import { from, range, readJsonl } from 'millrace';
import { expect, test } from 'vitest';

test('a filter that changes an object inside the key has its rows grouped by the new value', async () => {
  const rows = from(Array.from({ length: 20 }, (_, v) => ({ k: { v } })));
  const cleared = rows.partitionByHash('k', 4).filter((row) => {
    row.k.v = 0;
    return true;
  });
  expect(await cleared.groupBy('k').count().collect()).toEqual([{ k: { v: 0 }, count: 20 }]);
});

test('a label makes no second operator of a sample or a cache', async () => {
  const half = range(1000).sample(0.5);
  expect(await half.except(half.name('the same')).count()).toBe(0);
  let calls = 0;
  const cached = range(3)
    .map(() => calls++)
    .cache();
  await cached.count();
  await cached.name('again').count();
  await cached.uncache();
  expect(calls).toBe(3);
});

test('a field that no input of a union has is refused', async () => {
  const both = from([{ a: 1 }]).union(from([{ b: 2 }]));
  await expect(both.distinct('c').count()).rejects.toMatchObject({ code: 'UNKNOWN_FIELD' });
  expect(await both.distinct('b').count()).toBe(2);
});

test('a source may name very many paths', async () => {
  await expect(readJsonl(Array(200_000).fill('absent.jsonl')).count()).rejects.toMatchObject({
    code: 'FILE_NOT_FOUND',
  });
});

test.each([7, 300])('a sample cuts %i ranges of about one size, from keys of many lengths', async (partitions) => {
  const rows = 120_000;
  const keys = range(rows).map((n) => `${'.'.repeat(n % 40)}${(n * 7919) % 120_000}`);
  const sizes = await keys
    .partitionByRange((key) => key, partitions)
    .mapPartition((all) => [[...all].length])
    .collect({ parallelism: 1 });
  expect(sizes).toHaveLength(partitions);
  expect(Math.max(...sizes)).toBeLessThan((2 * rows) / partitions);
});
