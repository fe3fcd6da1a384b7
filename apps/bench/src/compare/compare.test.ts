import { spawnSync } from 'node:child_process';
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, test } from 'vitest';
import { IS_LONG_RUN } from '../../../../test/seeds.fixture.ts';
import { drawChart } from './chart.ts';
import { autoNearBest, autoScales } from './goals.ts';
import { grid, heatsOf } from './suite.ts';

const ENTRY = join(import.meta.dirname, '../../dist/index.js');
const PLUGINS = join(import.meta.dirname, '../../../../examples/plugins');
const folder = mkdtempSync(join(tmpdir(), 'compare-'));
afterAll(() => rmSync(folder, { recursive: true }));

function bench(...args) {
  const [json, svg] = [join(folder, 'figures.json'), join(folder, 'chart.svg')];
  const small = ['--rows', '5000', '--time', '1', '--json', json, '--svg', svg];
  const result = spawnSync(process.execPath, [ENTRY, ...args, ...small], { encoding: 'utf8' });
  const ranked = () => JSON.parse(readFileSync(json, 'utf8')).measurements.map((one) => one.implementation);
  return { ...result, ranked, chart: () => readFileSync(svg, 'utf8') };
}

test("ranks a plug-in's shuffle among the built-in ones", () => {
  const run = bench('shuffle', '--cells', 'zipf, spilling, 200 ', '--plugin', join(PLUGINS, 'log-shuffle.ts'));
  expect(run.status, run.stderr).toBe(0);
  expect(run.ranked()).toEqual(['auto', 'memory', 'bypass', 'sort', 'push', 'log']);
  expect(run.stdout).toMatch(/ log +[\d.]+ +±\d+%.*over the best fixed choice/s);
  expect(run.chart()).toContain('>log</text>');
});

const SUITES = [
  ['partitioner', 'range,jump', 'hot key, 200 '],
  ['kernels', 'kernel,javascript', ''],
  ['sorter', 'radix,merge', 'zipf, spilling'],
  ['combiner', 'auto,none', 'zipf, in memory'],
  ['join', 'auto,sort-merge', 'hot key, in memory'],
];

// Each starts several processes, so `npm test` tries only the first.
test.each(IS_LONG_RUN ? SUITES : SUITES.slice(0, 1))(
  'the %s suite runs, and its results agree',
  (suite, only, cells) => {
    const plugin = suite === 'partitioner' ? ['--plugin', join(PLUGINS, 'jump-partitioner.ts')] : [];
    const run = bench(suite, '--only', only, '--cells', cells, ...plugin);
    expect(run.status, run.stderr).toBe(0);
    expect([...new Set(run.ranked())].join()).toBe(only);
  },
);

test('fails when a shuffle loses rows', () => {
  const path = join(folder, 'lossy.mjs');
  const lossy = '() => ({ writer: () => ({ write() {}, commit() {} }), reader: () => [], release() {} })';
  writeFileSync(path, `export default { shuffles: { lossy: ${lossy} } };`);
  const run = bench('shuffle', '--only', 'memory,lossy', '--cells', 'zipf, in memory, 2 ', '--plugin', path);
  expect([run.status, run.stderr]).toEqual([1, expect.stringMatching(/results differ.*lossy: 0 rows/s)]);
});

test('names a partitioner that goes out of range', () => {
  const path = join(folder, 'wild.mjs');
  writeFileSync(path, 'export default { partitioners: { wild: () => 0.5 } };');
  const run = bench('partitioner', '--only', 'wild', '--cells', 'zipf, 2 ', '--plugin', path);
  expect([run.status, run.stderr]).toEqual([1, expect.stringMatching(/wild failed.*partition 0\.5/)]);
});

test('lists the known names for an unknown one, with status 2', () => {
  const run = bench('shuffle', '--only', 'srot');
  expect([run.status, run.stderr]).toEqual([2, expect.stringContaining('auto, memory, bypass, sort, push')]);
});

test('cells that a goal compares are measured together', () => {
  const cells = grid({ keys: ['uniform', 'hot'], memory: ['fits', 'spills'] });
  expect(heatsOf({ cells })).toHaveLength(4);
  expect(heatsOf({ cells, comparedAlong: 'keys' })).toEqual([
    ['uniform, fits', 'hot, fits'],
    ['uniform, spills', 'hot, spills'],
  ]);
});

const measured = (implementation, partitions, rowsPerSecond, marginPercent = 0) => ({
  implementation,
  cell: { partitions },
  rowsPerSecond,
  marginPercent,
});

test('a goal is met within its limit or the margins, and missed beyond them', () => {
  const near = (speed, margin) =>
    autoNearBest([measured('auto', 2, speed, margin), measured('sort', 2, 100)])[0].verdict;
  expect([near(95, 0), near(80, 0), near(80, 25)]).toEqual(['met', 'missed', 'in margins']);
  const both = [measured('auto', 200, 90), measured('auto', 10_000, 30)];
  expect(autoScales(both, { partitions: 10_000 }, { partitions: 200 }, 2)).toMatchObject([
    { ratio: 3, verdict: 'missed' },
  ]);
});

test('a name stays text in the chart', () => {
  expect(drawChart('shuffle', [measured('</text><g>', 2, 1)])).not.toContain('</text><g>');
});
