import { execFile } from 'node:child_process';
import { readdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { count, countDistinct, lead, max, median, range, rowNumber, sum } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from './files.fixture.ts';
import { run } from './runs.fixture.ts';
import { SETTINGS, THREAD_COUNTS, tightBudget } from './threads.fixture.ts';

const ENGINE = new URL('../packages/engine/dist/index.js', import.meta.url);

/** Runs a script in a process of its own, with millrace as `m`. */
function script(code, { flags = [], openFiles = '$(ulimit -n)' } = {}) {
  const source = `import * as m from '${ENGINE}'; ${code}`;
  const command = [process.execPath, ...flags, '--input-type=module', '-e', source];
  return promisify(execFile)('sh', ['-c', `ulimit -n ${openFiles} && exec "$@"`, 'sh', ...command]);
}

describe.each(THREAD_COUNTS)('on %i threads', (parallelism) => {
  const options = { parallelism, memory: tightBudget(Math.max(2, parallelism)) };

  /** Rows of 4 kB, `times` the budget in all. */
  const rowsFor = (times) => Math.ceil((options.memory * times) / 4000);
  const heavy = (rows) => range(rows).map((id) => ({ id, hot: 1, pad: String(id).padEnd(4000, '.') }));

  async function spilling(set) {
    const { records, spilled } = await run(set, options);
    expect(spilled).toBeGreaterThan(0);
    return records;
  }

  describe.each(['hash', 'sort-merge'])('a %s join', (strategy) => {
    const samePads = (a, b) => ({ same: Number(a.pad === b.pad), id: a.id });
    const totals = { n: count(), same: sum('same'), ids: sum('id') };

    test('of two inputs, each several times the budget, finishes', async () => {
      const rows = rowsFor(parallelism === 1 ? 10 : 3);
      const joined = heavy(rows).join(heavy(rows), { on: 'id', strategy, with: samePads });
      expect(await spilling(joined.aggregate(totals))).toEqual([{ n: rows, same: rows, ids: (rows * (rows - 1)) / 2 }]);
    });

    test.each(['left', 'right'])('finishes when one key has more matches on the %s than fit', async (side) => {
      const rows = rowsFor(3);
      const [left, right] = side === 'left' ? [heavy(rows), heavy(2)] : [heavy(2), heavy(rows)];
      const joined = left.join(right, { on: 'hot', strategy, with: samePads });
      expect(await spilling(joined.aggregate(totals))).toMatchObject([{ n: rows * 2, same: 2 }]);
    });
  });

  describe('one key with three times the budget', () => {
    const rows = rowsFor(3);
    const group = heavy(rows).groupBy('hot');

    test('is handed to a function in order', async () => {
      const inOrder = group
        .sortGroup((r) => -r.id)
        .mapGroup((records) => {
          let [n, previous] = [0, Infinity];
          for (const { id, pad } of records) [n, previous] = [n + Number(id < previous && pad.length === 4000), id];
          return n;
        });
      expect(await spilling(inOrder)).toEqual([rows]);
    });

    test('has its exact median and distinct count', async () => {
      const totals = group.aggregate({ middle: median('id'), pads: countDistinct('pad') });
      expect(await spilling(totals)).toEqual([{ hot: 1, middle: (rows - 1) / 2, pads: rows }]);
    });

    test('is walked by a window', async () => {
      const walked = group.window({ n: rowNumber(), next: lead('id') }).filter((r) => r.n === r.next);
      expect(await spilling(walked.aggregate({ n: count(), last: max('n'), pads: count('pad') }))).toEqual([
        { n: rows - 1, last: rows - 1, pads: rows - 1 },
      ]);
    });

    test('is co-grouped', async () => {
      const lengths = heavy(rows).coGroup(heavy(rows), {
        on: 'hot',
        with: (...sides) =>
          sides.slice(0, 2).map((side) => {
            let total = 0;
            for (const { pad } of side) total += pad.length;
            return total;
          }),
      });
      expect(await spilling(lengths)).toEqual([rows * 4000, rows * 4000]);
    });
  });

  test('a function that throws while the job is spilling is named, and nothing is left', async () => {
    const tempDir = scratchFolder();
    const failing = heavy(rowsFor(2))
      .sortBy('pad')
      .map((r) => (r.id === 499 ? r.pad.no.such : r));
    await expect(failing.write(join(tempDir, 'out.jsonl'), { ...options, tempDir })).rejects.toMatchObject({
      code: 'FUNCTION_FAILED',
      message: expect.stringMatching(/map at memory\.test\.ts:\d+:\d+/),
    });
    expect(readdirSync(tempDir)).toEqual([]);
  });
});

test.each(SETTINGS)('an 8 MB string among small ones comes through intact $name', async ({ options }) => {
  const texts = range(10_000).map((id) => ({ id, text: id === 77 ? 'abcdefgé'.repeat(1_000_000) : `t${id}` }));
  const records = await texts
    .rebalance(3)
    .sortBy((r) => -r.id)
    .collect(options);
  expect(records).toHaveLength(10_000);
  expect(records.at(-78).text === 'abcdefgé'.repeat(1_000_000)).toBe(true);
});

test.each([1, 3])('a thousand inputs are sorted on %i threads, spilling, with 64 open files', async (parallelism) => {
  const folder = scratchFolder();
  for (let i = 0; i < 1000; i++) writeFileSync(join(folder, `${i}.csv`), `n,pad\n${i},${'.'.repeat(4000)}\n`);
  const code = `console.log((await m.readCsv(${JSON.stringify(folder)}).sortBy('n').collect({ parallelism: ${parallelism}, memory: ${tightBudget(parallelism)} })).length)`;
  expect((await script(code, { openFiles: 64 })).stdout).toBe('1000\n');
});

test.each(['auto', 'memory', 'bypass', 'sort', 'push'])(
  'the %s shuffle fills 600 partitions with 256 open files',
  async (shuffle) => {
    const code = `const ids = m.range(30000).map((id) => ({ id, pad: String(id).padEnd(300, '.') })).rebalance(4).partitionByHash('id', 600);
    const [{ n, sum }] = await ids.filter((r) => r.pad.length === 300).aggregate({ n: m.count(), sum: m.sum('id') })
      .collect({ shuffle: '${shuffle}', parallelism: 2, memory: '8MiB' });
    console.log(n, sum);`;
    expect((await script(code, { openFiles: 256 })).stdout).toBe(`30000 ${(30_000 * 29_999) / 2}\n`);
  },
);

test('collecting more than the heap holds says what to do', async () => {
  const code = `await m.range(1e7).map((id) => ({ id, text: 'row ' + id })).collect().catch((e) => console.log(e.message))`;
  const { stdout } = await script(code, { flags: ['--max-old-space-size=96'] });
  expect(stdout).toMatch(/more records than fit.*write\(\) or for await/);
});

test('a short cell that is kept does not keep the text around it', async () => {
  const code = `const kept = [];
    const rows = m.range(40000).map((id) => ({ short: String(id).padEnd(20, '-'), long: String(id).padEnd(4000, '.') }));
    for await (const row of rows.rebalance(2)) kept.push(row.short);
    gc();
    console.log(kept.length, process.memoryUsage().heapUsed < 60e6);`;
  expect((await script(code, { flags: ['--expose-gc'] })).stdout).toBe('40000 true\n');
});
