import { expect, test } from 'vitest';
import { nodesIn, orders, planned } from '../plans.fixture.ts';

test('a scan learns the conditions of the filters that all its rows go through', () => {
  const conditions = (sets, settings) => nodesIn(planned(sets, settings), 'scan')[0].conditions;
  const source = orders();
  const set = source
    .filter((row) => row.cents >= 100)
    .sortBy('id')
    .filter((row) => 7 > row.id);
  expect(conditions(set, { optimize: false })).toEqual([]);
  expect(conditions(set)).toEqual([
    { field: 'cents', op: '>=', value: 100 },
    { field: 'id', op: '<', value: 7 },
  ]);
  expect(conditions([set, source])).toEqual([]);
});
