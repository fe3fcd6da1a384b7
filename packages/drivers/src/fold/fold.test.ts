import { KeyEncoder } from '@millrace/codec';
import { compareValues } from '@millrace/core';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { called, field, keyOf, nodeOf, runDriver } from '../harness.fixture.ts';
import { fold } from './fold.ts';

const KEYS = 9000;
const rows = Array.from({ length: 30_000 }, (_, i) => ({
  k: `key ${(i * 7919) % KEYS}`,
  n: ((i * 31) % 97) - 40,
  tag: i % 5 ? `t${i % 7}` : null,
}));
const groups = [
  ...rows.reduce((byKey, row) => byKey.set(row.k, [...(byKey.get(row.k) ?? []), row]), new Map()).values(),
];
const byKey = (records) => records.toSorted((a, b) => compareValues(a.k, b.k));
const lines = (records) =>
  byKey(records)
    .map((record) => JSON.stringify(record))
    .join('\n');
const total = (group) => group.reduce((sum, { n }) => sum + n, 0);
const tags = (group) => group.map(({ tag }) => tag).filter((tag) => tag !== null);

const aggregate = (aggregators, keyNames = ['k']) => ({
  kind: 'aggregate',
  keyNames,
  aggregators: Object.entries(aggregators).map(([name, [kind, of, rest]]) => ({
    name,
    aggregator: { kind, of: of && field(of), ...rest },
  })),
});

/** Runs a fold alone, or after a combiner. */
function runFold(how, input, { combined = false, strategy = 'hash', key = keyOf('k'), ...options } = {}) {
  const node = { kind: 'fold', phase: 'complete', strategy, key, fold: how };
  if (!combined) return runDriver(fold, node, [input], options);
  const inSlots = { ...key, parts: key.parts.map((_, slot) => ({ kind: 'slot', slot })) };
  const partial = (context, batchesOf) => fold(nodeOf({ ...node, phase: 'partial' }), [batchesOf(input)], context);
  return runDriver(fold, { ...node, phase: 'final', key: how.kind === 'pick' ? key : inSlots }, [partial], options);
}

const reducer = (a, b) => ({ k: a.k, n: a.n + b.n, tag: b.tag });
const native = { reduce: { shape: { kind: 'object', fields: ['k', 'n', 'tag'] }, columns: ['left', 'sum', 'right'] } };
const cases = {
  aggregate: [
    aggregate({
      rows: ['count'],
      tags: ['count', 'tag'],
      sum: ['sum', 'n'],
      mean: ['mean', 'n'],
      min: ['min', 'n'],
      max: ['max', 'tag'],
      first: ['first', 'tag'],
      last: ['last', 'n'],
    }),
    (group) => ({
      k: group[0].k,
      rows: group.length,
      tags: tags(group).length,
      sum: total(group),
      mean: total(group) / group.length,
      min: Math.min(...group.map(({ n }) => n)),
      max: tags(group).sort().at(-1) ?? null,
      first: tags(group)[0] ?? null,
      last: group.at(-1).n,
    }),
  ],
  'a custom aggregator': [
    aggregate({
      joined: ['custom', undefined, { init: called(1), add: called(2), merge: called(3), finish: called(4) }],
    }),
    (group) => ({ k: group[0].k, joined: group.map(({ n }) => n).join() }),
  ],
  'a called reduce': [{ kind: 'reduce', fn: called(0) }, (group) => group.reduce(reducer)],
  'a native reduce': [{ kind: 'reduce', fn: called(9, { compiled: native }) }, (group) => group.reduce(reducer)],
  'keeping the first': [{ kind: 'pick', order: [], keep: 'first' }, (group) => group[0]],
  'keeping the last': [{ kind: 'pick', order: [], keep: 'last' }, (group) => group.at(-1)],
  maxBy: [
    { kind: 'pick', order: [{ by: field('n'), descending: true }], keep: 'first' },
    (group) => group.toSorted((a, b) => b.n - a.n)[0],
  ],
};
const fns = [reducer, () => [], (state, row) => [...state, row.n], (a, b) => [...a, ...b], (state) => state.join()];

