import { count, desc } from '@millrace/api';
import { GiB } from '@millrace/core';
import { expect, test } from 'vitest';
import { after, before, customers, nodesIn, orders, planned, table } from '../plans.fixture.ts';

const size = (rows) => [...rows].length;

test('a small budget gets smaller partitions, down to a floor', () => {
  const partitions = (mebibytes) => {
    const plan = planned(orders().sortBy('cents'), { memory: mebibytes * 2 ** 20, parallelism: 2 });
    return nodesIn(plan, 'exchange')[0].partitions;
  };
  expect(partitions(64)).toBe(partitions(4096));
  expect(partitions(16) / partitions(64)).toBeCloseTo(4, 0);
  expect(partitions(2)).toBe(partitions(8));
});

test('a group function gets its input clustered and sorted', () => {
  expect(after(orders().groupBy('customer').mapGroup(size))).toBe('source → hash → sort → group');
});

test('a second groupBy on a superset of the keys needs no exchange', () => {
  const set = orders().groupBy('customer', { combine: 'none' }).first(3).groupBy(['cents', 'customer']).mapGroup(size);
  expect(before(set)).toBe('source → hash → sort → firstOfGroup → hash → sort → group');
  expect(after(set)).toBe('source → hash → sort → firstOfGroup → sort → group');
});

test('a second groupBy on a subset of the keys does need one', () => {
  const set = orders().groupBy(['cents', 'customer'], { combine: 'none' }).first(3).groupBy('customer').mapGroup(size);
  expect(after(set)).toBe('source → hash → sort → firstOfGroup → prune → hash → sort → group');
});

test("a groupBy on a join's key needs no exchange, by the name from either side", () => {
  const joined = orders().join(table({ key: 'number' }), { on: { left: 'customer', right: 'key' }, strategy: 'hash' });
  const join = '(source → hash, source → hash) → join';
  expect(before(joined.groupBy('customer').count())).toBe(`${join} → hash → aggregate`);
  expect(after(joined.groupBy('customer').count())).toBe(`${join} → aggregate`);
  expect(after(joined.groupBy('key').count())).toBe(`${join} → aggregate`);
});

test('the key of a side that may be missing is null in any partition, so it is shuffled again', () => {
  const on = { left: 'customer', right: 'key' };
  const joined = orders().join(table({ key: 'number' }), { on, type: 'left', strategy: 'hash' });
  expect(after(joined.groupBy('key').count())).toMatch(/join → combine → hash → aggregate$/);
});

test('a join partitions one side as the other already is, with the same parts and count', () => {
  const left = orders().partitionByHash('cents', 5);
  const plan = planned(
    left.join(orders(), { on: { left: ['id', 'cents'], right: ['customer', 'id'] }, strategy: 'hash' }),
  );
  expect(
    nodesIn(plan, 'exchange').map(({ routing, partitions }) => [routing.key.map(({ name }) => name), partitions]),
  ).toEqual([
    [['cents'], 5],
    [['id'], 5],
  ]);
});

test('of two sides with different counts, the smaller moves', () => {
  const set = orders()
    .partitionByHash('customer', 3)
    .join(customers().partitionByHash('customer', 4), { on: 'customer', strategy: 'hash' });
  expect(after(set)).toBe('(source → hash, source → hash → hash) → join');
});

test('an outer join takes a side without a schema straight from an exchange', () => {
  const right = table(null).groupBy('customer', { combine: 'none' }).first(2);
  const set = orders().join(right, { on: 'customer', type: 'left', strategy: 'hash' });
  expect(after(set)).toBe('(source → hash, source → hash → sort → firstOfGroup → hash) → join');
});

test('a sort goes by ranges of about 4 MiB, and is not repeated', () => {
  const set = orders({ bytes: GiB })
    .sortBy([desc('cents'), 'id'])
    .sortBy(desc('cents'));
  expect(before(set)).toBe('source → range → sort → forward → range → sort');
  expect(after(set)).toBe('source → range → sort');
  expect(nodesIn(planned(set), 'exchange')[0]).toMatchObject({ partitions: 256, routing: { spreadTies: true } });
});

test('a sort whose ties may be spread over partitions does not serve a longer order', () => {
  expect(after(orders().sortBy('cents').sortBy(['cents', 'id']))).toBe(
    'source → range → sort → forward → range → sort',
  );
});

test('a sort keeps ties together for a groupBy that follows', () => {
  expect(after(orders().sortBy('customer').groupBy('customer').mapGroup(size))).toBe('source → range → sort → group');
});

test('what cannot be sampled unnoticed is stored first', () => {
  const seen = [];
  expect(after(orders({ seekable: false }).sortBy('id'))).toBe('source → forward → range → sort');
  expect(
    after(
      orders()
        .filter((row) => seen.push(row))
        .sortBy('id'),
    ),
  ).toBe('source → filter → forward → range → sort');
  expect(
    after(
      orders()
        .filter((row) => row.id > 3)
        .sortBy('id'),
    ),
  ).toBe('source → filter → range → sort');
});

test('a tiny set is sorted by one task, unless it may have grown', () => {
  const tiny = orders({ bytes: 1000 });
  expect(after(tiny.sortBy('id'))).toBe('source → single → sort');
  expect(after(tiny.flatMap((row) => [row, row]).sortBy('id'))).toBe('source → flatMap → range → sort');
});

test('an aggregate of the whole set ends in one task', () => {
  expect(before(orders().aggregate({ n: count() }))).toBe('source → single → aggregate');
  expect(after(orders().aggregate({ n: count() }))).toBe('source → combine → single → aggregate');
});

test('a key function is called once, and its slot is dropped afterwards', () => {
  expect(after(orders().sortBy((row) => row.id % 7))).toBe('source → evaluate → range → sort → dropSlots');
});

test('a key function that only reads a field is that field, where every record has it', () => {
  expect(after(orders().sortBy((row) => row.id))).toBe('source → range → sort');
  expect(after(table(null).sortBy((row) => row.length))).toContain('evaluate');
});

test('a partitioning by a function serves again only if the function is pure', () => {
  const twice = (key) => after(orders().partitionByHash(key).groupBy(key).mapGroup(size)).match(/hash/g).length;
  expect(twice((row) => row.id % 7)).toBe(1);
  expect(twice(() => Math.random())).toBe(2);
});

test('one partition that is to be sorted is gathered as ranges, unless something else sees it or its key has effects', () => {
  const gathered = orders().rebalance(1);
  const sorted = gathered.sortPartition('cents');
  expect(before(sorted)).toBe('source → round-robin → sort');
  expect(after(sorted)).toBe('source → range → sort');
  expect(nodesIn(planned(sorted), 'exchange')[0].oneReader).toBe(true);
  expect(after(sorted.union(gathered))).not.toContain('range');
  let calls = 0;
  expect(after(gathered.sortPartition(() => calls++))).not.toContain('range');
});
