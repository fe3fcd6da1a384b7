import { GiB, KiB, MiB } from '@millrace/core';
import { expect, test } from 'vitest';
import { nodesIn, planned, table } from '../plans.fixture.ts';

/** A table with this many rows, whose columns are whole numbers from 1 to the given counts. */
function counted(name, rows, counts) {
  const columns = Object.fromEntries(Object.keys(counts).map((column) => [column, 'int32']));
  const statistics = (column) => ({ least: 1, greatest: counts[column] });
  return table(columns, { description: name, rows, bytes: rows * 9 * Object.keys(counts).length, statistics });
}

const sales = () => counted('sales', 1e7, { sale: 1e7, shop: 1000, item: 1e5 });
const shops = () => counted('shops', 1000, { shop: 1000, size: 100, town: 50 });
const items = () => counted('items', 1e5, { item: 1e5, size: 100 });
const towns = () => counted('towns', 50, { town: 50, coast: 50 });

/** The joins as nested pairs of their sources' names. */
function treeOf(node) {
  if (node.kind === 'scan') return node.reason;
  return node.kind === 'join' ? `(${node.inputs.map(treeOf).sort().join(' ')})` : treeOf(node.inputs[0]);
}
const order = (set, settings) => treeOf(planned(set, settings).sinks[0].node);
const chain = () => sales().join(items(), { on: 'item' }).join(shops(), { on: 'shop' }).join(towns(), { on: 'town' });

test('the join that removes most comes first, and small tables meet before the large one', () => {
  const coastal = chain().filter((r) => r.coast <= 2);
  expect(order(coastal)).toBe('(((shops towns) sales) items)');
  expect(order(coastal, { optimize: false })).toBe('(((items sales) shops) towns)');
});

test('the fields keep their names and their order', () => {
  const coastal = chain().filter((r) => r.coast <= 2);
  expect(planned(coastal).sinks[0].fields).toEqual(['sale', 'shop', 'item', 'size', 'size_right', 'town', 'coast']);
});

test("a join's result is broadcast when it is expected to be small", () => {
  const plan = planned(chain().filter((r) => r.coast <= 2));
  expect(nodesIn(plan, 'exchange').map(({ routing }) => routing.kind)).toEqual(['broadcast', 'broadcast', 'broadcast']);
  expect(plan.sinks[0].node.estimate.rows / (1e7 / 49)).toBeCloseTo(1, 1);
});

test('a semi join that keeps little goes down to its table, and one that keeps nearly all stays last', () => {
  const joined = sales().join(items(), { on: 'item' });
  expect(order(joined.join(counted('chosen', 5, { shop: 1000 }), { on: 'shop', type: 'semi' }))).toBe(
    '((chosen sales) items)',
  );
  const rare = sales().join(
    items().filter((r) => r.size < 2),
    { on: 'item' },
  );
  expect(order(rare.join(counted('paid', 9e6, { sale: 1e7 }), { on: 'sale', type: 'semi' }))).toBe(
    '((items sales) paid)',
  );
});

test('a join whose strategy the job gives stays where it is', () => {
  const hinted = sales()
    .join(items(), { on: 'item', strategy: 'hash' })
    .join(
      shops().filter((r) => r.size < 2),
      { on: 'shop' },
    );
  expect(order(hinted)).toBe('((items sales) shops)');
});

test('a filter that no range settles is tried on the sample', () => {
  const sample = () => Array.from({ length: 1000 }, (_, id) => ({ id, name: `n${id}` }));
  const people = table({ id: 'number', name: 'string' }, { rows: 1e6, bytes: 20 * MiB, sample });
  const plan = planned(
    people.filter((r) => r.name.endsWith('77')).join(table({ id: 'number' }, { bytes: GiB }), { on: 'id' }),
  );
  expect(nodesIn(plan, 'filter')[0].estimate).toMatchObject({ rows: 10_000 });
  expect(nodesIn(plan, 'filter')[0].estimate.bytes).toBeLessThan(300 * KiB);
});

test('joins are ordered across edits, unless one needs a derived field', () => {
  const statistics = (member) => ({ distinct: { order: 1e6, part: 1e5 }[member] ?? 50 });
  const lines = table({ order: 'number', part: 'number', price: 'number' }, { bytes: 200e6, statistics });
  const heads = table({ order: 'number', day: 'number' }, { bytes: 25e6, statistics });
  const parts = table({ part: 'number' }, { bytes: 2.5e6, statistics }).sample(0.001);
  const edited = lines
    .join(heads, { on: 'order' })
    .derive({ twice: (r) => r.price * 2 })
    .drop('day');
  const firstKey = (on) => nodesIn(planned(edited.join(parts, { on })), 'join')[0].left[0].name;
  expect(firstKey('part')).toBe('part');
  expect(firstKey({ left: 'twice', right: 'part' })).toBe('order');
});
