import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { counter, from, list, max, min, range, readCsv, sum } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';
import { run, THREAD_COUNTS, tightBudget } from './runs.fixture.ts';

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
    const texts = from(Array.from({ length: 3000 }, (_, i) => ({ s: BY_CODE_POINT[2 - (i % 3)] })));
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

describe.each([1, 3])('while %i threads spill', (parallelism) => {
  const memory = tightBudget(parallelism);
  const rows = Math.ceil((memory * 4) / 2000);

  test.each(['radix', 'merge'])('strings order by code point in the %s sorter', async (sorter) => {
    const texts = range(rows).map((i) => ({ s: ['\u{1f600}', '\uff5e', 'z'][i % 3], i, pad: '.'.repeat(2000) }));
    const { records, spilled } = await run(texts.sortBy('s'), { parallelism, memory, sorter });
    const expected = [2, 1, 0].flatMap((rest) => [...Array(rows).keys()].filter((i) => i % 3 === rest));
    expect(records.map((r) => r.i)).toEqual(expected);
    expect(spilled).toBeGreaterThan(0);
  });

  test.each(['hash', 'sort', 'none'])('each key comes out once with combine: %s', async (combine) => {
    // Each key comes twice, far apart, and as different bytes; all go to one partition.
    const keyed = range(rows * 2).map((i) => ({ id: i >> 1, pad: '.'.repeat(2000) }));
    const twice = keyed.filter((r) => r.id % 2 === 0);
    const counts = twice
      .union(twice.map((r) => ({ id: BigInt(r.id), pad: r.pad })))
      .groupBy(['pad', 'id'], { combine, partitioner: () => 0 })
      .count()
      .groupBy('count')
      .aggregate({ keys: sum(() => 1) });
    const { records, spilled } = await run(counts, { parallelism, memory });
    expect(records).toEqual([{ count: 4, keys: Math.ceil(rows / 2) }]);
    expect(spilled).toBeGreaterThan(0);
  });
});
