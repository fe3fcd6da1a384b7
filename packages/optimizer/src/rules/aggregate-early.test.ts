import { count, max, sum } from '@millrace/api';
import { MiB } from '@millrace/core';
import { expect, test } from 'vitest';
import { after, before, customers, table } from '../plans.fixture.ts';

const statistics = (member) => ({ distinct: member === 'customer' ? 100_000 : 1e9 });
const sales = table({ id: 'number', customer: 'number', items: 'int32', price: 'number' }, { statistics });
const byCountry = (type) =>
  customers({ bytes: 2 * MiB })
    .join(sales, { on: 'customer', type })
    .groupBy('country');
const FOLDS_FIRST = /aggregate.*join/;

test('the side that an outer join would have to shuffle is folded first', () => {
  const totals = byCountry('left').aggregate({ n: count(), items: sum('items'), most: max('price') });
  expect(after(totals)).toMatch(FOLDS_FIRST);
  expect(before(totals)).not.toMatch(FOLDS_FIRST);
});

test('it is not where a sum would be rounded twice, keys hardly repeat, or the other side is broadcast', () => {
  expect(after(byCountry('left').aggregate({ spent: sum('price') }))).not.toMatch(FOLDS_FIRST);
  expect(after(byCountry('inner').count())).not.toMatch(FOLDS_FIRST);
  const byId = customers({ bytes: 2 * MiB })
    .join(sales, { on: 'customer', type: 'left' })
    .groupBy('id');
  expect(after(byId.count())).not.toMatch(FOLDS_FIRST);
});
