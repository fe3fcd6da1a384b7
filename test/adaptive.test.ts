import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { count, counter, desc, from, list, max, range, readCsv, readJsonl, readParquet, sum } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from './files.fixture.ts';
import { onModel, run } from './runs.fixture.ts';
import { cases } from './seeds.fixture.ts';

const bag = (records) =>
  records.map((record) => JSON.stringify(record, (_, v) => (typeof v === 'bigint' ? `${v}n` : v))).sort();
const operators = ({ stages }, name) =>
  stages.flatMap((stage) => stage.operators).filter((operator) => operator.name.startsWith(name));
const removed = (report) =>
  operators(report, 'runtimeFilter').reduce((n, { rowsIn, rowsOut }) => n + rowsIn - rowsOut, 0);
const decisions = ({ stages }) => stages.flatMap((stage) => stage.decisions.map(({ kind }) => kind));

/** Runs a job on a set, and checks it against the model's result for the same rows. */
async function checked(job, set, options = {}, same = set) {
  const { records, report } = await run(job(set), { parallelism: 2, ...options });
  expect(bag(records)).toEqual(bag(await onModel(job(same)).collect()));
  return report;
}

/** The set as Parquet files, each of which is a row group. */
async function asParquet(set, groupRows = Infinity, options = {}) {
  const [folder, rows] = [scratchFolder(), await set.collect()];
  for (let at = 0; at < rows.length; at += groupRows) {
    await from(rows.slice(at, at + groupRows)).write(join(folder, `${1e6 + at}.parquet`), options);
  }
  return readParquet(join(folder, '*.parquet'));
}

const ROWS = 20_000;
const facts = from(Array.from({ length: ROWS }, (_, i) => ({ id: i, k: (i * 7) % 1000, n: i % 10 })));
const few = from([3, 500, 501, 2000].map((k) => ({ k, name: `k${k}` })));

