import { from, loadJob, read, readJsonl, writeAll } from 'millrace';
import { afterAll, beforeEach, expect, test, vi } from 'vitest';
import { sandbox } from '../../engine/test/sandbox.fixture.ts';
import { s3FileSystem } from '../src/index.ts';
import { refuse, startMinio } from './minio.fixture.ts';

const minio = await startMinio();
let bucket: Awaited<ReturnType<typeof minio.bucket>>;
afterAll(minio.stop);
beforeEach(async () => {
  delete minio.hooks.onRequest;
  bucket = await minio.bucket();
});

const inline = { executor: 'inline', parallelism: 1 };
const days = (...pairs) => from(pairs.map(([day, v]) => ({ day, v })));
const put = (rows, mode) => rows.write(bucket.url('lake/'), { partitionBy: 'day', mode, ...inline });
const valuesIn = async (key) => (await read(bucket.url(key)).collect(inline)).map(({ v }) => v).sort();
const failure = (job) => job.then(() => undefined).catch((error) => error);

/** A request that changes what a listing shows. */
const shows = ({ method, url }) => (url.includes('uploadId=') ? method === 'POST' : ['PUT', 'DELETE'].includes(method));

test('each mode keeps what it should', async () => {
  await put(days(['mon', 1], ['tue', 2]));
  expect((await failure(put(days(['wed', 9])))).message).toContain("`mode: 'append'`");
  expect((await failure(days(['wed', 9]).write(bucket.url('lake/')))).message).toContain("`mode: 'replace'`");
  await Promise.all([put(days(['tue', 3]), 'append'), put(days(['wed', 4]), 'append')]);
  expect([await valuesIn('lake/'), (await bucket.keys())[0]]).toEqual([[1, 2, 3, 4], 'lake/_SUCCESS']);
  await put(days(['tue', 5]), 'replace-partitions');
  expect(await valuesIn('lake/')).toEqual([1, 4, 5]);
  await put(days(['thu', 6]), 'replace');
  expect(await bucket.keys()).toEqual(['lake/_SUCCESS', expect.stringMatching(/^lake\/day=thu\/part-/)]);
  expect(await bucket.uploads()).toEqual([]);
});

test.each([
  ['one request fails', (count, step) => count === step],
  ['the server is lost', (count, step) => count >= step],
])('a job that replaces its input leaves the old rows or the new, wherever %s', async (_, fails) => {
  const outcomes = new Set();
  for (let step = 1; ; step++) {
    await put(days(['mon', 1], ['tue', 2]), 'replace');
    expect(await bucket.keys()).toHaveLength(3);
    let count = 0;
    minio.hooks.onRequest = (request, response) =>
      shows(request) && fails(++count, step) ? refuse(response, 400, 'InvalidRequest') : undefined;
    const raised = read(bucket.url('lake/')).map(({ v }) => ({ day: v === 1 ? 'mon' : 'tue', v: v + 2 }));
    const error = await failure(put(raised, 'replace'));
    delete minio.hooks.onRequest;
    const isNew = !error || error.message.includes('has the new result');
    expect(await valuesIn('lake/')).toEqual(isNew ? [3, 4] : [1, 2]);
    expect([await valuesIn('lake/day=mon'), await valuesIn('lake/day=t*/*')]).toEqual(isNew ? [[3], [4]] : [[1], [2]]);
    const keys = await bucket.keys();
    if (keys.includes('lake/_SUCCESS')) expect(keys.filter((key) => key.includes('/part-'))).toHaveLength(2);
    outcomes.add(error ? isNew : 'done');
    if (!error) break;
  }
  expect([...outcomes]).toEqual([false, true, 'done']);
});

test('a reader sees the old rows or the new at every step of a commit', async () => {
  await put(days(['mon', 1], ['tue', 2]));
  const seen = [];
  let reading = Promise.resolve();
  minio.hooks.onRequest = async (request) => {
    if (!shows(request)) return;
    // A read that is overtaken by a delete says so, and gives no rows.
    reading = reading.then(() => valuesIn('lake/')).then(String, (error) => error.code);
    seen.push(await reading);
  };
  await put(days(['mon', 3], ['wed', 4]), 'replace');
  expect([...new Set(seen)].filter((rows) => rows !== 'INPUT_CHANGED')).toEqual(['1,2', '3,4']);
});

test('credentials that cannot delete can write a new folder, and append to it', async () => {
  minio.hooks.onRequest = (request, response) =>
    shows(request) && request.method === 'DELETE' ? refuse(response, 403, 'AccessDenied') : undefined;
  await put(days(['mon', 1]));
  await put(days(['mon', 2]), 'append');
  expect((await failure(put(days(['mon', 3]), 'replace'))).message).toContain('AccessDenied');
  expect([await valuesIn('lake/'), await bucket.keys()]).toEqual([[1, 2], expect.arrayContaining(['lake/_SUCCESS'])]);
});

