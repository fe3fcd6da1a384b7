import { sum } from '@millrace/api';
import { expect, test } from 'vitest';
import { customers, orders, planned, table } from '../plans.fixture.ts';

const values = (rows, facts) => table(null, { sample: () => rows, sampleIsAll: true, ...facts });
const failure = (code, message) => expect.objectContaining({ code, message: expect.stringMatching(message) });

test.each([
  ['groupBy', (set) => set.groupBy('cent').count()],
  ['an aggregator', (set) => set.groupBy('id').aggregate({ total: sum('cent') })],
  ['sortGroup', (set) => set.groupBy('id').sortGroup('cent').count()],
  ['sortBy', (set) => set.sortBy('cent')],
  ['select', (set) => set.select('cent')],
  ['rename', (set) => set.rename({ cent: 'price' })],
  ['the right key of a join', (set) => customers().join(set, { on: { left: 'customer', right: 'cent' } })],
])('an unknown field in %s names the nearest and the others', (_, use) => {
  expect(() => planned(use(orders()))).toThrow(failure('UNKNOWN_FIELD', /mean 'cents'\? .* id, customer, cents\./));
});

test('the fields are followed through a map, a join and an aggregate', () => {
  const joined = orders()
    .map((row) => ({ customer: row.customer, name: row.id }))
    .join(customers(), { on: 'customer' });
  expect(planned(joined).sinks[0].fields).toEqual(['customer', 'name', 'country', 'name_right']);
  expect(() => planned(joined.groupBy('country').count().sortBy('name'))).toThrow('are: country, count.');
});

test('without a schema, a field is unknown only if the sample is all and no record has it', () => {
  const rows = [{ a: 1 }, { b: 2 }];
  expect(() => planned(values(rows).sortBy('c'))).toThrow('are: a, b.');
  for (const set of [
    values(rows).sortBy('b'),
    values(rows, { sampleIsAll: false }).sortBy('c'),
    values([]).sortBy('c'),
  ]) {
    expect(() => planned(set)).not.toThrow();
  }
});

test('numbers against text is an error that names both sources', () => {
  const left = orders({ sample: () => [{ id: 1 }] });
  const set = left.join(values([{ id: '1' }], { description: 'ids.jsonl' }), { on: 'id' });
  expect(() => planned(set)).toThrow(failure('KEY_TYPE_MISMATCH', /numbers in orders.csv.* text in ids.jsonl/));
});

test('bigints match numbers, and a column of nulls or of mixed types matches anything', () => {
  const left = orders({ sample: () => [{ id: 1 }] });
  const empty = table({ id: 'string' }, { sample: () => [{ id: null }] });
  for (const right of [values([{ id: 1n }]), values([{ id: '1' }, { id: 1 }]), empty]) {
    expect(() => planned(left.join(right, { on: 'id' }))).not.toThrow();
  }
});

test('a name that still clashes with the suffix is an error, even if it is not read', () => {
  const set = table({ k: 'number', x: 'number', x_right: 'number' }).join(table({ k: 'number', x: 'number' }), {
    on: 'k',
  });
  expect(() => planned(set.select('k'))).toThrow(failure('FIELD_CLASH', /'x_right'/));
});
