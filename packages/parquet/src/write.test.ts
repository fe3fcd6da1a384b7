import { expect, test } from 'vitest';
import { EVERY_TYPE, readFiles, times, writeFile } from '../../codec/src/tables/tables.fixture.ts';
import { query, readByDuckDb } from './duckdb.fixture.ts';
import { parquet } from './index.ts';

const SMALL = { share: 2 ** 19 };
const write = (tasks, writing) => writeFile(parquet, tasks, writing);
const readBack = async (tasks, writing) => readByDuckDb(await write(tasks, writing));

test('DuckDB reads back every type, and so does the reader here', async () => {
  const path = await write([EVERY_TYPE]);
  expect(await readByDuckDb(path)).toEqual({
    rows: EVERY_TYPE,
    types: [
      'DOUBLE',
      'VARCHAR',
      'BOOLEAN',
      'BIGINT',
      'TIMESTAMP WITH TIME ZONE',
      'BLOB',
      'DOUBLE[]',
      'STRUCT("a" VARCHAR, "inner" STRUCT("b" BOOLEAN)[])',
      'MAP(VARCHAR, DOUBLE[])',
    ],
  });
  expect((await readFiles(parquet, path)).rows).toEqual(EVERY_TYPE);
});

test('tasks go end to end, in row groups that fit the budget', async () => {
  const rows = times(40_000, (i) => ({ i, text: i % 7 ? `t${i % 50}` : null }));
  const path = await write([[], rows.slice(0, 25_000), [], rows.slice(25_000)], SMALL);
  expect((await readByDuckDb(path)).rows).toEqual(rows);
  expect((await readFiles(parquet, path, { bytes: 1, members: [] })).splits).toBeGreaterThan(3);
  expect((await readFiles(parquet, path, { conditions: [{ field: 'i', op: '>', value: 40_000 }] })).splits).toBe(0);
});

test('text is kept whether it repeats or not, is long or not, and is ASCII or not', async () => {
  const rows = times(3000, (i) => ({
    same: 'x',
    few: i % 9 ? ['', 'z', '\uff5e', '😀', 'a\0b'][i % 5] : null,
    ascii: i % 4 ? `user-${i}` : null,
    long: i === 7 ? 'y'.repeat(3_000_000) : `é${i}`.repeat(i % 90),
  }));
  const path = await write([rows, [{ same: null }]]);
  const expected = JSON.stringify([...rows, { same: null, few: null, ascii: null, long: null }]);
  for (const { rows } of [await readByDuckDb(path), await readFiles(parquet, path)])
    expect(JSON.stringify(rows) === expected).toBe(true);
  expect((await query(`SELECT few FROM read_parquet('${path}') WHERE few > '\uff5e'`)).rows).toEqual(
    rows.filter(({ few }) => few === '😀').map(({ few }) => ({ few })),
  );
});

test('-0 and NaN survive dictionaries and statistics', async () => {
  const rows = times(300, (i) => ({ zero: i % 2 ? 0 : -0, odd: i === 5 ? Number.NaN : 1, list: [i % 2 ? 0 : -0] }));
  const path = await write([rows]);
  expect((await readByDuckDb(path)).rows).toEqual(rows);
  expect((await query(`FROM read_parquet('${path}') WHERE odd > 1`)).rows).toHaveLength(1);
});

test('a field that shows late, or has only nulls at first, is kept', async () => {
  const early = times(20_000, (a) => ({ a, gap: null }));
  const late = { a: 1, gap: 2, b: [{ c: 'x' }] };
  const expected = [...early.map((row) => ({ ...row, b: null })), late];
  for (const tasks of [[[...early, late]], [early, [late]]]) {
    const path = await write(tasks, SMALL);
    expect((await readByDuckDb(path)).rows).toEqual(expected);
    expect((await readFiles(parquet, path)).rows).toEqual(expected);
  }
});