describe.each(Object.entries(cases))('%s', (_, [how, model]) => {
  const expected = lines(groups.map(model));

  it.each([false, true])('folds by hash in memory, and the same when it spills (combined: %s)', async (combined) => {
    const roomy = await runFold(how, rows, { combined, fns });
    const tight = await runFold(how, rows, { combined, fns, memory: '256KiB' });
    expect([roomy.spilledBytes, tight.spilledBytes > 0]).toEqual([0, true]);
    expect([lines(roomy.records), lines(tight.records)]).toEqual([expected, expected]);
  });

  it('folds sorted input in order, across drains of its table', async () => {
    const { records } = await runFold(how, byKey(rows), { strategy: 'sorted', fns, memory: '256KiB' });
    expect(records.map((record) => JSON.stringify(record)).join('\n')).toBe(expected);
  });
});

const overAll = async (aggregators, values, options) =>
  (
    await runFold(
      aggregate(aggregators, []),
      values.map((x) => ({ x })),
      { key: keyOf(), batchRows: 2, ...options },
    )
  ).records;

it.each([false, true])('sums with compensation, and bigints exactly (combined: %s)', async (combined) => {
  const sum = async (values) => (await overAll({ sum: ['sum', 'x'] }, values, { combined }))[0].sum;
  expect(await sum([1e16, 1, -1e16, 1])).toBe(2);
  expect(await sum([1, Infinity, 1])).toBe(Infinity);
  expect(await sum([2n ** 60n, null, 1n, 1])).toBe(2n ** 60n + 2n);
});

it('keeps neighbouring sums apart, each with its own compensation and count', async () => {
  const input = [1e16, 1, -1e16, 1].map((a, i) => ({ k: 'x', a, b: [3, 1e17, 5, -1e17][i], c: i ? i : null }));
  const how = aggregate({ a: ['sum', 'a'], b: ['mean', 'b'], c: ['mean', 'c'], d: ['sum', 'b'] });
  expect((await runFold(how, input)).records).toEqual([{ k: 'x', a: 2, b: 2, c: 2, d: 8 }]);
});

it('gives one row for the whole of an empty set', async () => {
  const result = await overAll(
    { n: ['count'], sum: ['sum', 'x'], median: ['quantile', 'x', { q: 0.5 }], kinds: ['countDistinct', 'x'] },
    [],
  );
  expect(result).toEqual([{ n: 0, sum: null, median: null, kinds: 0 }]);
});

it('puts NaN after all numbers, and text in code point order', async () => {
  const ends = { min: ['min', 'x'], max: ['max', 'x'] };
  expect(await overAll(ends, [Number.NaN, 3, -1, Number.NaN, 9])).toEqual([{ min: -1, max: Number.NaN }]);
  expect(await overAll(ends, ['\u{1F600}', 'z', '\uFF5E'])).toEqual([{ min: 'z', max: '\u{1F600}' }]);
});

it('finds a sample deviation without cancellation', async () => {
  const [{ sd }] = await overAll(
    { sd: ['stddev', 'x'] },
    [4, 7, null, 13, 16].map((x) => x && x + 1e9),
    { combined: true },
  );
  expect(sd).toBeCloseTo(Math.sqrt(30), 6);
});

it('refuses to sum text, and shows the cell that is no number', async () => {
  await expect(overAll({ sum: ['sum', 'x'] }, ['12', 'n/a'])).rejects.toThrow(
    /sum\('x'\).*'n\/a'.*`thousands`.*`nulls`/,
  );
});

it.each([
  ['only numbers', 7, '64MiB'],
  ['a late NaN', Number.NaN, '64MiB'],
  ['a late -0', -0, '64MiB'],
  ['a late bigint', 3n, '64MiB'],
  ['more numbers than fit', 7, '2MiB'],
])('lists and counts the values of each group, with %s', async (_, late, memory) => {
  const input = rows.map(({ n }, i) => ({ k: i % 9, x: i === 29_000 ? late : i % 11 ? n : null }));
  const how = aggregate({ all: ['list', 'x'], kinds: ['countDistinct', 'x'], least: ['quantile', 'x', { q: 0 }] });
  const { records } = await runFold(how, input, { memory });
  const expected = Array.from({ length: 9 }, (_, k) => {
    const all = input.filter((row) => row.k === k && row.x !== null).map(({ x }) => x);
    return { k, all, kinds: new Set(all.map(Number)).size, least: -40 };
  });
  expect(records).toEqual(expected);
});

it('spills the values of one hot key for a quantile and a distinct count', async () => {
  const values = Array.from({ length: 200_000 }, (_, i) => ({ k: 'hot', x: (i * 7919) % 100_000 }));
  const how = aggregate({ median: ['quantile', 'x', { q: 0.5 }], kinds: ['countDistinct', 'x'] });
  const { records, spilledBytes, peakHeap } = await runFold(how, values, { memory: '1MiB' });
  expect(records).toEqual([{ k: 'hot', median: 49_999.5, kinds: 100_000 }]);
  expect(spilledBytes).toBeGreaterThan(0);
  expect(peakHeap).toBeLessThan(4 * 2 ** 20);
  const doubled = await runFold(how, [...values, ...values], { memory: '1MiB' });
  expect(doubled.records).toEqual(records);
  expect(doubled.peakHeap).toBeLessThanOrEqual(peakHeap);
});

