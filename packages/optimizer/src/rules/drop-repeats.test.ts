import { expect, test } from 'vitest';
import { after, nodesIn, orders, planned } from '../plans.fixture.ts';

const sampled = (row, facts) =>
  orders({ rows: 5e6, sample: () => Array.from({ length: 10_000 }, (_, i) => row(i)), ...facts });
const unique = (i) => ({ id: i, customer: i % 100, cents: Math.floor(i / 100) });
const inOrder = (set, key) => set.distinct(key, { keepOrder: true });
const printed = (set) => nodesIn(planned(set), 'fingerprint').flatMap(({ key }) => key.map(({ name }) => name));

test('where keys hardly repeat, the rows stay and only suspects are shuffled', () => {
  const suspects = 'source → forward → fingerprint → hash → repeats → broadcast';
  const repeats = `(source → forward, ${suspects}) → takeRows → prune → hash → repeats → broadcast`;
  expect(after(inOrder(sampled(unique), 'id'))).toBe(`(source → forward, ${repeats}) → dropRows`);
});

test('one column is fingerprinted if it tells the rows apart, and otherwise the whole key', () => {
  expect(printed(inOrder(sampled(unique)))).toEqual(['id']);
  expect(printed(inOrder(sampled(unique), ['customer', 'cents']))).toEqual(['customer', 'cents']);
});

test('some repeats of the row before do not make the keys few', () => {
  expect(printed(inOrder(sampled((i) => unique(i % 10 === 9 ? i - 1 : i))))).toEqual(['id']);
});

test.each([
  ['keys repeat', inOrder(sampled(unique), 'customer')],
  ['keys come in runs', inOrder(sampled(unique), 'cents')],
  ['there is no sample', inOrder(orders())],
  ['the source cannot be read again', inOrder(sampled(unique, { seekable: false }))],
  ['a step might not give the same rows twice', inOrder(sampled(unique).filter(() => Math.random() < 0.5))],
  ['a bit for each row is too much memory', inOrder(sampled(unique, { rows: 1e9 }))],
])('the rows are shuffled when %s', (_why, set) => {
  expect(after(set)).toContain('position');
});
