import { expect, test } from 'vitest';
import { nodesIn, orders, planned } from '../plans.fixture.ts';

const routings = (sets, settings) => nodesIn(planned(sets, settings), 'exchange').map(({ routing }) => routing.kind);

test('the same rows are shuffled by the same key once', () => {
  const rows = orders().filter((row) => row.cents > 0);
  const set = rows.join(rows, { on: (row) => row.id % 100, strategy: 'hash' });
  expect(routings(set, { optimize: false })).toEqual(['forward', 'hash', 'hash']);
  expect(routings(set)).toEqual(['hash']);
});

test('different keys, functions or counts are different exchanges', () => {
  const rows = orders();
  const byModulus = (modulus) => rows.partitionByHash((row) => row.id % modulus);
  expect(routings([rows.partitionByHash('id'), rows.partitionByHash('cents')])).toHaveLength(2);
  expect(routings([rows.partitionByHash('id', 2), rows.partitionByHash('id', 3)])).toHaveLength(2);
  expect(routings([byModulus(2), byModulus(3)])).toHaveLength(2);
});