test('writeAll puts back objects and folders when its last commit fails', async () => {
  await put(days(['mon', 1]));
  await bucket.put('a b+.csv', 'old');
  await bucket.put('empty.csv', '');
  const before = await bucket.keys();
  minio.hooks.onRequest = (request, response) =>
    shows(request) && request.url.includes('/z.csv') ? refuse(response, 403, 'AccessDenied') : undefined;
  const rows = days(['tue', 2]);
  const outputs = Object.fromEntries(
    ['a b+.csv', 'empty.csv', 'new.csv', 'z.csv'].map((key) => [bucket.url(key), rows]),
  );
  outputs[bucket.url('lake/')] = [rows, { partitionBy: 'day', mode: 'replace' }];
  expect((await failure(writeAll(outputs, inline))).message).toMatch(/^Cannot write \S+z\.csv.*allowed to do\.$/);
  expect([await bucket.keys(), await bucket.uploads(), await valuesIn('lake/')]).toEqual([before, [], [1]]);
  expect([String(await bucket.get('a b+.csv')), String(await bucket.get('empty.csv'))]).toEqual(['old', '']);

  delete minio.hooks.onRequest;
  await writeAll(outputs, inline);
  expect([await valuesIn('a b+.csv'), await valuesIn('lake/'), await bucket.uploads()]).toEqual([[2], [2], []]);
});

test('the uploads of a worker that died are aborted, and those of another job are not', async () => {
  const { file, path } = sandbox();
  const job = `
    import { existsSync, writeFileSync } from 'node:fs';
    import { range } from 'millrace';
    export default ([begun, died]) => range(1).rebalance(1).mapPartition(async function* () {
      for (let n = 0; n < 20_000; n++) yield n;
      if (existsSync(died)) return;
      while (!existsSync(begun)) await new Promise((resolve) => setTimeout(resolve, 10));
      writeFileSync(died, '');
      process.exit(3);
    });`;
  const other = await s3FileSystem().create(bucket.url('out/part-other.jsonl'));
  const dying = await loadJob(file('job.mjs', job), [path('begun'), path('died')]);
  const writing = dying.write(bucket.url('out/'), { retries: 1 });
  // The worker dies only once the server has its upload.
  await vi.waitFor(async () => expect(await bucket.uploads()).toHaveLength(2), { timeout: 20_000 });
  file('begun', '');
  expect((await writing).stages.at(-1).retries).toBe(1);
  expect((await bucket.uploads()).map(({ Key }) => Key)).toEqual(['out/part-other.jsonl']);
  await other.abort();
  expect(await read(bucket.url('out/')).count(inline)).toBe(20_000);
});

test.each([
  ['runs again', (set) => set],
  ['has effects', (set) => set.mapAsync(async (row) => row)],
])('all parts get a column that shows late, where the last stage %s', async (_, then) => {
  const rows = Array.from({ length: 4000 }, (_, n) => ({
    day: n < 3999 ? 'mon' : 'tue',
    ...(n === 3999 && { v: 'x' }),
  }));
  const source = readJsonl(
    sandbox().file('in.jsonl', rows.map((row, n) => `${JSON.stringify({ n, ...row })}\n`).join('')),
  );
  await then(source).write(bucket.url('lake/'), { format: 'parquet', parallelism: 3, memory: '6MiB' });
  const parts = (await bucket.keys()).filter((key) => key.includes('part-'));
  expect(parts.length).toBeGreaterThan(1);
  expect(await read(bucket.url(parts[0])).limit(1).collect(inline)).toEqual([{ n: 0, day: 'mon', v: null }]);
  expect([await read(bucket.url('lake/')).count(inline), await bucket.uploads()]).toEqual([4000, []]);
});

test('a Delta Lake table in a bucket gives only its current files', async () => {
  const name = (v) => `day=mon/part-00000-f1cb1cf9-7a73-439c-b0ea-dcba5c2280a${v}-c000.snappy.parquet`;
  for (const v of [1, 2]) await from([{ v }]).write(bucket.url(name(v)), inline);
  expect(await valuesIn('day=mon/')).toEqual([1, 2]);
  await bucket.put(`_delta_log/${'0'.repeat(20)}.json`, JSON.stringify({ add: { path: name(2) } }));
  expect([await valuesIn('day=mon/'), await valuesIn('*/*.parquet')]).toEqual([[2], [2]]);
});
