import { differenceOf } from '@millrace/testkit/internal';
import { loadJob } from 'millrace';
import { describe, expect, test } from 'vitest';
import { lacks, linesOf, published, scratchFile } from './files.fixture.ts';
import { onModel, run } from './runs.fixture.ts';

const job = (name, ...args) => loadJob(new URL(`../examples/${name}.ts`, import.meta.url), args);
const resultOf = async (name, ...args) => (await run(await job(name, ...args), { parallelism: 2 })).records;
const times = (count, make) => Array.from({ length: count }, (_, i) => make(i));

test("word count counts the words of Hamlet's first lines", async () => {
  const text = scratchFile('hamlet.txt', ['Who‘s there?', 'I think I hear them. Stand, ho! Who‘s there?']);
  const counts = await resultOf('wordcount', text);
  expect(counts).toHaveLength(8);
  expect(Object.fromEntries(counts.map(({ word, n }) => [word, n]))).toEqual({
    I: 2,
    'Who‘s': 2,
    'there?': 2,
    hear: 1,
    'ho!': 1,
    'Stand,': 1,
    'them.': 1,
    think: 1,
  });
});

test('connected components parts odd vertices from even ones', async () => {
  const edges = times(60, (i) => [`${i + 3},${i + 1}`, `${i + 3},${1 + (i % 2) + 2 * ((i * 7) % 11)}`]).flat();
  const labels = await resultOf('connected-components', scratchFile('edges.csv', ['from,to', ...edges]));
  expect(labels.sort((a, b) => a.vertex - b.vertex)).toEqual(
    times(62, (i) => ({ vertex: i + 1, component: 1 + (i % 2) })),
  );
});

describe('on made-up input, the model agrees with', () => {
  const edges = () => scratchFile('edges.csv', ['from,to', ...times(90, (i) => `${(i * i) % 23},${(i * 7) % 19}`)]);
  const points = (count) =>
    scratchFile('points.csv', ['id,x,y,z', ...times(count, (i) => [i, (i * 37) % 101, (i * i) % 89, i / 7])]);
  const inputs = {
    'k-means': () => [points(200), points(4), '5'],
    pagerank: () => [edges()],
    triangles: () => [edges()],
    weblog: () => [
      scratchFile(
        'docs.txt',
        times(30, (i) => `u${i}|of editors and ${i % 3 ? 'oscillations' : 'others'} alike`),
      ),
      scratchFile(
        'ranks.txt',
        times(30, (i) => `${i * 3}|u${i}|${i}`),
      ),
      scratchFile(
        'visits.txt',
        times(40, (i) => `a|u${i % 30}|${2005 + (i % 4)}-1-1|0|b|c|d|e|1`),
      ),
    ],
    'tpch-q3': () => [
      scratchFile(
        'orders.tbl',
        times(60, (i) => `${i}|1|${'FO'[i % 2]}|1|199${i % 7}-01-01|${3 + (i % 3)}-X|c|0|x`),
      ),
      scratchFile(
        'items.tbl',
        times(200, (i) => `${i % 50}|1|1|1|1|${i}.25|0|0|N|O|a|b|c|d|e|f`),
      ),
    ],
  };
  // The last bits of a sum may differ.
  const rounded = (records) =>
    JSON.parse(JSON.stringify(records, (_, value) => (typeof value === 'number' ? value.toFixed(7) : value)));

  test.each(Object.keys(inputs))('%s', async (name) => {
    const set = await job(name, ...inputs[name]());
    const expected = rounded(await onModel(set).collect());
    const { records } = await run(set, { parallelism: 3 });
    expect(expected.length).toBeGreaterThan(1);
    expect(differenceOf(rounded(records), expected, { ordered: false, exact: true })).toBeNull();
  });
});

describe.skipIf(lacks('flink'))("Flink's published result is reproduced by", () => {
  const cellsOf = (path) => linesOf(`flink/${path}`).map((line) => line.split(/[|, ]/).filter(Boolean));
  const asCsv = (header, path) => scratchFile('input.csv', [header, ...cellsOf(path)]);
  const files = (...paths) => paths.map((path) => published(`flink/${path}.txt`));
  const rowsOf = (records, cell = String) => records.map((record) => Object.values(record).map(cell)).sort();

  test.each([
    ['1', 'centers_after_one_step'],
    ['20', 'centers_after_20_iterations_double_digit'],
  ])('k-means, %s rounds', async (rounds, name) => {
    const [points, start] = ['datapoints', 'initial_centers'].map((file) => asCsv('id,x,y,z', `kmeans/${file}.txt`));
    const centers = rowsOf(await resultOf('k-means', points, start, rounds)).flat();
    const expected = cellsOf(`kmeans/${name}.txt`).sort().flat();
    expect(centers).toHaveLength(expected.length);
    for (const [i, value] of expected.entries()) expect(Math.abs(centers[i] - value)).toBeLessThanOrEqual(0.01);
  });

  test.each([
    ['3', 'ranks_after_3_iterations'],
    ['1000', 'ranks_after_epsilon_0_0001_convergence'],
  ])('PageRank, at most %s rounds', async (rounds, name) => {
    const ranks = await resultOf('pagerank', asCsv('from,to', 'pagerank/edges.txt'), rounds);
    expect(rowsOf(ranks, (value) => String(value).slice(0, 5))).toEqual(cellsOf(`pagerank/${name}.txt`).sort());
  });

  test('triangles', async () => {
    const triangles = await resultOf('triangles', asCsv('from,to', 'triangles/edges.txt'));
    expect(rowsOf(triangles)).toEqual(cellsOf('triangles/triangles_by_id.txt').sort());
  });

  test('the web log analysis', async () => {
    const pages = await resultOf('weblog', ...files('weblog/docs', 'weblog/ranks', 'weblog/visits'));
    expect(rowsOf(pages)).toEqual(cellsOf('weblog/expected_result.txt').sort());
  });

  test('TPC-H query 3', async () => {
    const orders = await resultOf('tpch-q3', ...files('tpch-q3/orders', 'tpch-q3/lineitems'));
    expect(rowsOf(orders, (value) => String(Number(value.toFixed(2))))).toEqual(
      cellsOf('tpch-q3/expected_result.txt').sort(),
    );
  });
});
