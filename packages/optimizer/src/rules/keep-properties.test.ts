import { expect, test } from 'vitest';
import { after, before, orders } from '../plans.fixture.ts';

const regrouped = (change, key) => change(orders().partitionByHash('customer')).groupBy(key).count();
const exchanges = (text) => text.match(/hash/g).length;

test('a partitioning survives a map that passes its key on, under any name', () => {
  const set = regrouped((rows) => rows.map(({ customer, cents }) => ({ who: customer, euros: cents / 100 })), 'who');
  expect(before(set)).toBe('source → hash → map → hash → aggregate');
  expect(after(set)).toBe('source → hash → map → aggregate');
});

test.each([
  ['filter', (rows) => rows.filter((row) => row.cents > 0), 'customer'],
  ['select', (rows) => rows.select('customer'), 'customer'],
  ['rename', (rows) => rows.rename({ customer: 'who' }), 'who'],
  ['derive', (rows) => rows.derive({ euros: (row) => row.cents / 100 }), 'customer'],
])('a partitioning survives %s', (_, change, key) => {
  expect(exchanges(after(regrouped(change, key)))).toBe(1);
});

test.each([
  ['a map that computes the key', (rows) => rows.map((row) => ({ customer: row.customer % 2 }))],
  ['a map that swaps fields', (rows) => rows.map((row) => ({ customer: row.id, id: row.customer }))],
  ['a rename that swaps fields', (rows) => rows.rename({ customer: 'id', id: 'customer' })],
  ['a derive that replaces the key', (rows) => rows.derive({ customer: (row) => row.id })],
  ['a filter that may change its record', (rows) => rows.filter((row) => Object.assign(row, { customer: 1 }))],
  ['a union', (rows) => rows.union(rows)],
])('it does not survive %s', (_, change) => {
  expect(after(regrouped(change, 'customer'))).toMatch(/combine → hash → aggregate$/);
});