it('lists each group in input order, also when it spills', async () => {
  const { records } = await runFold(aggregate({ all: ['list', 'n'] }), rows, { memory: '256KiB' });
  expect(lines(records)).toBe(lines(groups.map((group) => ({ k: group[0].k, all: group.map(({ n }) => n) }))));
});

it('goes on by calling a native reduce from the first batch that does not fit it', async () => {
  const input = [1, 2, 3, 'x', 4].map((n) => ({ k: 'a', n, tag: null }));
  const { records } = await runFold({ kind: 'reduce', fn: called(0, { compiled: native }) }, input, {
    fns,
    batchRows: 3,
  });
  expect(records).toEqual([input.reduce(reducer)]);
});

it('puts a key whose parts have no names in `key`, as it first came', async () => {
  const key = { form: 'array', parts: [0, 1].map((index) => ({ kind: 'index', index })) };
  const { records } = await runFold(
    aggregate({ n: ['count'] }, null),
    [
      [5n, -0],
      [5, 0],
    ],
    { key, combined: true },
  );
  expect(records).toEqual([{ key: [5n, -0], n: 2 }]);
});

it.each([
  ['no order', [], () => 0],
  ['a number', [{ by: field('n'), descending: true }], (a, b) => b.n - a.n],
  ['text that ties for long', [{ by: field('text'), descending: false }], (a, b) => compareValues(a.text, b.text)],
])('thins groups by %s, and keeps every row that is among their first three', async (_, order, compare) => {
  const input = rows.map(({ n }, id) => ({ id, k: id % 50, n, text: `${n % 3} and so on ${n}` }));
  const firstThree = (records) =>
    Array.from({ length: 50 }, (_, k) =>
      records
        .filter((row) => row.k === k)
        .sort(compare)
        .slice(0, 3),
    );
  const how = { kind: 'pick', order, keep: 'first', count: 3 };
  const { records } = await runDriver(
    fold,
    { kind: 'fold', phase: 'partial', strategy: 'hash', key: keyOf('k'), fold: how },
    [input],
  );
  expect(firstThree(records)).toEqual(firstThree(input));
  expect(records.length).toBeLessThan(input.length / 3);
});

it.each([false, true])('gives each key once when all hashes collide across spills, combined: %s', async (combined) => {
  const real = KeyEncoder.prototype.keys;
  const spy = vi.spyOn(KeyEncoder.prototype, 'keys').mockImplementation(function (batch) {
    const keys = real.call(this, batch);
    keys.hashes.fill(0);
    return keys;
  });
  onTestFinished(() => spy.mockRestore());
  const input = Array.from({ length: 600 }, (_, i) => ({ k: String(i % 200).padEnd(3000, '.') }));
  const options = { combined, memory: '256KiB', batchRows: 2 };
  const { records, spilledBytes } = await runFold(aggregate({ n: ['count'] }), input, options);
  expect(lines(records)).toBe(lines(input.slice(0, 200).map(({ k }) => ({ k, n: 3 }))));
  expect(spilledBytes).toBeGreaterThan(0);
  expect(spy).toHaveBeenCalled();
});

it.each([
  ['stay close together', []],
  ['meet a fraction', [0.5]],
  ['meet one far away', [2 ** 31 - 1]],
  ['meet the least 32-bit integer', [-(2 ** 31)]],
  ['meet text', ['7']],
])('keeps each group whole where whole-number keys spread both ways, and then %s', async (_, odd) => {
  const spreading = Array.from({ length: 6000 }, (_, i) => (i % 701 === 0 ? null : (i % 2 ? -1 : 1) * (i - (i % 3))));
  const input = [...spreading, ...odd, ...spreading].map((k, n) => ({ k, n }));
  const expected = new Map();
  for (const { k, n } of input) expected.set(k, { k, n: (expected.get(k)?.n ?? 0) + n });
  for (const combined of [false, true]) {
    const { records } = await runFold(aggregate({ n: ['sum', 'n'] }), input, { combined, batchRows: 301 });
    expect(lines(records)).toBe(lines([...expected.values()]));
  }
});
