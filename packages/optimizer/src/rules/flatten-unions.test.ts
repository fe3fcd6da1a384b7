import { expect, test } from 'vitest';
import { after, orders } from '../plans.fixture.ts';

test('unions of unions become one, in the same order', () => {
  const set = orders().union(orders().select('id')).union(orders().sample(0.5).union(orders()));
  expect(after(set)).toBe('(source, source → project, source → sample, source) → union');
});

test('a union that is read twice stays whole', () => {
  const inner = orders().union(orders());
  expect(after([inner.union(orders()), inner])).toBe('((source, source) → union → forward, source) → union');
});
