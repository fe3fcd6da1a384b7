import { expect, test } from 'vitest';
import { after, before, nodesIn, orders, planned } from '../plans.fixture.ts';

test('a sort with a limit keeps only the best rows of each task', () => {
  const set = orders().sortBy('cents').limit(10);
  expect(before(set)).toBe('source → range → sort → limit → single → limit');
  expect(after(set)).toBe('source → topK → single → topK');
});

test('a pure map between them runs on just those rows, and a filter prevents it', () => {
  const sorted = orders().sortBy('cents');
  expect(after(sorted.map((row) => ({ ...row, euros: row.cents / 100 })).limit(10))).toBe(
    'source → topK → single → topK → map',
  );
  expect(after(sorted.filter(() => Math.random() < 0.5).limit(10))).not.toContain('topK');
});

test('a sort that is also read whole stays', () => {
  const sorted = orders().sortBy('cents');
  expect(after([sorted.limit(10), sorted])).not.toContain('topK');
});

test('a limit tells its exchange how many rows are enough', () => {
  expect(nodesIn(planned(orders().limit(10)), 'exchange')).toMatchObject([{ enough: 10 }]);
});
