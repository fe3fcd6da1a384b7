import { describeOperator } from '@millrace/core';
import { expect, test, vi } from 'vitest';
import { count, createApi, dateTrunc, desc, planOf, quantile, sum, writeAll } from './index.ts';
import { isDataSet } from './internal.ts';

const runner = { write: vi.fn() };
const { from, range, readCsv } = createApi(runner);
const rows = readCsv('rows.csv');

test.each([
  [() => rows.map('id'), /^map at arguments\.test\.ts:\d+:\d+ needs a function, but got 'id'\.$/],
  [() => rows.limit(-1), /at least 0 for the count, but got -1/],
  [() => rows.sample(10), /from 0 to 1/],
  [() => rows.groupBy('a', 'b'), /Put its parts in an array/],
  [() => rows.sortBy('a', 'b'), /Put its parts in an array/],
  [() => rows.sortBy('a', 'desc'), /takes no direction.* sortBy\(desc\('a'\)\)/],
  [() => rows.join(rows, 'a'), /as an object, such as \{ on: 'id' \}, but got 'a'/],
  [() => rows.groupBy('a').aggregate(sum('x')), /needs a name for each result/],
  [() => rows.groupBy(desc('a')), /takes no desc/],
  [() => rows.groupBy('a', { combin: 'hash' }), /no option 'combin'\. Did you mean 'combine'\?/],
  [() => rows.groupBy('a').aggregate({ a: count() }), /two fields the name 'a'/],
  [() => rows.aggregate({ n: count }), /needs an aggregator .* for 'n'/],
  [() => rows.groupBy('a').window({ n: sum('x') }), /running\(…\) or rolling\(…\) for 'n'/],
  [() => rows.distinct({ keepOrder: true }), /takes its options second/],
  [() => rows.select('a', 0), /each field name as a string/],
  [() => rows.rename({ a: 'c', b: 'c' }), /two fields the name 'c'/],
  [() => rows.join([], { on: 'a' }), /Wrap it in from\(\)/],
  [() => rows.join(rows), /needs a key/],
  [() => rows.join(rows, { on: { left: 'a' } }), /both left and right/],
  [() => rows.join(rows, { on: { left: ['a', 'b'], right: 'a' } }), /2 on the left and 1 on the right/],
  [() => rows.join(rows, { on: 'a', type: 'outer' }), /'full'.* for type, but got 'outer'/],
  [() => rows.join(rows, { on: 'a', type: 'semi', with: () => 1 }), /takes no 'with'/],
  [() => rows.iterate({ max: 3 }, () => {}), /a DataSet from its body, but got undefined/],
  [() => rows.stream({ paralelism: 2 }), /Did you mean 'parallelism'\?/],
  [() => quantile('x', 95), /from 0 to 1 for q/],
  [() => dateTrunc('at', 'day', { timeZone: 'Oslo' }), /a time zone such as/],
  [() => readCsv([]), /at least one path/],
  [() => from('abc'), /an iterable/],
  [() => from([1], (n) => n + 1), /takes only the values/],
  [() => range(1, 5), /takes only a count/],
])('a wrong call throws at once: %s', (call, message) => expect(call).toThrow(message));

test('an operator is named by the line that called it, and by its label', () => {
  const [, line] = /arguments\.test\.ts:(\d+)/.exec(new Error().stack);
  const named = rows.filter(Boolean).name('truthy');
  expect(describeOperator(planOf(named).site)).toBe(`filter 'truthy' at arguments.test.ts:${Number(line) + 1}:22`);
});

test('named key parts are paired by name', () => {
  const { right } = planOf(rows.join(rows, { on: { left: { a: 'x', b: 'y' }, right: { b: 'q', a: 'p' } } }));
  expect(right.parts.map(({ name }) => name)).toEqual(['p', 'q']);
});

test("each output gets its format's options, and the run gets the rest", async () => {
  await writeAll({ 'a.csv': rows, 'b.csv': [rows, { bom: false }] }, { bom: true, memory: '1GiB' });
  const [outputs, run] = runner.write.mock.lastCall;
  expect([outputs.map(({ options }) => options), run]).toEqual([[{ bom: true }, { bom: false }], { memory: '1GiB' }]);
});

test('only a DataSet is recognised as one', () => {
  expect([rows, rows.groupBy('a'), [], null].map(isDataSet)).toEqual([true, false, false, false]);
});
