import { model } from '@millrace/testkit';
import * as engine from 'millrace';
import { expect, test } from 'vitest';
import { seededRandom } from '../packages/testkit/src/random-plans/random.ts';
import { cases } from './seeds.fixture.ts';

// Every set here has the fields a, b and c, so any step fits on any other. Long runs of them give the planner many
// chances to leave out an exchange, share one, or cut tasks anew, and a wrong choice shows as a lost or doubled row.

const { count, desc, max, sum } = engine;
const FIELDS = ['a', 'b', 'c'];
const byParity = (row) => row.a & 1;
const bag = (rows) => rows.map(({ a, b, c }) => `${a} ${b} ${c}`).sort();

/** One row for each value of `field`, so that a join with it does not grow. */
const unique = (set, field) => set.groupBy(field).minBy(FIELDS);

const STEPS = [
  (set, { field, random }) => set.partitionByHash(field, random.pick([undefined, 3, 8])),
  (set, { field }) => set.partitionByHash([field, 'b']),
  (set, { field }) => set.partitionByRange(field, 4),
  (set) => set.partitionByHash(byParity).groupBy([byParity, 'b']).maxBy(FIELDS),
  (set, { field, random }) => set.sortBy(random.pick([field, desc(field), [field, 'c']])),
  (set, { field }) => set.sortPartition(field),
  (set) => set.sortBy(FIELDS).limit(2000),
  (set) => set.map(({ a, b, c }) => ({ a: b, b: c, c: a })),
  (set) => set.map((row) => ({ a: row.a, b: row.b % 50, c: row.c })),
  (set) => set.flatMap((row) => (row.c % 9 === 0 ? [] : [{ a: row.a, b: row.b, c: row.c }])),
  (set) => set.rename({ a: 'b', b: 'a' }).select(...FIELDS),
  (set) => set.filter((row) => row.b > 3),
  (set, { other }) => set.union(other),
  (set, { field }) => set.distinct().groupBy(field).sortGroup(FIELDS).first(40),
  (set, { combine }) => set.groupBy(['a', 'b'], { combine }).aggregate({ c: count() }),
  (set, { combine }) => set.groupBy('a', { combine }).aggregate({ b: max('b'), c: sum('c') }),
  (set, { combine }) =>
    set.groupBy('b', { combine }).reduce((x, y) => ({ a: Math.max(x.a, y.a), b: x.b, c: Math.max(x.c, y.c) })),
  (set, { field }) =>
    set.groupBy(field).reduceGroup((rows) => [...rows].map((row, _, all) => ({ ...row, c: all.length }))),
  (set, { other, field }) =>
    set.coGroup(other, { on: field, with: (lefts, rights, a) => [{ a, b: [...lefts].length, c: [...rights].length }] }),
  (set, { other }) =>
    set.iterate({ max: 2 }, (current) => current.join(other, { on: 'a', type: 'semi' }).union(unique(other, 'b'))),
  (set, { other }) =>
    unique(set, 'a').iterateDelta(other, { key: 'a', max: 2 }, (solution, workset) => {
      const delta = unique(workset, 'a').join(solution, { on: 'a', with: (w, s) => ({ a: s.b, b: w.b, c: s.c }) });
      return { delta: unique(delta, 'a'), workset: delta };
    }),
  ...Array(7).fill((set, { other, field, random }) => {
    const type = random.pick(['inner', 'inner', 'left', 'right', 'full', 'semi', 'anti']);
    const strategy = random.pick(['auto', 'auto', 'auto', 'hash', 'sort-merge', 'broadcast-left', 'broadcast-right']);
    const right = random.pick([field, field, 'b']);
    const lookup = unique(other, right);
    const [first, second, on] = random.chance(0.5)
      ? [set, lookup, { left: field, right }]
      : [lookup, set, { left: right, right: field }];
    const join = (options) => first.join(second, { on, type, strategy, ...options });
    if (type === 'semi' || type === 'anti') return join();
    if (type === 'inner' || type === 'left') {
      if (random.chance(0.5)) return join().select(...FIELDS);
      return join().map((row) => ({ a: row.a, b: row.b_right ?? null, c: row.c }));
    }
    // The model cannot know the fields of an empty left side, nor so which names clash. A shared key is always there.
    if (field === 'a' && right === 'a') return join().map((row) => ({ a: row.a, b: 5, c: 1 }));
    return join({ with: (x, y) => ({ a: x?.a ?? null, b: y?.b ?? null, c: x?.c ?? 0 }) });
  }),
];

