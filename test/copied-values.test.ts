import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { aggregator, max, read } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';

const LONG = '1.000000000000000001';
const TYPES = { k: 'int32', price: 'decimal(10,2)', f: 'float32', fine: 'decimal(38,18)' };
const LINES = ['k,price,f,fine', `1,19.90,0.5,${LONG}`, `1,19.90,0.5,${LONG}`, `2,5.00,2,${LONG}`];
const sales = () => read(scratchFile('sales.csv', LINES), { types: TYPES });
const short = () => sales().select('k', 'price', 'f');
const byKey = (set) => set.groupBy('k');
const CALLED = { compile: false };
const REFUSED = /would round 1\.000000000000000001( in 'fine')?, .*`types`/;

async function written(set, name) {
  const path = join(scratchFolder(), name);
  await set.write(path, CALLED);
  return path;
}

const linesOf = async (set) =>
  readFileSync(await written(set, 'out.jsonl'), 'utf8')
    .trim()
    .split('\n')
    .sort();

const planOfParquet = async (set) => read(await written(set, 'out.parquet')).explain();

const custom = (steps) => (set) => byKey(set).aggregate({ x: aggregator(steps) });
const fineOf = (record) => record.fine;
const last = { init: () => null, add: (_, r) => r.fine, merge: (a, b) => b ?? a };
const list = { init: () => [], add: (all, r) => [...all, r.fine], merge: (a, b) => a.concat(b) };
const throughText = (record) => JSON.parse(JSON.stringify(record));

describe('a decimal with more digits than a number', () => {
  test.each(
    Object.entries({
      mapGroup: (set) => byKey(set).mapGroup((rows) => ({ x: [...rows][0].fine })),
      'mapGroup, by a helper': (set) => byKey(set).mapGroup((rows) => Array.from(rows, fineOf)),
      'mapGroup, as its key': (set) => set.groupBy(['k', 'fine']).mapGroup((_, [, fine]) => ({ fine })),
      'mapGroup, through a Map and an alias': (set) =>
        byKey(set).mapGroup((rows) => {
          const seen = new Map([[1, {}]]);
          for (const { fine } of rows) {
            const entry = seen.get(1);
            entry.best = fine;
          }
          return Object.fromEntries(seen);
        }),
      reduceGroup: (set) =>
        byKey(set).reduceGroup(function* (rows) {
          let best = 0;
          for (const r of rows) if (r.fine > best) best = r.fine;
          yield { best };
        }),
      combineGroup: (set) => byKey(set).combineGroup((rows) => [...rows].map((r) => [r.fine])),
      coGroup: (set) => short().coGroup(set, { on: 'k', with: (_, rights) => [...rights].map(({ fine }) => fine) }),
      mapPartition: (set) =>
        set.mapPartition((rows) => {
          const out = [];
          for (const r of rows) out.push({ deep: { x: r.fine } });
          return out;
        }),
      mapAsync: (set) => set.mapAsync((r) => new Promise((resolve) => resolve({ x: r.fine }))),
      onError: (set) => set.mapAsync(async () => Promise.reject(new Error('no')), { onError: (_, r) => r.fine }),
      reduce: (set) => byKey(set).reduce((a, b) => ({ k: a.k, fine: a.price > b.price ? a.fine : b.fine })),
      'Object.fromEntries': (set) => set.map((r) => Object.fromEntries([['x', r.fine]])),
      "an array's method": (set) => set.map((r) => ({ x: [r.k].concat(r.fine) })),
      'a broadcast set of map': (all) =>
        short().map((r, { all }) => ({ ...r, x: all.find(({ k }) => k === r.k).fine }), { broadcast: { all } }),
      'a broadcast set of flatMap': (all) => short().flatMap((_, sets) => sets.all, { broadcast: { all } }),
      'a broadcast set of mapPartition': (all) =>
        short().mapPartition(
          (rows, { all }) => {
            const byK = new Map(all.map((r) => [r.k, r.fine]));
            return Array.from(rows, (r) => [byK.get(r.k)]);
          },
          { broadcast: { all } },
        ),
      "a loop over a record's keys": (set) => byKey(set).mapGroup(([r]) => Object.keys(r).map((name) => r[name])),
      'an aggregator': custom(last),
      "an aggregator's finish": custom({ ...list, finish: (all) => all.sort()[0] }),
      with: (set) => short().join(set, { on: 'k', with: (a, b) => ({ x: a.k > 0 ? b.fine : null }) }),
      'a group whose whole record escapes': (set) => byKey(set).reduceGroup((rows) => [...rows].map(throughText)),
      'a with whose whole record escapes': (set) => short().join(set, { on: 'k', with: (_, b) => throughText(b) }),
    }),
  )('is not rounded on its way through %s', async (_, job) => {
    await expect(job(sales()).collect(CALLED)).rejects.toThrow(REFUSED);
  });

  test.each(
    Object.entries({
      mapGroup: (set) => byKey(set).mapGroup((rows) => [...rows].map((r) => r.fine).reduce((a, b) => a * b, 2)),
      'mapGroup, in its key': (set) => set.groupBy(['k', 'fine']).mapGroup((_, [, fine]) => fine * 2),
      reduceGroup: (set) => byKey(set).reduceGroup((rows) => [Math.max(...Array.from(rows, fineOf)) + 1]),
      'a sort': (set) => byKey(set).mapGroup((rows) => [...rows].sort((a, b) => a.fine - b.fine)[0].k * 0 + 2),
      coGroup: (set) => set.coGroup(set, { on: 'k', with: ([a], [b]) => [a.fine + b.fine] }),
      mapPartition: (set) =>
        set.mapPartition((rows) => [...rows].map(({ fine, ...rest }) => ({ ...rest, x: fine * 2 }))),
      mapAsync: (set) => set.mapAsync(async (r) => r.fine + 1),
      'a broadcast set': (all) =>
        short()
          .filter((_, { all }) => all[0].fine > 0, { broadcast: { all } })
          .map((_, { all, other }) => ({ k: all[0].k, o: other[0], x: all[0].fine * 2 }), {
            broadcast: { all, other: short() },
          }),
      "an array's method": (set) => set.map((r) => [r.fine].concat(r.fine).length),
      reduce: (set) => byKey(set.filter((r) => r.k === 1)).reduce((a, b) => ({ k: a.k, x: a.fine + b.fine })),
      'an aggregator': custom({ ...list, finish: (all) => all[0] * 2 }),
      with: (set) => set.join(set, { on: 'k', with: (a, b) => (a.fine === b.fine ? 2 : 0) }),
    }),
  )('can be computed with and compared in %s', async (_, job) => {
    const results = await job(sales()).collect(CALLED);
    expect(new Set(results.map((result) => result.x ?? result))).toEqual(new Set([2]));
  });

  test('is not rounded in a cell of a pivot', async () => {
    await expect(byKey(sales()).pivot('f', max('fine')).collect()).rejects.toThrow(/would round.*`types`/);
  });

  test('does not stop a function from copying its neighbour in a nested object', async () => {
    const nested = read(scratchFile('nested.jsonl', [`{"k":1,"o":{"name":"a","fine":${LONG}}}`]));
    expect(await linesOf(byKey(nested).mapGroup(([r]) => ({ name: r.o.name })))).toEqual(['{"name":"a"}']);
    await expect(linesOf(byKey(nested).mapGroup(([r]) => ({ x: r.o.fine })))).rejects.toThrow(/`types`/);
  });

  test('keeps its digits in a record that reduce is never called with', async () => {
    const reduced = byKey(sales().select('k', 'fine')).reduce((a) => ({ k: a.k }));
    expect(await linesOf(reduced)).toEqual([`{"k":1}`, `{"k":2,"fine":${LONG}}`]);
  });

  test('keeps its digits in a line for a command', async () => {
    expect(await sales().select('fine').limit(1).pipe('cat').collect()).toEqual([`{"fine":${LONG}}`]);
  });

  test('keeps its digits in batch', async () => {
    const record = `{"price":19.90,"fine":${LONG}}`;
    expect(await linesOf(sales().select('price', 'fine').limit(2).batch(2))).toEqual([`[${record},${record}]`]);
  });
});