describe('runtime filters', () => {
  const KEYS = {
    'close whole numbers': (k) => k,
    'whole numbers far apart': (k) => k * 1_000_003 - 2 ** 30,
    'whole numbers past 32 bits': (k) => k * 2 ** 33,
    fractions: (k) => k + 0.5,
    bigints: (k) => 2n ** 60n + BigInt(k),
    text: (k) => `key ${k}`,
    dates: (k) => new Date(k * 86_400_000),
    timestamps: (k) => new Date(k * 1001),
  };

  test.each(Object.entries(KEYS))('drop rows at a Parquet scan, for keys that are %s', async (_, keyOf) => {
    const rows = from(Array.from({ length: 3000 }, (_, i) => ({ id: i, k: i % 50 === 0 ? null : keyOf(i % 1000) })));
    const wanted = from([3, 501, 999, 1500].map((k) => ({ k: keyOf(k) })).concat({ k: null }));
    const report = await checked((set) => set.join(wanted, { on: 'k' }), await asParquet(rows), {}, rows);
    expect(operators(report, 'runtimeFilter')[0].rowsOut).toBeLessThan(100);
  });

  test.each(Object.entries(KEYS))('skip the row groups outside the range of %s', async (_, keyOf) => {
    const rows = from(Array.from({ length: 600 }, (_, id) => ({ id, k: keyOf(100 + id) })));
    const wanted = from([350, 310, 399].map((k) => ({ k: keyOf(k) })).concat({ k: null }));
    const report = await checked((set) => set.join(wanted, { on: 'k' }), await asParquet(rows, 200), {}, rows);
    expect(operators(report, 'readParquet')[0].rowsOut).toBeLessThanOrEqual(200);
  });

  test('a key that is NaN is in no range, and still matches', async () => {
    const rows = from([0.5, 7.5, Number.NaN].map((k) => ({ k })));
    const padded = await asParquet(rows.union(range(100).map((k) => ({ k: k + 100 }))));
    expect(await padded.join(from([{ k: 0.5 }, { k: Number.NaN }]), { on: 'k' }).count()).toBe(2);
  });

  test('equal keys of different types match', async () => {
    const numbers = range(100).map((k) => ({ k }));
    const bigints = range(100).map((k) => ({ k: BigInt(k) }));
    expect(await numbers.join(from([{ k: 5n }]), { on: 'k' }).count()).toBe(1);
    expect(await (await asParquet(bigints)).join(from([{ k: 5 }, { k: -0 }]), { on: 'k' }).count()).toBe(2);
  });

  test.each(['inner', 'left', 'semi', 'anti'])('go from a small left side to the right of a %s join', async (type) => {
    const report = await checked((set) => few.join(set, { on: 'k', type, strategy: 'hash' }), facts);
    expect(removed(report)).toBeGreaterThan(ROWS * 0.99);
  });

  test.each(['left', 'anti', 'full'])('leave the side that a %s join keeps', async (type) => {
    expect(removed(await checked((set) => set.join(few, { on: 'k', type, strategy: 'hash' }), facts))).toBe(0);
  });

  test('reach the input of an aggregation, through its key', async () => {
    const job = (set) => {
      const totals = set.groupBy('k').aggregate({ total: sum('n') });
      return few.join(
        totals.filter((r) => r.total > 0),
        { on: 'k', type: 'left' },
      );
    };
    expect(removed(await checked(job, await asParquet(facts), {}, facts))).toBeGreaterThan(ROWS * 0.4);
  });

  test('never show a function a part of a group', async () => {
    // Most of the first rows match, so a filter would rest, and let through some rows of the keys that do not.
    const rows = range(100_000).map((i) => ({ k: i < 30_000 ? 0 : 1 + (i % 2), n: i % 3 }));
    const sizes = (set) =>
      set
        .groupBy('k')
        .aggregate({ all: list('n') })
        .map((r) => ({ k: r.k, last: r.all[29_999].toFixed() }));
    await checked((set) => sizes(set).join(from([{ k: 0 }]), { on: 'k' }), rows, { parallelism: 1 });
  });

  test('never hide rows from a function with effects', async () => {
    const seen = counter('seen');
    const counted = facts.filter(() => seen.add(1) ?? true);
    const { report } = await run(counted.join(few, { on: 'k' }));
    expect(report.counters.seen).toBe(ROWS);
  });

  test('skip the row groups outside their range', async () => {
    const sorted = await asParquet(facts, 2000);
    const report = await checked(
      (set) => set.join(from([{ id: 4100 }, { id: 4200 }]), { on: 'id' }),
      sorted,
      {},
      facts,
    );
    expect(operators(report, 'readParquet')[0].rowsOut).toBeLessThanOrEqual(2000);
  });

  test("skip the row groups between a few keys, and those past a top-k's bound", async () => {
    const day = (id) => new Date(id * 86_400_000);
    const rows = facts.map(({ id }) => ({ id, day: day(id), back: -id }));
    const sorted = await asParquet(rows, 1000, { types: { day: 'day', back: 'int32' } });
    const rowsRead = (report) => Math.max(...operators(report, 'readParquet').map(({ rowsOut }) => rowsOut));
    for (const keys of [{ id: 999 }, { day: day(999) }]) {
      const [on] = Object.keys(keys);
      const both = from([keys, { [on]: on === 'id' ? 19_000 : day(19_000) }]);
      const wanted = await asParquet(both, 2, on === 'day' ? { types: { day: 'day' } } : {});
      const { records, report } = await run(sorted.join(wanted, { on }));
      expect(records.map(({ id }) => id).sort()).toEqual([19_000, 999]);
      expect(rowsRead(report)).toBeLessThanOrEqual(2000);
    }
    for (const by of ['day', desc('back')]) {
      const report = await checked((set) => set.sortBy(by).limit(5), sorted, { parallelism: 1 }, rows);
      expect(rowsRead(report)).toBeLessThan(ROWS * 0.75);
    }
    await checked((set) => set.sortBy(desc('day')).limit(5), sorted, { parallelism: 1 }, rows);
  });

  test('rest while they remove little', async () => {
    const most = range(900).map((k) => ({ k }));
    const report = await checked((set) => set.join(most, { on: 'k' }), facts);
    expect([operators(report, 'runtimeFilter').length, removed(report)]).toEqual([1, 0]);
  });

  test('leave the judgement of keys that cannot match to the join', async () => {
    const folder = scratchFolder();
    const lines = (key) => Array.from({ length: 500 }, (_, i) => `{"k":${key(i)}}\n`).join('');
    writeFileSync(
      join(folder, 'a.jsonl'),
      lines((i) => i + 5000),
    );
    writeFileSync(
      join(folder, 'b.jsonl'),
      lines((i) => `"t${i}"`),
    );
    expect(await readJsonl(join(folder, '*.jsonl')).join(few, { on: 'k', type: 'semi' }).count()).toBe(0);
    const mismatch = readJsonl(join(folder, 'b.jsonl')).join(few, { on: 'k', type: 'semi' });
    await expect(mismatch.count()).rejects.toMatchObject({ code: 'KEY_TYPE_MISMATCH' });
  });

  test.each([['n'], [desc('n')], [desc('text')]])("a top-k's bound drops rows at the scan, by %j", async (by) => {
    const rows = range(60_000).map((id) => {
      const n = id % 997 === 0 && id > 50_000 ? null : Math.imul(id, 2654435761) % 5000;
      return { id, n, text: n === null ? null : `t${n}` };
    });
    const job = (set) => set.sortBy([by, 'id']).limit(300);
    const { records, report } = await run(job(await asParquet(rows, 10_000)), { parallelism: 1 });
    expect(records).toEqual(await job(rows).collect({ optimize: false }));
    expect(removed(report)).toBeGreaterThan(20_000);
  });

  test('are shown by explain, and are off without optimizing', async () => {
    const job = facts.join(few, { on: 'k' });
    expect(await job.explain()).toContain("runtime filter on k, by a join's keys");
    expect(await job.explain({ optimize: false })).not.toContain('runtime filter');
  });

  test("give the model's rows wherever they are pushed", async () => {
    const folder = scratchFolder();
    const rows = Array.from({ length: 300 }, (_, i) => ({
      a: (i * 7) % 40,
      b: i % 9 === 0 ? null : (i * 3) % 31,
      c: i % 5,
    }));
    const csv = join(folder, 'rows.csv');
    writeFileSync(csv, `a,b,c\n${rows.map(({ a, b, c }) => `${a},${b ?? ''},${c}\n`).join('')}`);
    const sources = [await asParquet(from(rows)), readCsv(csv), from(rows)];
    const small = (seed) => from([0, 1, 2].map((i) => ({ a: (seed + i * 3) % 40, b: (seed * 3 + i) % 31, c: i })));
    const ALL = ['a', 'b', 'c'];
    const joined = (left, right, on, type) => left.join(right, { on, type }).select(...ALL);
    const STEPS = [
      (set) => set.map((r) => ({ a: r.b, b: r.a, c: r.c })),
      (set) => set.rename({ a: 'c', c: 'a' }),
      (set) => set.derive({ a: (r) => (r.a ?? 0) >> 1 }),
      (set) => set.filter((r) => r.c !== 1),
      (set, { base }) => set.union(base),
      (set) => set.groupBy('a').aggregate({ b: count(), c: max('c') }),
      (set) => set.groupBy(['b', 'a']).aggregate({ c: count() }),
      (set) => set.groupBy('b').minBy(ALL),
      (set) => set.distinct(),
      (set) => set.sortBy(ALL).limit(40),
      (set, { base, on, type }) => joined(set, base.groupBy(on.right).minBy(ALL), on, type),
      ...Array(2).fill((set, { seed, on, type }) => joined(set, small(seed), on, type)),
      ...Array(2).fill((set, { seed, on, type }) => joined(small(seed), set, on, type)),
      (set, { seed, on }) => set.join(small(seed), { on, with: (l, r) => ({ a: r.a, b: l.b, c: l.a }) }).select(...ALL),
    ];
    const field = fc.constantFrom(...ALL);
    const step = fc.record({
      make: fc.nat(STEPS.length - 1),
      seed: fc.nat(40),
      on: fc.record({ left: field, right: field }),
      type: fc.constantFrom('inner', 'inner', 'left', 'right', 'full', 'semi', 'anti'),
    });
    let filtered = 0;
    const holds = fc.asyncProperty(fc.nat(2), fc.array(step, { minLength: 2, maxLength: 6 }), async (source, steps) => {
      const job = (base) => steps.reduce((set, made) => STEPS[made.make](set, { ...made, base }), base).select(...ALL);
      if (removed(await checked(job, sources[source], { executor: 'inline' }, sources[2])) > 0) filtered++;
    });
    await fc.assert(holds, { seed: 5, numRuns: cases(40) });
    expect(filtered).toBeGreaterThan(cases(10));
  });
});

