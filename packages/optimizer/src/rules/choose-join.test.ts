import { MiB } from '@millrace/core';
import { expect, test } from 'vitest';
import { after, before, customers, nodesIn, orders, planned, table } from '../plans.fixture.ts';

const PARTITIONED = '(source → hash, source → hash) → join';
const small = () => customers({ bytes: 10 * MiB });

test('a small side is broadcast, whichever it is', () => {
  const set = orders().join(small(), { on: 'customer' });
  expect(before(set)).toBe(PARTITIONED);
  expect(after(set)).toBe('(source, source → broadcast) → join');
  expect(after(small().join(orders(), { on: 'customer' }))).toBe('(source → broadcast, source) → join');
});

test('a side that would not fit in the budget is partitioned, and is the build side', () => {
  const plan = planned(small().join(orders(), { on: 'customer' }), { memory: 64 * MiB });
  expect(nodesIn(plan, 'join')[0]).toMatchObject({ build: 'left', inputs: [{ routing: { kind: 'hash' } }, {}] });
});

test('a side that may have grown by any amount is not broadcast', () => {
  expect(
    after(
      orders().join(
        small().flatMap((row) => [row]),
        { on: 'customer' },
      ),
    ),
  ).not.toContain('broadcast');
});

test('a side with keys of several types is not broadcast', () => {
  const mixed = table(null, { bytes: 100, sample: () => [{ customer: 1 }, { customer: 'a' }] });
  expect(after(orders().join(mixed, { on: 'customer' }))).toBe(PARTITIONED);
});

test.each(['left', 'full', 'semi', 'anti'])('the left side of a %s join is never broadcast', (type) => {
  expect(after(small().join(orders(), { on: 'customer', type }))).not.toContain('broadcast');
  const [join] = nodesIn(planned(small().join(orders(), { on: 'customer', type, strategy: 'broadcast-left' })), 'join');
  expect(join.inputs.map(({ routing }) => routing.kind)).toEqual(['hash', 'hash']);
  expect(join.reason).toContain(`asks for broadcast-left, but a ${type} join`);
});

test.each([
  ['hash', PARTITIONED],
  ['sort-merge', '(source → hash → sort, source → hash → sort) → join'],
  ['broadcast-left', '(source → broadcast, source) → join'],
])('the hint %s overrides the costs', (strategy, expected) => {
  expect(after(orders().join(small(), { on: 'customer', strategy }))).toBe(expected);
});

test('sides that are already partitioned alike and sorted are merged where they are', () => {
  const ready = (set) => set.partitionByHash('customer', 4).sortPartition('customer');
  const set = ready(orders()).join(ready(small()), { on: 'customer' });
  expect(after(set)).toBe('(source → hash → sort, source → hash → sort) → join');
  expect(nodesIn(planned(set), 'join')[0].strategy).toBe('sort-merge');
});

test("a delta loop's solution is looked up in its index only by its own key", () => {
  const strategy = (on, type) => {
    const set = orders().iterateDelta(orders(), { key: 'id', max: 5 }, (solution, workset) => {
      const delta = workset.join(solution, { on, type, with: (left) => left });
      return { delta, workset: delta };
    });
    return nodesIn(planned(set), 'join')[0].strategy;
  };
  expect([strategy('id', 'inner'), strategy('cents', 'inner'), strategy('id', 'full')]).toEqual([
    'index',
    'hash',
    'hash',
  ]);
});