describe('a short decimal, an int32 and a float32', () => {
  const pick = (r) => ({ k: r.k, price: r.price ?? 0, f: r.f, n: r.k * 1 });

  test.each(
    Object.entries({
      mapGroup: (set) => byKey(set).mapGroup(([first], k) => ({ k, price: first.price, f: first.f, n: k * 1 })),
      reduceGroup: (set) => byKey(set).reduceGroup((rows) => [...rows].map((r, n) => ({ ...r, n }))),
      combineGroup: (set) => byKey(set).combineGroup((rows) => Array.from(rows, pick)),
      coGroup: (set) => set.coGroup(set, { on: 'k', with: ([a], [b]) => [{ ...a, f: b.f, n: a.k + b.k }] }),
      mapPartition: (set) =>
        set.mapPartition(function* (rows) {
          for (const r of rows) {
            r.n = r.k + 1;
            yield r;
          }
        }),
      mapAsync: (set) => set.mapAsync(async (r) => ({ ...r, n: await Promise.resolve(r.k + 1) })),
      reduce: (set) => byKey(set.map(pick)).reduce((a, b) => ({ ...(a.price > b.price ? a : b), n: a.n + b.n })),
      with: (set) => set.join(set, { on: 'k', with: (a, b) => ({ ...pick(a), price: b.price }) }),
    }),
  )('keep their types where %s copies them', async (_, job) => {
    expect(await planOfParquet(job(short()))).toMatch(/k: int32, price: decimal\(10, ?2\), f: float32/);
    expect((await linesOf(job(short()))).at(-1)).toMatch(/^\{"k":2,"price":5\.00,"f":2,"n":\d\}$/);
  });

  test('are plain numbers where the function may compute them, or puts in a constant that does not fit', async () => {
    const doubled = byKey(short()).mapGroup(([r]) => ({ ...r, price: r.price * 2, f: r.k > 1 ? 0.1 : r.f }));
    expect(await linesOf(doubled)).toEqual(['{"k":1,"price":39.8,"f":0.5}', '{"k":2,"price":10,"f":0.1}']);
  });
});
