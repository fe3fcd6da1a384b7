import { expect, test } from 'vitest';
import { after, customers, nodesIn, orders, planned } from '../plans.fixture.ts';

const twice = (set) => set.union(set);

test('a set with two readers is computed once', () => {
  const set = twice(orders().filter((row) => row.cents > 0));
  expect(after(set)).toBe('(source → filter → forward, source → filter → forward) → union');
  expect(nodesIn(planned(set), 'filter')).toHaveLength(1);
});

test('a bare file is read twice, but standard input is not', () => {
  expect(nodesIn(planned(twice(orders())), 'scan')).toHaveLength(2);
  expect(nodesIn(planned(twice(orders({ once: true }))), 'scan')).toHaveLength(1);
});

test('stored partitions that the user sorted are never merged, even after a map', () => {
  const fixed = (set) => nodesIn(planned(twice(set.map((row) => [row]))), 'exchange')[0].fixed;
  expect([fixed(orders()), fixed(orders().sortPartition('id'))]).toEqual([false, true]);
});

test('what a loop does not change is stored, sorted, before it', () => {
  const other = customers();
  const set = orders().iterate({ max: 3 }, (current) =>
    current.coGroup(other, { on: 'customer', with: (rows) => rows }),
  );
  expect(after(set)).toContain('(source → forward → variable → hash → sort, source → hash → sort → forward) → coGroup');
});

test("until reads the next round's value where it is stored anyway", () => {
  const until = (_, next) => next.filter((row) => row.cents > 0);
  const set = orders().iterate({ max: 3, until }, (current) => current.map((row) => ({ cents: row.cents >> 1 })));
  expect(nodesIn(planned(set), 'exchange')).toHaveLength(3);
});