describe('planning again', () => {
  // The planner cannot tell how many rows a `flatMap` gives.
  const many = range(40_000).flatMap((i) => [{ k: i % 1000, i }]);
  const some = range(500).flatMap((i) => [{ k: i * 3, j: i }]);

  test.each(['inner', 'left', 'semi', 'anti'])(
    'a %s join with a side that proves small never shuffles the other',
    async (type) => {
      const report = await checked((set) => set.join(some, { on: 'k', type }), many);
      expect(decisions(report)).toContain('broadcast');
      expect(report.exchanges.map(({ recordsWritten }) => recordsWritten)).toEqual([500]);
      expect(report.plan.map(({ id }) => id)).toEqual(report.stages.map(({ id }) => id));
    },
  );

  test.each(['inner', 'left', 'right', 'full', 'semi', 'anti'])(
    'a %s join builds the side that proves smaller',
    async (type) => {
      const large = range(10).flatMap((i) =>
        Array.from({ length: 3000 }, (_, j) => ({ k: i * 3000 + j, text: 'x'.repeat(80) })),
      );
      const report = await checked(
        (set) => set.join(some, { on: 'k', type, strategy: 'hash' }).select('k', 'text'),
        large,
        { parallelism: 1 },
      );
      expect(decisions(report)).toContain('build-side');
    },
  );

  test('a result that proves small is sorted by one task, without a sample', async () => {
    const { records, report } = await run(many.groupBy('k').count().sortBy(desc('k')), { parallelism: 2 });
    expect(records).toEqual(Array.from({ length: 1000 }, (_, i) => ({ k: 999 - i, count: 40 })));
    expect(decisions(report)).toContain('single');
    expect(report.exchanges.map(({ partitioner }) => partitioner)).not.toContain('range');
  });

  test('the report has estimated rows beside real ones', async () => {
    const { report } = await run(range(100).flatMap((i) => [i]));
    expect(operators(report, 'flatMap')).toMatchObject([{ rowsOut: 100, estimatedRows: 400 }]);
  });
});

test.each(['inner', 'left', 'right', 'anti'])(
  'a loop builds the table of what it does not change once, for a %s join',
  async (type) => {
    const edges = range(3000).flatMap((i) => [{ k: i % 1500, to: (i * 7) % 1600 }]);
    const job = (set) =>
      range(20)
        .map((k) => ({ k }))
        .iterate({ max: 4 }, (reached) =>
          set
            .join(reached, { on: 'k', type })
            .map((r) => ({ k: r.to ?? 0 }))
            .distinct(),
        );
    const report = await checked(job, edges);
    expect(report.exchanges.find(({ recordsWritten }) => recordsWritten === 3000).recordsRead).toBe(3000);
  },
);
