import { readFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { countDistinct, desc, from, max, min, read, readCsv, running, sum, writeAll } from 'millrace';
import { describe, expect, it } from 'vitest';
import { failure, numbers, sandbox } from './sandbox.fixture.ts';

const ROWS = 20_000;
/** Beyond the head of the file, and in neither its middle nor its end. */
const LATE = 6000;

/** A file whose column `v` is `usual` but for the `late` cells. */
function lateIn(usual, late, delimiter = ',') {
  const rows = numbers(ROWS).map((id) => [id, late[id - LATE] ?? usual, 'x'.repeat(30)]);
  return `${[['id', 'v', 'pad'], ...rows].map((row) => row.join(delimiter)).join('\n')}\n`;
}
const columnOf = (cells, delimiter = ',') =>
  `k${delimiter}v\n${cells.map((cell) => `k${delimiter}${cell}\n`).join('')}`;
const small = (cells, options = {}) => readCsv(sandbox().file('a.csv', columnOf(cells, '|')), options);
const values = async (set) => (await set.collect()).map(({ v }) => v);
const extremes = { lo: min('v'), hi: max('v') };

describe.each([
  ['a file', 'a.csv', (text) => text],
  ['gzip', 'a.csv.gz', gzipSync],
])('late in %s', (_, name, pack) => {
  const source = (text, options = {}) => readCsv(sandbox().file(name, pack(text)), options);

  it('the first values give an empty column its type', async () => {
    expect(
      await source(lateIn('', [9, 100, 25]))
        .aggregate(extremes)
        .collect(),
    ).toEqual([{ lo: 9, hi: 100 }]);
    expect(new Set(await values(source(lateIn('', [9, 'x']))))).toEqual(new Set([null, '9', 'x']));
  });

  it('a code makes the whole column text', async () => {
    const rows = source(lateIn(90210, ['02134']));
    expect(new Set(await values(rows))).toEqual(new Set(['90210', '02134']));
    expect(await rows.filter((row) => row.v === '02134').count()).toBe(1);
    expect(await rows.groupBy('v').count().sortBy('v').collect()).toEqual([
      { v: '02134', count: 1 },
      { v: '90210', count: ROWS - 1 },
    ]);
    expect(new Set(await values(rows.cache()))).toEqual(new Set(['90210', '02134']));
  });

  it('a sum of the cells that are numbers is not stopped by one that is none', async () => {
    const total = sum(({ v }) => (typeof v === 'number' ? v : null));
    expect(
      await source(lateIn(1, ['02134']))
        .aggregate({ total, hi: max('v') })
        .count({ onReport() {} }),
    ).toBe(1);
  });

  it('nothing is seen twice, or with the wrong type', async () => {
    const rows = source(lateIn(90210, ['02134']));
    const [streamed, called] = [[], []];
    for await (const { v } of rows) streamed.push(v);
    await rows.filter(({ v }) => called.push(v)).count();
    const all = numbers(ROWS).map((id) => (id === LATE ? '02134' : '90210'));
    expect([streamed, called]).toEqual([all, all]);
  });

  it('a marker is refused in an order, unless a code follows', async () => {
    const error = await failure(
      source(lateIn(5, ['NA']))
        .aggregate(extremes)
        .collect(),
    );
    expect(error).toMatchObject({ code: 'BAD_ROW', place: { line: LATE + 2, column: 'v' } });
    expect(error.message).toContain("`nulls: ['NA']`");
    const codes = lateIn(5, ['A-17']).replace('0,5,', '0,NA,');
    expect(await source(codes).aggregate(extremes).collect()).toEqual([{ lo: '5', hi: 'NA' }]);
  });

  it('a long integer has its place in the order, and a code ends that', async () => {
    const long = '1000000000000000001';
    expect(
      await source(lateIn(0, [long, 2]))
        .aggregate({ t: sum('v') })
        .collect(),
    ).toEqual([{ t: BigInt(long) + 2n }]);
    expect(
      await source(lateIn(20, [long]))
        .aggregate(extremes)
        .collect(),
    ).toEqual([{ lo: '20', hi: long }]);
    expect(
      await values(
        source(lateIn(long, ['20', 'A']))
          .sortBy('v')
          .limit(1),
      ),
    ).toEqual([long]);
  });

  it('a second spelling of a key is refused', async () => {
    const error = await failure(
      source(lateIn('3.1', ['3.10']))
        .groupBy('v')
        .count()
        .collect(),
    );
    expect(error.message).toContain("'3.1' and '3.10' are one number");
    expect(
      await source(lateIn('3.1', ['3.20']))
        .groupBy('v')
        .count()
        .count(),
    ).toBe(2);
  });

  it('marks in numbers are settled or refused', async () => {
    const total = (late) =>
      source(lateIn(1, late, ';'))
        .aggregate({ t: sum('v') })
        .collect();
    expect(await total(['1,5'])).toEqual([{ t: ROWS + 0.5 }]);
    expect(await total(['1.250', '1.5'])).toEqual([{ t: ROWS + 0.75 }]);
    expect((await failure(total(['1.250']))).code).toBe('AMBIGUOUS_INPUT');
  });

  it('where bad rows are skipped, a word among numbers is one, and digits are not', async () => {
    const options = { onBadRow: 'skip' };
    expect(await source(lateIn(1, ['oops']), options).count({ onReport() {} })).toBe(ROWS - 1);
    expect(await source(lateIn(1, ['007']), options).count()).toBe(ROWS);
  });
});

it('a pipe is read again from a copy', async () => {
  const { script, path } = sandbox();
  const piped = (code) => script(code, lateIn(90210, ['02134']).replaceAll('x', 'xxx'));
  const grouped = await piped(
    "console.log(JSON.stringify(await m.readCsv('-').groupBy('v').count().sortBy('v').collect()))",
  );
  expect(grouped.stdout).toBe(`[{"v":"02134","count":1},{"v":"90210","count":${ROWS - 1}}]\n`);
  const printed = await piped("await m.readCsv('-').select('v').write('-', { format: 'jsonl' })");
  expect(printed.stdout).toBe(
    numbers(ROWS)
      .map((id) => `{"v":"${id === LATE ? '02134' : '90210'}"}\n`)
      .join(''),
  );
  await piped("await m.readCsv('-', { keepText: true }).write('out.csv')");
  expect(readFileSync(path('out.csv'), 'utf8')).toBe(lateIn(90210, ['02134']).replaceAll('x', 'xxx'));
});

it('a job that cannot run twice is surveyed as far as it needs', async () => {
  const filler = `90210,,${'x'.repeat(1000)}\n`.repeat(17_000);
  const rows = readCsv(sandbox().file('a.csv', `zip,paid,pad\n${filler}02134,false,x\n${filler.slice(0, 1008 * 100)}`));
  const streamed = async (set) => {
    const all = [];
    for await (const row of set) all.push(row);
    return all;
  };
  expect(await streamed(rows.filter((r) => String(r.zip) === '02134').select('zip'))).toEqual([{ zip: '02134' }]);
  expect((await failure(streamed(rows.map((r) => (r.paid ? 1 : 0))))).code).toBe('TYPE_MISMATCH');
  const kinds = rows.select('zip').mapAsync(async (r) => typeof r.zip);
  expect(await kinds.distinct().collect()).toEqual(['string']);
});

it('an effect in another branch of the job happens once', async () => {
  const { file, path } = sandbox();
  const codes = readCsv(file('a.csv', lateIn(90210, ['02134'])));
  const logged = from(['once']).pipe('tee', ['-a', path('log')]);
  await writeAll({ [path('a.jsonl')]: codes.groupBy('v').count(), [path('b.txt')]: logged });
  expect(readFileSync(path('log'), 'utf8')).toBe('once\n');
});

it('an iterator beside the file is still read once', async () => {
  const rows = readCsv(sandbox().file('a.csv', lateIn(90210, ['02134'])));
  expect(await rows.join(from([{ v: '02134' }].values()), { on: 'v' }).count()).toBe(1);
});

describe('order', () => {
  it.each([
    'NA',
    'n/a',
    'NULL',
    'None',
    '-',
    '?',
    '#N/A',
    '#DIV/0!',
    '"1,674"',
    '$5',
    '5 €',
    '12%',
    '(7)',
    '1e3',
    '１２',
    '5\u00a0',
  ])('is refused among numbers with %s', async (odd) => {
    const rows = readCsv(sandbox().file('a.csv', columnOf([9, 100, odd])));
    for (const ordered of [rows.sortBy('v'), rows.sortBy(), rows.aggregate(extremes), rows.groupBy('k').maxBy('v')])
      expect(await failure(ordered.collect())).toMatchObject({ code: 'BAD_ROW', place: { line: 4, column: 'v' } });
    expect(await rows.groupBy('v').count().count()).toBe(3);
  });

  it.each(['A-17', '007', '+4712', '1.2.3', '10:30'])('is that of text among numbers with %s', async (odd) => {
    const sorted = await small([9, 100, 'NA', odd])
      .sortBy('v')
      .collect({ onReport() {} });
    expect(sorted.map(({ v }) => v)).toEqual(['9', '100', 'NA', odd].sort());
  });

  it.each([
    ['long integers', [`-${'9'.repeat(30)}`, '-5', '20', '999999999999999999', '1000000000000000001', '9'.repeat(20)]],
    [
      'times with offsets',
      [
        '2023-11-05T01:40:00-07:00',
        '2023-11-05T09:00:00Z',
        '2023-11-05T09:00:00.000001Z',
        '2023-11-05T01:10:00-08:00',
        '9999-12-31T00:00:00Z',
      ],
    ],
  ])('of %s is that of their values, which stay text', async (_, sorted) => {
    const rows = small(sorted.toReversed());
    for (const options of [{}, { optimize: false }]) {
      for (const set of [rows.sortBy('v'), rows.sortBy((row) => row.v), rows.sortBy()])
        expect((await set.collect(options)).map(({ v }) => v)).toEqual(sorted);
    }
    expect(await values(rows.sortBy(desc('v')).limit(2))).toEqual(sorted.toReversed().slice(0, 2));
    expect(await rows.aggregate(extremes).collect()).toEqual([{ lo: sorted[0], hi: sorted.at(-1) }]);
    expect(await values(rows.groupBy('k').minBy('v'))).toEqual([sorted[0]]);
    expect(await values(rows.groupBy('k').window({ v: running(min('v')) }))).toEqual(sorted.toReversed());
  });

  it('long integers are summed exactly', async () => {
    expect(
      await small(['1000000000000000001', 2])
        .aggregate({ t: sum('v') })
        .collect(),
    ).toEqual([{ t: 1000000000000000003n }]);
  });
});

describe('keys', () => {
  it.each([
    ['1034504343000000001', 'bigint'],
    ['2024-03-01', 'day'],
    ['2024-03-01 10:00:00.25', 'timestamp'],
    ['2024-03-01T10:00:00+01:00', 'date'],
    ['true', 'boolean'],
  ])('%s meets its Parquet copy', async (cell, type) => {
    const { file, path } = sandbox();
    const csv = file('a.csv', columnOf([cell]));
    await readCsv(csv, { types: { v: type } }).write(path('a.parquet'));
    const [text, typed] = [read(csv), read(path('a.parquet'))];
    const sets = [
      text.join(typed, { on: 'v' }),
      typed.intersect(text),
      text.union(typed).distinct(),
      text.diff(typed, { on: 'k' }),
    ];
    for (const [i, set] of sets.entries()) expect(await set.count()).toBe([1, 1, 1, 0][i]);
  });

  it('3.1 and 3.10 are refused, and 5 and 5.0 are one', async () => {
    const versions = small(['3.1', '3.10']);
    for (const set of [
      versions.distinct(),
      versions.aggregate({ n: countDistinct('v') }),
      small(['3.1']).join(small(['3.10']), { on: 'v' }),
    ])
      expect((await failure(set.collect())).code).toBe('AMBIGUOUS_INPUT');
    expect(
      await small(['3.1', '3.10'], { types: { v: 'number' } })
        .distinct()
        .count(),
    ).toBe(1);
    expect(await small(['5', '5.0', '5.00', '1.50', '2.5']).distinct().count()).toBe(3);
  });

  it('a join that a stray cell would empty is refused', async () => {
    const join = (right) => small([1, 2, 'none of them']).join(small(right), { on: 'v' }).count();
    expect((await failure(join(['1.0', '2.0', 'unknown']))).message).toMatch(/'1' in .* and '1\.0' in .*`nulls`/);
    expect((await failure(join(['7.0', '8.0', 'unknown']))).code).toBe('AMBIGUOUS_INPUT');
    expect(await join([1, 2, 'unknown'])).toBe(2);
  });
});
