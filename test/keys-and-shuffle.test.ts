import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BATCH_ROWS } from '@millrace/core';
import { counter, from, list, loadJob, max, min, range, readCsv, sum } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';
import { run } from './runs.fixture.ts';
import { SETTINGS, THREAD_COUNTS } from './threads.fixture.ts';

const STRATEGIES = ['broadcast-left', 'broadcast-right', 'hash', 'sort-merge'];
const OTHER_NAN = new Float64Array(new BigUint64Array([0xfff8000000000123n]).buffer)[0];
const DIFFERENT = [
  ['x', 'yz'],
  ['xy', 'z'],
  ['x\0', 'yz'],
  ['x', '\0yz'],
  [null, ''],
  ['', null],
  ['null', ''],
  ['', ''],
  ['\ud800', ''],
  ['\udc00', ''],
  ['\ufffd', ''],
  [5, ''],
  ['5', ''],
];
const BY_CODE_POINT = ['z', '\uff5e', '\u{1f600}'];

describe.each(THREAD_COUNTS)('on %i threads', (parallelism) => {
  const collect = (set) => set.collect({ parallelism });
  const sizes = (set, key, combine) =>
    collect(
      set
        .groupBy(key, { combine })
        .count()
        .map((r) => r.count)
        .sortBy(),
    );

  test('a retry after round-robin gives each id once, and counts it once', async () => {
    const failed = join(scratchFolder(), 'failed');
    const ids = range(1000)
      .partitionByHash((id) => id)
      .rebalance(3)
      .map((id) => {
        counter('seen').add(1);
        if (id !== 500 || existsSync(failed)) return id;
        writeFileSync(failed, '');
        throw new Error('once');
      })
      .rebalance(2);
    const { records, report } = await run(ids, { parallelism, retries: 1 });
    expect(records.sort((a, b) => a - b)).toEqual([...Array(1000).keys()]);
    expect([existsSync(failed), report.counters.seen]).toEqual([true, 1000]);
  });

  test.each(['hash', 'sort', 'none'])('keys are equal by value, not by bytes, with combine: %s', async (combine) => {
    const equal = from([0, -0, NaN, OTHER_NAN, 5, 5n].map((k) => ({ k })));
    expect(await sizes(equal, 'k', combine)).toEqual([2, 2, 2]);
    expect(
      await sizes(readCsv(scratchFile('n.csv', ['k', '5', '5.0']), { columns: { k: 'number' } }), 'k', combine),
    ).toEqual([2]);
    expect(await sizes(from(DIFFERENT), [0, 1], combine)).toEqual(DIFFERENT.map(() => 1));
  });

  test('-0 in a value stays -0', async () => {
    const zeros = from([{ k: 0 }, { k: -0 }]);
    expect(
      await collect(
        zeros
          .groupBy('k')
          .aggregate({ all: list('k') })
          .map((r) => r.all),
      ),
    ).toEqual([[0, -0]]);
    expect(await collect(zeros.sortBy('k'))).toEqual([{ k: 0 }, { k: -0 }]);
  });

  test.each(STRATEGIES)('a null key matches nothing under %s, and an outer join keeps both', async (strategy) => {
    const side = (name) =>
      from([
        { k: null, name },
        { k: 1, name },
      ]);
    const pairs = (type) =>
      collect(
        side('a')
          .join(side('b'), { on: 'k', type, strategy, with: (a, b) => `${a?.name}-${b?.name}` })
          .sortBy(),
      );
    expect(await pairs('inner')).toEqual(['a-b']);
    expect(await pairs('full')).toEqual(['a-b', 'a-undefined', 'undefined-b']);
  });

  test('strings order by code point', async () => {
    const texts = from(Array.from({ length: 3 * BATCH_ROWS }, (_, i) => ({ s: BY_CODE_POINT[2 - (i % 3)] })));
    const runsOf = async (set) => (await collect(set)).map((r) => r.s).filter((s, i, all) => s !== all[i - 1]);
    expect(await runsOf(texts.sortBy('s'))).toEqual(BY_CODE_POINT);
    expect(await runsOf(texts.partitionByRange('s', 3).sortPartition('s'))).toEqual(BY_CODE_POINT);
    const extremes = texts.filter((r) => r.s !== 'z').aggregate({ low: min('s'), high: max('s') });
    expect(await collect(extremes)).toEqual([{ low: '\uff5e', high: '\u{1f600}' }]);
  });

  test.each([(_, n) => n, () => NaN, () => -1, () => 0.5])(
    'a partitioner out of range is named: %s',
    async (partitioner) => {
      await expect(collect(range(10).partitionCustom(partitioner, (i) => i, 3))).rejects.toMatchObject({
        code: 'BAD_PARTITION',
        message: expect.stringContaining('partitionCustom at keys-and-shuffle.test.ts'),
      });
    },
  );

  test('names that objects inherit are ordinary data', async () => {
    const file = scratchFile('names.csv', ['__proto__,constructor', '__proto__,1', 'constructor,2', '__proto__,3']);
    const totals = await collect(
      readCsv(file)
        .groupBy('__proto__')
        .aggregate({ toString: sum('constructor') })
        .sortBy('__proto__'),
    );
    expect(totals.map(Object.entries)).toEqual([
      [
        ['__proto__', '__proto__'],
        ['toString', 4],
      ],
      [
        ['__proto__', 'constructor'],
        ['toString', 2],
      ],
    ]);
  });

  test('a function that refills one object corrupts nothing', async () => {
    const row = { id: 0, inner: [0] };
    const refilled = range(3).map((id) => {
      row.id = id;
      row.inner[0] = id;
      return row;
    });
    const expected = [0, 1, 2].map((id) => ({ id, inner: [id] }));
    expect(await collect(refilled)).toEqual(expected);
    expect(await collect(refilled.sortBy('id'))).toEqual(expected);
    expect(await collect(refilled.batch(3)).then((batches) => batches.flat())).toEqual(expected);
  });

  test('a branch that changes its records leaves the other branch, and the source, alone', async () => {
    const values = [{ inner: { n: 1 } }];
    const shared = from(values).map((r) => r);
    const changed = shared.map((r) => {
      r.inner.n++;
      return r;
    });
    expect((await collect(changed.union(shared, changed))).map((r) => r.inner.n)).toEqual([2, 1, 2]);
    expect(values).toEqual([{ inner: { n: 1 } }]);
  });

  test('float sums are compensated', async () => {
    const values = from([1e16, 1, -1e16, 1].map((x) => ({ k: 1, x })));
    expect(await collect(values.aggregate({ total: sum('x') }))).toEqual([{ total: 2 }]);
    expect(
      await collect(
        values
          .rebalance(4)
          .groupBy('k')
          .aggregate({ total: sum('x') }),
      ),
    ).toEqual([{ k: 1, total: 2 }]);
  });
});

