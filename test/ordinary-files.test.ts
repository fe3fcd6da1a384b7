import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { describeSource } from '@millrace/engine/internal';
import { count, dateTrunc, desc, mean, median, rank, read, sum } from 'millrace';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';
import { run } from './runs.fixture.ts';
import { THREAD_COUNTS } from './threads.fixture.ts';

const csv = (...lines) => read(scratchFile('table.csv', lines));
const notesOf = async (set) => (await run(set)).report.notes;
const sevens = (middle) => ['id,n', ...Array.from({ length: 200_000 }, (_, i) => `${i},${i === 60_000 ? middle : 7}`)];

describe('a name that differs in case, spaces and underscores', () => {
  const orders = () => csv('Order Id,Unit Price,Sold At', '2,5,2024-01-31', '1,7,2024-02-01', '2,3,2024-02-02');

  test('finds its column, and names what an aggregate or select makes', async () => {
    const totals = orders()
      .groupBy('order_id')
      .aggregate({ total: sum('unit_price') });
    expect(
      await totals
        .sortBy('order_id')
        .map((row) => [row.order_id, row.total])
        .collect(),
    ).toEqual([
      [1, 7],
      [2, 8],
    ]);
    expect(await orders().select('unitprice').limit(1).collect()).toEqual([{ unitprice: 5 }]);
  });

  test('leaves the names of records that pass through', async () => {
    const set = orders().drop('sold_at').distinct('order_id').sortBy(desc('unit_price'));
    expect(await set.join(csv('ORDER_ID,ok', '1,y'), { on: 'order id', type: 'semi' }).collect()).toEqual([
      { 'Order Id': 1, 'Unit Price': 7 },
    ]);
  });

  test('reaches the verbs that are built on functions, and partitionBy', async () => {
    const ranked = orders().groupBy([]).sortGroup('unit_price').window({ place: rank() });
    expect(await ranked.map((row) => row.place).collect()).toEqual([1, 2, 3]);
    const months = orders()
      .groupBy({ month: dateTrunc('sold_at', 'month') })
      .count();
    expect(
      await months
        .sortBy('month')
        .map((row) => row.count)
        .collect(),
    ).toEqual([1, 2]);
    const folder = join(scratchFolder(), 'out/');
    await orders().write(folder, { partitionBy: 'order_id' });
    expect(readdirSync(folder).sort().map(decodeURIComponent)).toEqual(['Order Id=1', 'Order Id=2', '_SUCCESS']);
  });

  test('gives way to an exact one, and is refused where two fit', async () => {
    const twins = () => csv('a b,A_B', '1,2');
    expect(await twins().select('A_B').collect()).toEqual([{ A_B: 2 }]);
    await expect(twins().select('ab').collect()).rejects.toThrow('The fields are: a b, A_B.');
  });

  test('is not found by a function or in JSON, and an error or a note says so', async () => {
    const filtered = orders().filter((row) => row.order_id > 1);
    await expect(filtered.count()).rejects.toThrow(/'order_id'.*Did you mean 'Order Id'/);
    const large = read(scratchFile('large.jsonl', Array(30_000).fill('{"Order Id":1}')));
    expect(await notesOf(large.select('order_id').limit(1))).toEqual([
      expect.stringContaining("Did you mean 'Order Id'"),
    ]);
    await expect(large.groupBy('order_id').count().collect()).rejects.toThrow("Did you mean 'Order Id'");
  });
});

describe('keys that look alike', () => {
  test.each([
    ['Oslo', 'OSLO', /column 'city': 'Oslo' and 'OSLO' differ only in case/],
    ['M\u00e1laga', 'Ma\u0301laga', /accents/],
  ])('%s and %s stay apart, with a note', async (one, other, note) => {
    const { records, report } = await run(csv('city,n', `${one},1`, `${other},2`).groupBy('city').count());
    expect([records.length, report.notes]).toEqual([2, [expect.stringMatching(note)]]);
  });

  test('are noticed across a join, and only in a key', async () => {
    const left = csv('city,n', 'Oslo,a', 'Lima,A');
    expect(await notesOf(left.join(csv('city,m', 'oslo,1'), { on: 'city' }))).toHaveLength(1);
    expect(await notesOf(left.distinct('city'))).toEqual([]);
  });
});

test('a note goes to standard error once, unless the program takes the report', async () => {
  const printed = vi.spyOn(console, 'error').mockImplementation(() => {});
  onTestFinished(() => printed.mockRestore());
  const set = csv('a,b', '1,2', ',');
  await set.count({ onReport() {} });
  expect(printed).not.toHaveBeenCalled();
  await set.count();
  await set.count();
  expect(printed.mock.calls).toEqual([[expect.stringContaining('keepEmptyRows')]]);
});

