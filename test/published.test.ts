import { readdirSync, readFileSync } from 'node:fs';
import { count, from, max, min, readCsv, readJsonl, readText, sum } from 'millrace';
import { describe, expect, test } from 'vitest';
import { lacks, linesOf, published } from './files.fixture.ts';

const namesIn = (folder, extension) =>
  (lacks(folder) ? ['(no files)'] : readdirSync(published(folder)).filter((name) => name.endsWith(extension))).map(
    (name) => name.replace(extension, ''),
  );

describe.skipIf(lacks('1brc'))('the One Billion Row Challenge', () => {
  test.each(namesIn('1brc', '.out'))('%s', async (name) => {
    const stations = await readCsv(published(`1brc/${name}.txt`), {
      delimiter: ';',
      header: ['station', 'temp'],
      columns: { station: 'string', temp: 'number' },
    })
      .groupBy('station')
      .aggregate({ low: min('temp'), tenths: sum((r) => Math.round(r.temp * 10)), n: count(), high: max('temp') })
      .collect({ parallelism: 3 });
    const entries = stations
      // The published order is Java's, by UTF-16 unit.
      .sort((a, b) => (a.station < b.station ? -1 : 1))
      .map(
        (r) => `${r.station}=${[r.low, Math.round(r.tenths / r.n) / 10, r.high].map((x) => x.toFixed(1)).join('/')}`,
      );
    expect(`{${entries.join(', ')}}`).toBe(linesOf(`1brc/${name}.out`)[0]);
  });
});

describe.skipIf(lacks('csv-spectrum'))('csv-spectrum', () => {
  test.each(namesIn('csv-spectrum/csvs', '.csv'))('%s', async (name) => {
    const rows = await readCsv(published(`csv-spectrum/csvs/${name}.csv`), { types: 'string' }).collect();
    expect(rows).toEqual(JSON.parse(readFileSync(published(`csv-spectrum/json/${name}.json`), 'utf8')));
  });
});

describe.skipIf(lacks('flink'))("Flink's tests", () => {
  const matches = async (set, path) =>
    expect((await set.collect({ parallelism: 3 })).map(String).sort()).toEqual(linesOf(`flink/${path}`).sort());
  const tuples = (name) => readJsonl(published(`flink/operators/${name}.jsonl`));
  const table = (path) => readCsv(published(`flink/${path}`), { delimiter: '|', header: false, types: 'string' });

  const operators = {
    'Join-1': () => tuples('tuple3_small').join(tuples('tuple5'), { on: 1, with: (a, b) => [a[2], b[3]] }),
    'Join-2': () =>
      tuples('tuple3').join(tuples('tuple5'), { on: { left: [0, 1], right: [0, 4] }, with: (a, b) => [a[2], b[3]] }),
    'CoGroup-1': () =>
      tuples('tuple5').coGroup(tuples('tuple5'), {
        on: 0,
        with: (lefts, rights, key) => [[key, [...lefts, ...rights].reduce((total, r) => total + r[2], 0)]],
      }),
    'Reduce-1': () =>
      tuples('tuple3')
        .groupBy(1)
        .reduce((a, b) => [a[0] + b[0], a[1], 'B-)']),
    'GroupReduce-1': () =>
      tuples('tuple3')
        .groupBy(1)
        .reduceGroup((rows, key) => [[[...rows].reduce((total, r) => total + r[0], 0), key]]),
    'GroupReduce-2': () =>
      tuples('tuple5')
        .groupBy([4, 0])
        .mapGroup((rows, key) => [key[1], [...rows].reduce((total, r) => total + r[1], 0), 0, 'P-)', key[0]]),
    'GroupReduce-3': () =>
      tuples('tuple3')
        .groupBy(1)
        .sortGroup(2)
        .mapGroup((group, key) => {
          const rows = [...group];
          return [rows.reduce((total, r) => total + r[0], 0), key, rows.map((r) => r[2]).join('-')];
        }),
    'Aggregate-1': () =>
      tuples('tuple3')
        .aggregate({ total: sum(0), most: max(1) })
        .map((r) => [r.total, r.most]),
    'Aggregate-2': () =>
      tuples('tuple3')
        .groupBy(1)
        .aggregate({ total: sum(0) })
        .map((r) => [r.key, r.total]),
  };
  test.each(Object.keys(operators))('%s', (name) => matches(operators[name](), `operators/expected-${name}.txt`));

  test('word count', () => {
    const counts = readText(published('flink/wordcount/text.txt'))
      .flatMap((line) => line.toLowerCase().split(/\W+/))
      .filter((word) => word !== '')
      .groupBy((word) => word)
      .count();
    return matches(
      counts.map((r) => `${r.key} ${r.count}`),
      'wordcount/counts.txt',
    );
  });

  test('TeraSort', async () => {
    const sorted = readText(published('flink/terasort/terainput.txt')).sortBy((line) => line.slice(0, 10));
    expect(await sorted.collect({ parallelism: 3 })).toEqual(linesOf('flink/terasort/terainput.txt').sort());
  });

  test('TPC-H query 4', () => {
    const late = table('tpch-q4/lineitems.txt').filter((item) => item[11] < item[12]);
    const counts = table('tpch-q4/orders.txt')
      .filter((order) => order[4] > '1995-01-01' && order[4] < '1995-04-01')
      .join(late, { on: 0, with: (order) => order })
      .groupBy(5)
      .count();
    return matches(
      counts.map((r) => `${r.key}|${r.count}|`),
      'tpch-q4/expected_result.txt',
    );
  });

  test('triangles, from the vertex of least degree', () => {
    const arcs = from(linesOf('flink/triangles/edges.txt'))
      .map((line) => line.split(' ').map(Number))
      .flatMap(([a, b]) => [
        { a, b },
        { a: b, b: a },
      ]);
    const degrees = arcs.groupBy('a').count();
    const upward = arcs
      .join(degrees, { on: 'a' })
      .join(degrees.rename({ a: 'b' }), { on: 'b' })
      .filter((r) => (r.count - r.count_right || r.a - r.b) < 0)
      .select('a', 'b');
    const triangles = upward
      .join(upward.rename({ b: 'c' }), { on: 'a' })
      .filter((r) => r.b < r.c)
      .join(arcs, { on: { left: ['b', 'c'], right: ['a', 'b'] }, type: 'semi' });
    return matches(
      triangles.map((r) => [r.a, r.b, r.c]),
      'triangles/triangles_by_degree.txt',
    );
  });
});
