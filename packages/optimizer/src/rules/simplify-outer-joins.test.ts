import { expect, test } from 'vitest';
import { customers, nodesIn, orders, planned, table } from '../plans.fixture.ts';

const countries = table({ country: 'string', region: 'string' });
const regions = table({ region: 'string' });
const enriched = orders()
  .join(customers(), { on: 'customer', type: 'left' })
  .join(countries, { on: 'country', type: 'left' });
const outerJoins = (set, settings) =>
  nodesIn(planned(set, settings), 'join').filter(({ type }) => type === 'left').length;

test('outer joins become inner where a later join needs what they would pad', () => {
  expect(outerJoins(enriched.join(regions, { on: 'region' }))).toBe(0);
  expect(outerJoins(enriched.join(regions, { on: { left: 'name', right: 'region' }, type: 'semi' }))).toBe(1);
  expect(outerJoins(enriched.join(regions, { on: 'region' }), { optimize: false })).toBe(2);
});

test('they stay where it keeps unmatched rows, or its key is never padded', () => {
  expect(outerJoins(enriched.join(regions, { on: 'region', type: 'anti' }))).toBe(2);
  expect(outerJoins(enriched.join(orders(), { on: 'customer' }))).toBe(2);
});