describe('numbers that are read as text', () => {
  test.each([
    [['10', '9', 'A-17'], /mostly numbers.*'A-17'/],
    [['3/4/2024', '12/1/2023'], /`dateFormat`/],
  ])('%j sort as text, with a note', async (cells, note) => {
    const { records, report } = await run(csv('k,v', ...cells.map((cell) => `1,${cell}`)).sortBy('v'));
    expect([records.map(({ v }) => v), report.notes]).toEqual([cells.toSorted(), [expect.stringMatching(note)]]);
  });

  test('get no note if they are codes of one width, ISO dates, or declared', async () => {
    const path = scratchFile('codes.csv', ['zip,day,n', '0150,2024-01-31,10', '5003,2023-12-01,9']);
    expect(await notesOf(read(path, { types: { n: 'string' } }).sortBy(['zip', 'day', 'n']))).toEqual([]);
  });

  test.each([
    ['n/a', sum, "`nulls: ['n/a']`"],
    ['#DIV/0!', mean, "`nulls: ['#DIV/0!']`"],
    ['1,249.50', median, "`thousands: ','`"],
    ['$19.99', sum, 'derive a number'],
  ])('%s in arithmetic is an error with its place and cure, and is never skipped', async (cell, aggregator, cure) => {
    const path = scratchFile('prices.csv', ['k,price', 'a,1', 'a,2', `b,"${cell}"`]);
    const totals = read(path, { onBadRow: 'skip' })
      .groupBy('k')
      .aggregate({ total: aggregator('price') });
    const { message } = await totals.collect().catch((error) => error);
    expect(message).toContain(`${path}, line 4, column 'price': '${cell}'`);
    expect(message).toContain(cure);
  });

  test.each(THREAD_COUNTS)('the line of one at the end of a large file is right on %i threads', async (parallelism) => {
    const total = read(scratchFile('large.csv', [...sevens(7), '0,n/a'])).aggregate({ total: sum('n') });
    await expect(total.collect({ parallelism })).rejects.toThrow("line 200002, column 'n': 'n/a'");
  });

  test('a column that is empty in the sample can be summed', async () => {
    const lines = sevens(5).map((line) => line.replace(/,7$/, ','));
    expect(
      await read(scratchFile('sparse.csv', lines))
        .aggregate({ n: sum('n') })
        .collect(),
    ).toEqual([{ n: 5 }]);
  });
});

test('a .tsv file with commas is read, with a note, but one column with commas in it stays one', async () => {
  const { records, report } = await run(read(scratchFile('a.tsv', ['k,n', 'a,1'])));
  expect([records, report.notes]).toEqual([[{ k: 'a', n: 1 }], [expect.stringContaining("','")]]);
  expect(await read(scratchFile('b.tsv', ['name', 'Lee, Ann'])).collect()).toEqual([{ name: 'Lee, Ann' }]);
});

describe.each(['parquet', 'arrow'])('whole numbers in %s', (format) => {
  async function written(set, options = {}) {
    const path = join(scratchFolder(), `out.${format}`);
    await set.write(path, options);
    const { shape, types } = (await describeSource(read(path))).schema;
    return { path, set: read(path), integers: shape.fields.filter((_, i) => types[i].kind === 'integer') };
  }

  test('are integers, and stay so when they are read and written again', async () => {
    const first = await written(csv('id,price,n', '-9007199254740991,2.00,', '4294967296,3.00,-1'));
    const second = await written(first.set);
    expect([first.integers, second.integers]).toEqual([
      ['id', 'n'],
      ['id', 'n'],
    ]);
    expect(await second.set.collect()).toEqual([
      { id: -9007199254740991, price: 2, n: null },
      { id: 4294967296, price: 3, n: -1 },
    ]);
    expect((await written(first.set, { types: { id: 'number' } })).integers).toEqual(['n']);
    const asText = read(first.path, { types: { id: 'string' } }).map(({ id }) => id);
    expect(await asText.collect()).toEqual(['-9007199254740991', '4294967296']);
  });

  test('include counts and sums, but not means', async () => {
    const totals = csv('k,v', '1,2')
      .groupBy('k')
      .aggregate({ n: count(), total: sum('v'), mean: mean('v') });
    expect((await written(totals)).integers).toEqual(['k', 'n', 'total']);
  });

  test('give way to a fraction that the sample missed, and nothing runs twice', async () => {
    const late = read(scratchFile('late.csv', sevens(7.4)));
    const { set, integers } = await written(late);
    expect([integers, await set.filter((row) => row.n !== 7).collect()]).toEqual([['id'], [{ id: 60_000, n: 7.4 }]]);
    let calls = 0;
    expect((await written(late.filter(() => ++calls))).integers).toEqual(['id']);
    expect(calls).toBe(await late.count());
  });
});