// Jobs as small as those above mostly stay on the calling thread. These are the same cases with ballast.
describe.each(SETTINGS)('$name', ({ spills, ballast, options }) => {
  const PAD = 2000;
  const rows = Math.ceil(ballast / PAD);
  const ids = [...Array(rows).keys()];

  /** Many copies of `records`. A copy's rows lie far apart, and have a long `pad` that no other copy has. */
  function copiesOf(records) {
    const copies = Math.ceil(rows / records.length);
    const pads = Array.from({ length: copies }, (_, copy) => String(copy).padEnd(PAD, '.'));
    return { copies, set: from(records.flatMap((record) => pads.map((pad) => ({ ...record, pad })))) };
  }

  async function collect(set, more = {}) {
    const { records, spilled, report } = await run(set, { ...options, ...more });
    expect([spilled > 0, report.timeline.some(({ thread }) => thread > 0)]).toEqual([spills, true]);
    return records;
  }

  /** Each different record as JSON, with how often it came. */
  function tally(records) {
    const counts = {};
    for (const text of records.map((record) => JSON.stringify(record))) counts[text] = (counts[text] ?? 0) + 1;
    return counts;
  }

  test("a worker's retry after round-robin gives each id once", async () => {
    const job = scratchFile('job.mjs', [
      "import { existsSync, writeFileSync } from 'node:fs';",
      "import { range } from 'millrace';",
      `export default ([failed]) => range(${rows}).map((id) => ({ id, pad: String(id).padEnd(${PAD}, '.') }))`,
      "  .partitionByHash('id').rebalance(3).map((row) => {",
      '    if (row.id !== 500 || existsSync(failed)) return row;',
      "    writeFileSync(failed, '');",
      "    throw new Error('once');",
      '  }).rebalance(2);',
    ]);
    const records = await collect(await loadJob(job, [`${job}.failed`]), { retries: 1 });
    expect([records.map(({ id }) => id).sort((a, b) => a - b), existsSync(`${job}.failed`)]).toEqual([ids, true]);
  });

  test.each(['hash', 'sort', 'none'])('keys are equal by value, not by bytes, with combine: %s', async (combine) => {
    const keys = [...[0, -0, NaN, OTHER_NAN, 7, 7n].map((k) => [k, '']), ...DIFFERENT];
    const { set, copies } = copiesOf(keys.map(([a, b]) => ({ a, b })));
    const groups = await collect(set.groupBy(['a', 'b', 'pad'], { combine }).count().select('count'));
    expect(tally(groups.map(({ count }) => count))).toEqual({ 1: DIFFERENT.length * copies, 2: 3 * copies });
  });

  test.each(['hash', 'sort', 'none'])('each key of one partition comes once with combine: %s', async (combine) => {
    const { set, copies } = copiesOf([{ id: 1 }, { id: 1n }]);
    const groups = set.groupBy(['pad', 'id'], { combine, partitioner: () => 0 }).count();
    expect(tally((await collect(groups)).map(({ count }) => count))).toEqual({ 2: copies });
  });

  test('-0 in a value stays -0, and float sums are compensated', async () => {
    const values = [1e16, 1, -0, -1e16, 1];
    const { set, copies } = copiesOf(values.map((x) => ({ x })));
    const sums = await collect(set.groupBy('pad').aggregate({ total: sum('x') }));
    expect(tally(sums.map(({ total }) => total))).toEqual({ 2: copies });
    const lists = await collect(set.groupBy('pad').aggregate({ all: list('x') }));
    expect(lists.map(({ all }) => all)).toEqual(Array(copies).fill(values));
  });

  test.each(STRATEGIES)('a null key matches nothing under %s, and an outer join keeps both', async (strategy) => {
    const [a, b] = ['a', 'b'].map((name) => copiesOf([null, 1].map((k) => ({ k, name }))));
    const pairs = a.set.join(b.set, {
      on: ['k', 'pad'],
      type: 'full',
      strategy,
      with: (l, r) => [l?.name ?? 0, r?.name ?? 0],
    });
    expect(tally(await collect(pairs))).toEqual({ '["a","b"]': a.copies, '["a",0]': a.copies, '[0,"b"]': a.copies });
  });

  test.each(['radix', 'merge'])('strings order by code point in the %s sorter, which is stable', async (sorter) => {
    const texts = range(rows).map((i) => ({ s: ['\u{1f600}', '\uff5e', 'z'][i % 3], i, pad: '.'.repeat(2000) }));
    const expected = [2, 1, 0].flatMap((rest) => ids.filter((i) => i % 3 === rest));
    expect((await collect(texts.sortBy('s'), { sorter })).map((r) => r.i)).toEqual(expected);
  });

  test('strings order by code point in min and max', async () => {
    const { set, copies } = copiesOf(BY_CODE_POINT.slice(1).map((s) => ({ s })));
    const extremes = await collect(set.groupBy('pad').aggregate({ low: min('s'), high: max('s') }));
    expect(extremes.map(({ low, high }) => [low, high])).toEqual(Array(copies).fill(BY_CODE_POINT.slice(1)));
  });

  test('names that objects inherit are ordinary data', async () => {
    const words = ['__proto__', 'constructor', '__proto__'];
    const { set, copies } = copiesOf(words.map((word) => ({ ['__proto__']: word, constructor: 1 })));
    const totals = set.groupBy(['__proto__', 'pad']).aggregate({ toString: sum('constructor') });
    expect(tally(await collect(totals.drop('pad')))).toEqual({
      '{"__proto__":"__proto__","toString":2}': copies,
      '{"__proto__":"constructor","toString":1}': copies,
    });
  });

  test('a function that refills one object, and a branch that changes its records, corrupt nothing', async () => {
    const refilled = range(rows).mapPartition(function* (ids) {
      const row = { inner: [0], pad: '.'.repeat(2000) };
      for (row.inner[0] of ids) yield row;
    });
    const changed = refilled.map((row) => {
      row.inner[0] += 0.5;
      return row;
    });
    const both = await collect(changed.union(refilled).sortBy((row) => row.inner[0]));
    expect(both.map(({ inner }) => inner[0])).toEqual(ids.flatMap((id) => [id, id + 0.5]));
  });
});
