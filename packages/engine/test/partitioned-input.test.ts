import { readdirSync, rmSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { from, read, readCsv, readJsonl, readParquet, readText, sum } from 'millrace';
import { describe, expect, it } from 'vitest';
import { failure, numbers, sandbox } from './sandbox.fixture.ts';

const FORMATS = ['csv', 'tsv', 'jsonl', 'json', 'parquet', 'arrow'];

function folderOf(files) {
  const box = sandbox();
  for (const [name, text] of Object.entries(files)) box.file(name, text);
  return box;
}

/** Folders as other writers make them: the files have plain names, and lack the partition fields. */
async function salesIn(format) {
  const box = sandbox();
  const folders = [
    'yr=2023/land=NO',
    'yr=2024/land=NO',
    'yr=2024/land=__HIVE_DEFAULT_PARTITION__',
    'yr=2024/land=a%2Fb',
  ];
  for (const [n, folder] of folders.entries()) await from([{ n }]).write(box.path(`t/${folder}/data.${format}`));
  return box;
}

describe.each(FORMATS)('in %s', (format) => {
  it('folders beneath what was named become fields', async () => {
    const { path } = await salesIn(format);
    const all = [
      { n: 0, yr: 2023, land: 'NO' },
      { n: 1, yr: 2024, land: 'NO' },
      { n: 2, yr: 2024, land: null },
      { n: 3, yr: 2024, land: 'a/b' },
    ];
    for (const pattern of ['t', 't/', `t/*/*/*.${format}`, 't/yr=*', './t//**']) {
      expect(JSON.stringify(await read(`${path('')}/${pattern}`).collect())).toBe(JSON.stringify(all));
    }
    expect(await read(path('t')).select('land').collect()).toEqual(all.map(({ land }) => ({ land })));
    expect(await read(path('t/yr=2023')).collect()).toEqual([{ n: 0, land: 'NO' }]);
    expect(await read(path(`t/yr=2023/land=NO/data.${format}`)).collect()).toEqual([{ n: 0 }]);
  });

  it('a filter skips folders, whatever their files hold', async () => {
    const { path, file } = await salesIn(format);
    file(`t/yr=2023/land=NO/data.${format}`, '{ "broken\n,,\n');
    const rows = read(path('t'));
    const kept = (set) => set.map((row) => row.n).collect();
    expect(await kept(rows.filter((row) => row.yr === 2024))).toEqual([1, 2, 3]);
    expect(await kept(rows.filter(({ n, yr }) => n > 1 && yr > 2023))).toEqual([2, 3]);
    expect(await kept(rows.sortBy('n').filter((row) => row.land !== 'NO' && row.n < 9))).toEqual([2, 3]);
    expect(await kept(rows.filter((row) => row.yr === 2025 || row.land === null))).toEqual([2]);
    expect(await rows.filter((row) => row.yr > 2023).explain()).toContain('skipping 1 of 4 files');
    await failure(rows.filter((row) => row.n > 0 || row.yr === 2024).collect());
  });

  it('what millrace wrote comes back with its values and its order of fields, from a single part too', async () => {
    const { path } = sandbox();
    const keys = [
      '0150',
      '77',
      '',
      'NULL',
      null,
      'a=b/ø%20',
      5,
      2.5,
      true,
      2n ** 60n,
      new Date('2024-03-01T10:00:00.5Z'),
    ];
    const rows = keys.map((key, n) => ({ key, n, year: 2024, last: 'x' }));
    await from(rows).write(path('out/'), { format, partitionBy: ['year', 'key'] });
    const back = await read(path('out')).sortBy('n').collect();
    expect(back).toEqual(rows);
    expect(Object.keys(back[0])).toEqual(Object.keys(rows[0]));
    const [part] = readdirSync(path('out/year=2024/key=77'));
    expect(await read(path(`out/year=2024/key=77/${part}`)).collect()).toEqual([rows[1]]);
  });

  it('parts that hold the field, as 0.1.0 wrote them, are one table with those that do not', async () => {
    const { path, file } = sandbox();
    const old = [
      { day: 'x', v: 1 },
      { day: 'y', v: 2 },
    ];
    for (const row of old) await from([row]).write(path(`lake/day=${row.day}/part-00000.${format}`));
    file('lake/_SUCCESS', '');
    expect(await read(path('lake')).collect()).toEqual(old);
    await from([{ day: 'x', v: 3 }]).write(path('lake/'), { format, partitionBy: 'day', mode: 'append' });
    const rows = read(path('lake')).sortBy('v');
    expect(JSON.stringify(await rows.collect())).toBe(JSON.stringify([...old, { day: 'x', v: 3 }]));
    expect(await rows.filter((row) => row.day === 'x').count()).toBe(2);
  });

  it("a file's own field wins over its folder's, in a filter too", async () => {
    const { path } = sandbox();
    await from([{ k: 'own' }]).write(path(`t/k=a/data.${format}`));
    await from([{ k: 'b' }]).write(path(`t/k=b/data.${format}`));
    for (const [filter, k] of [
      [(row) => row.k === 'own', 'own'],
      [(row) => row.k === 'b', 'b'],
    ]) {
      expect(await read(path('t')).filter(filter).collect()).toEqual([{ k }]);
    }
    expect(
      await read(path('t'))
        .filter((row) => row.k !== 'a')
        .count(),
    ).toBe(2);
  });
});

describe("other writers' values", () => {
  it.each([
    [
      ['-1', '20'],
      [-1, 20],
    ],
    [
      ['0150', '77'],
      ['0150', '77'],
    ],
    [
      ['1.5', '2.0'],
      [1.5, 2],
    ],
    [
      ['1.1', '1.10'],
      ['1.1', '1.10'],
    ],
    [
      ['1', '9007199254740993'],
      [1, 9007199254740993n],
    ],
    [
      ['1000', '1e3'],
      ['1000', '1e3'],
    ],
    [
      ['', '1', 'NULL'],
      [null, 1, null],
    ],
    [
      ['100%', '2024-01-02'],
      ['100%', '2024-01-02'],
    ],
  ])('%j', async (texts, values) => {
    const { path } = folderOf(Object.fromEntries(texts.map((text, n) => [`t/k=${text}/a.csv`, `n\n${n}\n`])));
    expect(
      await readCsv(path('t'))
        .sortBy('n')
        .map((row) => row.k)
        .collect(),
    ).toEqual(values);
  });

  it('may be declared, and picked, like columns of the files', async () => {
    const { path } = folderOf({ 't/m=01/day=2024-01-02/a.csv': 'n,x\n1,a\n' });
    const day = new Date('2024-01-02');
    expect(await readCsv(path('t'), { types: { m: 'number', day: 'date' } }).collect()).toEqual([
      { n: 1, x: 'a', m: 1, day },
    ]);
    expect(await readCsv(path('t'), { columns: { m: 'string', n: 'number' } }).collect()).toEqual([{ m: '01', n: 1 }]);
    expect(await readCsv(path('t'), { columns: { m: 'number' } }).collect()).toEqual([{ m: 1 }]);
    expect(await failure(readCsv(path('t'), { types: { day: 'number' } }).count())).toMatchObject({
      code: 'BAD_VALUE',
    });
    expect(await failure(readCsv(path('t'), { types: { no: 'number' } }).count())).toMatchObject({
      code: 'UNKNOWN_FIELD',
    });
    const parquet = (await salesIn('parquet')).path('t/yr=2023');
    expect(await readParquet(parquet, { columns: ['land'] }).collect()).toEqual([{ land: 'NO' }]);
  });
});

it('a file outside the folders has null, and any name is a field like another', async () => {
  const { path } = folderOf({ 't/__proto__=1/a.csv': 'n\n1\n', 't/b.csv': 'n\n2\n' });
  expect(JSON.stringify(await readCsv(path('t')).collect())).toBe('[{"n":1,"__proto__":1},{"n":2,"__proto__":null}]');
});

it('records that are not objects stay as they are', async () => {
  const { path } = folderOf({ 't/k=1/a': '{"a":1}\n[2]\n3\n{"k":"own"}\n', 't/k=2/a': '{"b":1}\n' });
  expect(await readJsonl(path('t')).collect()).toEqual([{ a: 1, k: 1 }, [2], 3, { k: 'own' }, { b: 1, k: 2 }]);
  expect(
    await readText(path('t'))
      .filter((line) => line.k !== 1)
      .count(),
  ).toBe(5);
});

it('JSON that 0.1.0 wrote keeps its types, and gets no field that a record lacked', async () => {
  const { path } = folderOf({
    't/k=5/part-00000.jsonl': '{"k":"5"}\n',
    't/k=__HIVE_DEFAULT_PARTITION__/part-00000.jsonl': '{"n":1}\n',
  });
  const rows = readJsonl(path('t'));
  expect(await rows.filter((row) => row.k !== 5).collect()).toStrictEqual([{ k: '5' }, { n: 1 }]);
});

it('a schema sees the partition fields', async () => {
  const { path } = folderOf({ 't/k=1/a.jsonl': '{"a":1}\n', 't/k=2/a.jsonl': '{"a":2}\n' });
  const schema = { '~standard': { version: 1, vendor: 'test', validate: ({ a, k }) => ({ value: { k: a + k } }) } };
  expect(
    await readJsonl(path('t'), { schema })
      .filter((row) => row.k === 4)
      .collect(),
  ).toEqual([{ k: 4 }]);
});

it("a CSV column's type does not depend on which folders a filter skips, or on who wrote them", async () => {
  const { path } = folderOf({ 't/k=1/a.csv': 'zip\n77\n', 't/k=2/a.csv': 'zip\n0150\n' });
  const first = readCsv(path('t')).filter((row) => row.k === 1);
  for (const optimize of [true, false]) expect(await first.collect({ optimize })).toEqual([{ zip: '77', k: 1 }]);

  const lake = folderOf({ 'k=1/part-00000.csv': 'k,zip\n1,0150\n', _SUCCESS: '' }).path('');
  await from([{ k: 2, zip: '77' }]).write(`${lake}/`, { format: 'csv', partitionBy: 'k', mode: 'append' });
  expect(
    await readCsv(lake)
      .map((row) => row.zip)
      .collect(),
  ).toEqual(['0150', '77']);
});

it('no folder is skipped that another reader of the source needs', async () => {
  const rows = read((await salesIn('csv')).path('t'));
  const early = rows.filter((row) => row.yr === 2023);
  expect(await early.union(rows.filter((row) => row.land === null)).count()).toBe(2);
  expect(await early.union(rows).count()).toBe(5);
  expect(
    await rows
      .limit(1)
      .filter((row) => row.yr === 2024)
      .count(),
  ).toBe(0);
  expect(
    await rows
      .derive({ yr: () => 1 })
      .filter((row) => row.yr === 1)
      .count(),
  ).toBe(4);
  expect(await rows.filter((row) => row.yr === 1).count()).toBe(0);
  let calls = 0;
  await rows.filter((row) => ++calls && row.yr === 2023).count({ onReport() {} });
  expect(calls).toBe(4);
});

it('a filter that uses variables skips folders too', async () => {
  const { path, file } = await salesIn('parquet');
  file('t/yr=2023/land=NO/data.parquet', 'broken');
  const years = [2024];
  expect(
    await read(path('t'))
      .filter((row) => years.includes(row.yr))
      .count(),
  ).toBe(3);
});

it('large files, plain and gzip, are shared between workers, and a bad row gets its line', async () => {
  const text = `n,note\n${numbers(50_000)
    .map((n) => `${n},"a\nb"\n`)
    .join('')}`;
  const { path } = folderOf({ 't/k=1/a.csv': text, 't/k=2/a.csv.gz': gzipSync(text), 't/k=3/a.csv': text });
  const rows = readCsv(path('t'), { splitSize: '64KiB' });
  const totals = await rows
    .groupBy('k')
    .aggregate({ n: sum('n') })
    .sortBy('k')
    .collect({ parallelism: 2 });
  expect(totals).toEqual([1, 2, 3].map((k) => ({ k, n: 25_000 * 49_999 })));
  rmSync(path('t/k=2'), { recursive: true });
  expect(
    await rows
      .sortBy('n')
      .limit(2)
      .map((row) => row.k)
      .collect({ parallelism: 2 }),
  ).toEqual([1, 3]);
  writeFileSync(path('t/k=3/a.csv'), `${text}1,2,3\n`);
  expect((await failure(rows.count({ parallelism: 2 }))).place).toMatchObject({ line: 100_002 });
});

it("a plug-in's format gets the fields too", async () => {
  const { path, file } = folderOf({ 't/k=1/a.size': 'x', 't/k=2/a.size': 'xx', 't/k=2/b.size': 'xxx' });
  const plugin = file(
    'size.mjs',
    `export default { formats: { size: {
      bind: async (files) => ({
        facts: { description: 'sizes', schema: null, bytes: 9, rows: files.length, sample: () => [], once: false },
        scan: () => ({ splits: [files] }),
      }),
      async *read(files) { yield files.map(({ size }) => ({ size })); },
    } } };`,
  );
  expect(await read(path('t')).collect({ plugins: [plugin] })).toEqual([
    { size: 1, k: 1 },
    { size: 2, k: 2 },
    { size: 3, k: 2 },
  ]);
});
