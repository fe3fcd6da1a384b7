import { join } from 'node:path';
import { count, countDistinct, from, lag, list, readParquet, sum } from 'millrace';
import { expect, test } from 'vitest';
import { seededRandom } from '../packages/testkit/src/random-plans/random.ts';
import { scratchFolder } from './files.fixture.ts';
import { onModel, run } from './runs.fixture.ts';
import { cases, FIRST_SEED } from './seeds.fixture.ts';

const INLINE = { executor: 'inline', parallelism: 4, onReport() {} };
const FILES = 48;
const ROWS_A_FILE = 4;

const SPELLINGS = [BigInt, (n) => 2n ** 60n + BigInt(n), (n) => `k${String(n).padStart(3, '0')}`];
const JOBS = [
  (set) => set.groupBy('k').aggregate({ n: count(), v: sum('v') }),
  (set) =>
    set
      .filter((r) => r.v > 0)
      .groupBy(['v', 'k'])
      .count(),
  (set) =>
    set
      .rename({ k: 'v', v: 'k' })
      .groupBy('v')
      .aggregate({ all: list('id'), kinds: countDistinct('k') }),
  (set) => set.rename({ k: 'v', v: 'k' }).groupBy('k').count(),
  (set) => set.distinct('k'),
  (set) =>
    set
      .groupBy('k')
      .sortGroup('id')
      .window({ before: lag('v') }),
  (set) => set.groupBy('k').count().union(set.groupBy('id').count()),
  (set) =>
    set
      .join(from([{ v: 1 }, { v: 1 }]), { on: 'v', type: 'left' })
      .groupBy('k')
      .count(),
  (set) =>
    from([{ v: 1 }])
      .join(set.select('v', 'k'), { on: 'v', type: 'right' })
      .groupBy('k')
      .count(),
];

const bag = (rows) =>
  rows
    .map((row) => JSON.stringify(row, (_, v) => (typeof v === 'bigint' || typeof v === 'number' ? `${v}` : v)))
    .sort();

async function written(rows) {
  const folder = `${join(scratchFolder(), 'table')}/`;
  await from(rows).write(folder, { ...INLINE, format: 'parquet', rowsPerFile: ROWS_A_FILE });
  return folder;
}

test("groupings of files that are more or less in key order give the model's rows", async () => {
  let clustered = 0;
  for (let seed = FIRST_SEED; seed < FIRST_SEED + cases(6); seed++) {
    const random = seededRandom(seed);
    let key = 0;
    const rows = Array.from({ length: FILES * ROWS_A_FILE }, (_, id) => {
      key += Number(random.chance(0.7));
      // A key that comes again later ties the files between together.
      return { id, k: SPELLINGS[seed % 3](random.chance(0.03) ? Math.max(0, key - 3) : key), v: random.below(3) };
    });
    if (seed % 6 === 3) rows[7].k = rows[70].k = null;
    const table = readParquet(await written(rows));
    for (const job of JOBS) {
      expect(bag(await job(table).collect(INLINE)), `${seed} ${job}`).toEqual(
        bag(await onModel(job(from(rows))).collect()),
      );
      if (/split by k/.test(await job(table).explain(INLINE))) clustered++;
    }
  }
  expect(clustered).toBeGreaterThan(8);
});

test('a grouping by a sorted column has no exchange, unless optimizing is off', async () => {
  const rows = Array.from({ length: FILES * ROWS_A_FILE }, (_, id) => ({ k: BigInt(Math.floor(id / 3)) }));
  const counts = readParquet(await written(rows))
    .groupBy('k')
    .count();
  const { records, report } = await run(counts, INLINE);
  expect(bag(records)).toEqual(bag(Array.from({ length: rows.length / 3 }, (_, k) => ({ k, count: 3 }))));
  expect(report.exchanges).toEqual([]);
  expect(report.stages[0].tasks).toBeGreaterThan(1);
  expect(await counts.explain({ ...INLINE, optimize: false })).toMatch(/hash exchange/);
});