test('the footer of many row groups and many columns has their rows and sizes', async () => {
  const rows = times(40, (i) => Object.fromEntries(times(i < 20 ? 14 : 17, (column) => [`c${column}`, i * column])));
  const path = await write(rows.map((row) => [row]));
  expect((await readByDuckDb(path)).rows).toEqual(rows.map((row) => ({ c14: null, c15: null, c16: null, ...row })));
  const groups = await query(`
    SELECT count(*) = 17 AND any_value(row_group_num_rows) = 1
      AND sum(total_uncompressed_size) = any_value(row_group_bytes)
      AND sum(total_compressed_size) = any_value(row_group_compressed_bytes) AS agrees
    FROM parquet_metadata('${path}') GROUP BY row_group_id`);
  expect(groups.rows).toEqual(times(40, () => ({ agrees: true })));
});

test('a footer that is held in several runs is whole, with or without a column that shows late', async () => {
  const rows = times(600, (i) => ({ i, text: `row ${i}`.padEnd(60, '.'), inner: { a: i, b: [i] } }));
  for (const last of [{}, { late: 1 }]) {
    const path = await write([...rows.map((row) => [row]), [{ ...rows[0], ...last }]]);
    const earlier = rows.map((row) => ('late' in last ? { ...row, late: null } : row));
    expect((await readByDuckDb(path)).rows).toEqual([...earlier, { ...rows[0], ...last }]);
  }
});

test('a type that shows late is an error that names the field, and the option that mends it', async () => {
  const [early, late] = [times(20_000, () => ({ a: 1 })), { a: 'x', b: 2 }];
  for (const tasks of [[[...early, late]], [early, [late]], [[early[0], late]]]) {
    await expect(write(tasks, SMALL)).rejects.toMatchObject({
      code: 'BAD_VALUE',
      place: { column: 'a' },
      message: expect.stringContaining('types'),
    });
  }
  const { rows } = await readBack([[early[0]], [late]], { options: { types: { a: 'string' } } });
  expect(rows).toEqual([{ a: '1', b: null }, late]);
});

test('a task runs again with the types of the tasks before it', async () => {
  const { rows } = await readBack([[{ n: 1n, s: { a: 1, b: 2 } }], [{ n: 2, s: { b: 3 } }]]);
  expect(rows).toEqual([
    { n: 1n, s: { a: 1, b: 2 } },
    { n: 2n, s: { a: null, b: 3 } },
  ]);
  await expect(write([[{ s: { a: 1 } }], [{ s: { b: 3 } }]])).rejects.toThrow("'s.b'");
});

test.each([2n ** 63n, '\ud800', new Date(Number.NaN), new Map([[null, 1]])])(
  'refuses %o, which the file cannot hold',
  async (value) => {
    await expect(write([[{ value }]])).rejects.toMatchObject({ code: 'BAD_VALUE', place: { column: 'value' } });
  },
);

test('what has no one type inside it is JSON, with every digit', async () => {
  const { rows } = await readBack([[{ pair: ['a', 2n ** 64n], empty: {} }]]);
  expect(rows).toEqual([{ pair: ['"a"', '18446744073709551616'], empty: '{}' }]);
});

test('any name is a column, and records that are not objects get names', async () => {
  const odd = JSON.parse('{"__proto__":1,"a.b":{"constructor":2,"__proto__":3}}');
  expect(JSON.stringify((await readFiles(parquet, await write([[odd]]))).rows)).toBe(JSON.stringify([odd]));
  expect((await readBack([['a', null]])).rows).toEqual([{ value: 'a' }, { value: null }]);
  expect((await readBack([[['a', 1]]])).rows).toEqual([{ column0: 'a', column1: 1 }]);
});

test('an empty result has its columns', async () => {
  expect(await readBack([], { fields: ['a', 'b'], options: { types: { b: 'bigint' } } })).toEqual({
    rows: [],
    types: ['VARCHAR', 'BIGINT'],
  });
  expect((await readBack([[]])).rows).toEqual([]);
});

test('writes the columns that were chosen, and refuses a name or a type that does not exist', async () => {
  expect(JSON.stringify((await readBack([[{ a: 1, b: 2, c: 3 }]], { options: { columns: ['c', 'a'] } })).rows)).toBe(
    '[{"c":3,"a":1}]',
  );
  await expect(write([], { fields: ['a'], options: { columns: ['b'] } })).rejects.toMatchObject({
    code: 'UNKNOWN_FIELD',
  });
  await expect(write([], { options: { types: { a: 'int' } } })).rejects.toMatchObject({ code: 'BAD_OPTION' });
});
