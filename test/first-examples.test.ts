// Runs the example that opens each page of the manual. The API reference and the cookbook have tests of their own.
import { readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { text } from 'node:stream/consumers';
import { pipeline } from 'node:stream/promises';
import { gunzipSync } from 'node:zlib';
import * as millrace from 'millrace';
import { beforeEach, expect, it, vi } from 'vitest';
import { scratchFolder } from './files.fixture.ts';

const { from, read } = millrace;
const AsyncFunction = (async () => {}).constructor;
const contents = (path) => readFileSync(path, 'utf8');

/** `given` has the names that the example uses and does not declare. */
function runExample(page, given = {}) {
  const [, code] = /^```js\n(.*?)^```/ms.exec(contents(new URL(`../docs/${page}.md`, import.meta.url)));
  const scope = { ...millrace, ...given };
  return new AsyncFunction(...Object.keys(scope), code)(...Object.values(scope));
}

beforeEach(() => {
  const home = process.cwd();
  process.chdir(scratchFolder());
  return () => {
    process.chdir(home);
    vi.restoreAllMocks();
  };
});

it('functions: sums with a constant and a helper', async () => {
  writeFileSync('sales.csv', 'sku,country,qty,price\ntea,NO,2,4\ntea,PE,1,4\ntea,NO,1,8\n');
  await runExample('functions');
  expect(contents('gross.csv')).toBe('sku,gross\ntea,20\n');
});

it('formats: types the cells, and puts a bad row aside', async () => {
  writeFileSync('export.csv', 'zip,price,paid\n0150,19.9,n/a\n0151,free,2024-03-01\n');
  await runExample('formats');
  expect(gunzipSync(readFileSync('clean.jsonl.gz')).toString()).toBe('{"zip":"0150","price":19.90,"paid":null}\n');
  expect(contents('rejected.csv')).toContain('0151,free');
});

it('Parquet and Arrow: converts between the formats', async () => {
  await from([2023, 2024].map((year) => ({ year, city: 'Oslo', fare: year - 2000 }))).write('trips/a.parquet');
  writeFileSync('orders.csv', 'zip\n150\n');
  await runExample('parquet-and-arrow');
  expect(await read('fares.arrow').collect()).toEqual([{ city: 'Oslo', fare: 24 }]);
  expect(await read('orders.parquet').collect()).toEqual([{ zip: '150' }]);
});

it('writing: makes a file, a folder of parts and a partitioned folder', async () => {
  const rows = [{ id: 1, year: 2024, country: 'NO' }];
  await runExample('writing', { orders: from(rows) });
  expect(readdirSync('parts').sort()).toEqual(['_SUCCESS', 'part-00000.csv.gz']);
  expect(await read('orders.parquet').union(read('lake/year=2024/country=NO')).collect()).toEqual([...rows, ...rows]);
});

it('partitioned folders: reads back one year', async () => {
  const log = vi.spyOn(console, 'log').mockImplementation(() => {});
  await runExample('partitioned-folders', {
    sales: from([2023, 2024, 2024].map((yr) => ({ yr, country: 'NO', cents: 1 }))),
  });
  expect(log.mock.lastCall[0]).toMatch(/^NO +2$/m);
});

it('joins: keeps the orders of one country', async () => {
  await from(['NO', 'PE'].map((country, customer) => ({ customer, country }))).write('customers.parquet');
  await from([0, 1].map((customer) => ({ id: customer + 7, customer }))).write('orders/a.parquet');
  await runExample('joins');
  expect(await read('norway.parquet').collect()).toEqual([{ id: 7, customer: 0, country: 'NO' }]);
});

it('reliability: writes within a budget and a time limit', async () => {
  await runExample('reliability', { job: from([{ id: 1 }]) });
  expect(await read('out.parquet').collect()).toEqual([{ id: 1 }]);
});

it('in an application: answers an upload', async () => {
  const response = new PassThrough();
  const answer = text(response);
  await runExample('in-an-application', {
    request: Readable.from(['product,qty\nmug,2\nmug,3\n']),
    response,
    pipeline,
  });
  expect(await answer).toBe('product,units\nmug,5\n');
});

it('from Flink and Spark: counts words', async () => {
  writeFileSync('book.txt', 'ho ho\nho\n');
  await runExample('from-flink-and-spark', { path: 'book.txt' });
  expect(contents('counts.csv')).toBe('key,count\nho,3\n');
});
