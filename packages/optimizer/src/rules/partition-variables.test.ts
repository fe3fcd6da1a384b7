import { max } from '@millrace/api';
import { expect, test } from 'vitest';
import { nodesIn, orders, planned } from '../plans.fixture.ts';

const start = orders().select('customer', 'cents');
const step = (current) =>
  current
    .join(orders(), {
      on: 'customer',
      strategy: 'hash',
      with: (_, order) => ({ customer: order.id, cents: order.cents }),
    })
    .groupBy('customer')
    .aggregate({ cents: max('cents') });
const firstValue = (set, settings) => nodesIn(planned(set, settings), 'variable')[0].inputs[0].routing.kind;

test('a variable that each round only shuffles is stored in those partitions', () => {
  expect(firstValue(start.iterate({ max: 3 }, step))).toBe('hash');
  expect(firstValue(start.iterate({ max: 3 }, step), { optimize: false })).toBe('forward');
});

test('it is stored as it is where the result has an order', () => {
  expect(firstValue(start.iterate({ max: 0 }, step))).toBe('forward');
  expect(firstValue(start.iterate({ max: 3 }, (current) => step(current).sortBy('cents')))).toBe('forward');
});