function build(sources, seed) {
  const random = seededRandom(seed);
  const source = (length, hot) =>
    sources.from(
      Array.from({ length }, () => ({
        a: random.chance(hot) ? 7 : random.below(400),
        b: random.chance(0.02) ? null : random.below(300),
        c: random.below(1000),
      })),
    );
  const sets = [source(60, 0), source(4000, 0.6).flatMap((row) => [{ a: row.a, b: row.b, c: row.c }])];
  for (let step = 0; step < 6; step++) {
    const choices = { random, other: random.pick(sets), field: random.pick(['a', 'a', 'b']) };
    sets.push(random.pick(STEPS)(sets.at(-1), { ...choices, combine: random.pick(['auto', 'sort', 'none']) }));
  }
  return sets.at(-1).union(random.pick(sets));
}

const SEEDS = Array.from({ length: cases(6) }, (_, seed) => seed);

test.each(SEEDS)('run %i of steps on the same fields agrees with the model', async (seed) => {
  const rows = await build(engine, seed).collect({ parallelism: 1 + (seed % 3), executor: 'inline' });
  expect(bag(rows)).toEqual(bag(await build(model, seed).collect()));
});

async function adapted(job, options) {
  const decisions = new Set();
  const onReport = ({ stages }) => {
    for (const { kind } of stages.flatMap((stage) => stage.decisions)) decisions.add(kind);
  };
  expect(bag(await job(engine).collect({ parallelism: 2, onReport, ...options }))).toEqual(
    bag(await job(model).collect()),
  );
  return [...decisions].filter((kind) => kind !== 'filter').sort();
}

/** The planner cannot tell how many rows a `flatMap` gives. Three in four of `many` have one key. */
const many = ({ range }) => range(40_000).flatMap((i) => [{ a: i % 4 === 0 ? i % 1000 : 7, b: i }]);
const few = ({ range }) => range(500).flatMap((i) => [{ a: i * 3 + 1, c: i }]);

test.each(['inner', 'anti'])('an %s join adapts to real sizes, with the same result', async (type) => {
  const join = (strategy) => (sources) => many(sources).join(few(sources), { on: 'a', type, strategy });
  expect(await adapted(join('auto'))).toEqual(['broadcast']);
  expect(await adapted(join('sort-merge'), { memory: '16MiB' })).toContain('split-skew');
  expect(await adapted(join('auto'), { optimize: false })).toEqual([]);
});

test('a join does not adapt in a way that would part the rows of a later group', async () => {
  const job = (sources) => many(sources).join(few(sources), { on: 'a' }).groupBy('a').aggregate({ b: count() });
  expect(await adapted(job, { memory: '16MiB' })).toEqual(['coalesce']);
});

test.each([
  ['2,000 maps', 2000, (set) => set.map((row) => ({ a: row.a + 1, b: row.b, c: row.c }))],
  ['1,000 renames', 1000, (set) => set.rename({ a: 'b', b: 'a' })],
  ['200 unions', 200, (set, first) => set.union(first)],
  ['diamonds 50 deep', 50, (set) => set.filter((row) => row.a < 2).union(set.filter((row) => row.a >= 2))],
])('a plan of %s runs', async (_, times, next) => {
  const job = ({ from }) => {
    const first = from([1, 2, 3].map((a) => ({ a, b: 0, c: 0 })));
    return Array.from({ length: times }).reduce((set) => next(set, first), first);
  };
  expect(await job(engine).collect({ parallelism: 2 })).toEqual(await job(model).collect());
});
