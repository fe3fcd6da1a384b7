// `npm run test:spark` runs these.

import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { fileURLToPath } from 'node:url';
import { gzipSync } from 'node:zlib';
import { differenceOf, randomPlan, withPlan } from '@millrace/testkit/internal';
import * as millrace from 'millrace';
import { beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { install, packMillrace, run } from '../../../scripts/tarballs.mjs';
import { cases } from '../../../test/seeds.fixture.ts';
import { failure, numbers, sandbox } from '../../engine/test/sandbox.fixture.ts';
import { ROWS } from './faults.fixture.ts';

const { from, loadJob, range, readCsv, readParquet, readText } = millrace;
const fileAt = (relative) => fileURLToPath(new URL(relative, import.meta.url));
const FAULTS = fileAt('./faults.fixture.ts');
const CASES = cases(16);
/** Nothing here is timed, and a busy machine can take minutes to start a JVM. */
const timeout = 1_200_000;
const until = (check) => vi.waitUntil(check, { timeout, interval: 100 });

function isRunning(pid) {
  try {
    return !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'utf8'));
  } catch {
    return false;
  }
}

/** The Node process that a function hangs in, and its JVM. */
async function hanging(box) {
  const text = await until(() => existsSync(box.path('pids')) && readFileSync(box.path('pids'), 'utf8'));
  return text.split(' ').map(Number);
}

const withoutSpark = !process.env.MILLRACE_TEST_SPARK;

describe.skipIf(withoutSpark)('on two executor processes', { timeout }, () => {
  const spark = { executor: 'spark', master: 'local-cluster[2,1,1024]', parallelism: 2 };
  const threads = { parallelism: 2 };
  const node = () => join(process.env.SPARK_HOME, 'node');

  beforeAll(() => {
    const settings = {
      'spark.ui.enabled': false,
      'spark.master.rest.enabled': false,
      'spark.network.timeout': '600s',
      'spark.worker.timeout': 600,
      'spark.millrace.node': node(),
    };
    const lines = Object.entries(settings).map(([name, value]) => `${name} ${value}\n`);
    writeFileSync(join(process.env.SPARK_CONF_DIR, 'spark-defaults.conf'), lines.join(''));
  });

  // This one comes first, and installs Node for the rest.
  test('an executor without Node says what to install', async () => {
    const error = await failure(range(3).count({ ...spark, retries: 0 }));
    symlinkSync(process.execPath, node());
    expect(error.message).toMatch(/Node did not start on an executor\. Install Node 20\.19/);
  });

  describe('every row comes once, and is counted once, when', () => {
    async function survive(fault, options) {
      const box = sandbox();
      const reports = [];
      const set = await loadJob(FAULTS, [fault, box.path('')], spark);
      const onReport = (report) => reports.push(report);
      const rows = await set.collect({ ...spark, ...options, tempDir: box.tempDir, onReport });
      expect(rows.sort((a, b) => a.id - b.id)).toEqual(numbers(ROWS).map((id) => ({ id, n: 1 })));
      const [report] = reports;
      expect(report.counters).toEqual({ mapped: ROWS });
      const mapRuns = readFileSync(box.path('map tasks'), 'utf8').trim().split('\n').length / (ROWS / 1000);
      return { notes: box.names(), mapRuns, retries: report.stages.map(({ retries }) => retries) };
    }

    test('Node dies in a map task and in a reduce task', async () => {
      const { notes, retries } = await survive('node dies', { retries: 1 });
      expect(notes).toEqual(expect.arrayContaining(['killed map', 'killed reduce']));
      expect(retries.slice(0, 2)).toEqual([1, 1]);
    });

    test('an executor dies with its map outputs, which Spark makes again by itself', async () => {
      const { notes, mapRuns, retries } = await survive('executor dies', { retries: 1 });
      expect(notes).toContain('killed');
      expect(mapRuns).toBeGreaterThan(1);
      expect(retries[0]).toBe(0);
    });

    test('the map outputs that Spark makes again are not the same', async () => {
      const { notes, retries } = await survive('executor dies after random keys', { retries: 1 });
      expect(notes).toContain('killed');
      expect(retries[0]).toBeGreaterThan(0);
    });
  });

  test.each(['node dies', 'executor dies'])('by default, nothing with effects runs again when %s', async (fault) => {
    const box = sandbox();
    const set = await loadJob(FAULTS, [fault, box.path('')], spark);
    const error = await failure(set.collect({ ...spark, tempDir: box.tempDir }));
    expect(error.message).toMatch(/runs again only if `retries` is set/);
    expect(readFileSync(box.path('map tasks'), 'utf8').trim().split('\n').length).toBeLessThanOrEqual(ROWS / 1000);
  });

  test('executors get the present time zone and the variables that the job names, and no others', async () => {
    onTestFinished(() => void vi.unstubAllEnvs());
    const job = `import { range } from 'millrace';
      const has = (name) => Object.keys(process.env).includes(name);
      export default () => range(1).map(() => [process.env.TENANT ?? null, new Date(0).getHours(), has('VITEST')]);`;
    const set = await loadJob(sandbox().file('job.mjs', job), [], spark);
    for (const [tenant, zone, hour] of [
      ['north', 'Asia/Tokyo', 9],
      [undefined, 'UTC', 0],
    ]) {
      vi.stubEnv('TENANT', tenant);
      vi.stubEnv('TZ', zone);
      expect(await set.collect(spark)).toEqual([[tenant ?? null, hour, false]]);
    }
  });

  test("a function's error comes back with its stack", async () => {
    const error = await failure((await loadJob(FAULTS, ['throws', ''], spark)).collect(spark));
    expect(error).toMatchObject({ code: 'FUNCTION_FAILED', cause: { name: 'RangeError', message: 'seven' } });
    expect(error.cause.stack).toMatch(/brittle .*faults\.fixture\.ts:\d+/);
  });

  test('a signal cancels the Spark job, even in a function that never returns', async () => {
    const box = sandbox();
    const controller = new AbortController();
    const set = await loadJob(FAULTS, ['hangs', box.path('')], spark);
    const failed = failure(set.collect({ ...spark, signal: controller.signal, tempDir: box.tempDir }));
    const [task, executor] = await hanging(box);
    controller.abort();
    expect((await failed).code).toBe('ABORTED');
    await until(() => !isRunning(task));
    expect(isRunning(executor)).toBe(true);
  });

  test('a sort of many splits writes the same file as threads do, and its report adds up', async () => {
    const box = sandbox();
    const line = (i) => `${i},${(i * 7919) % 1009},"line one\n${i},line two"`;
    const sorted = readCsv(box.file('in.csv', `id,key,text\n${numbers(100_000).map(line).join('\n')}\n`)).sortBy('key');
    const tight = { memory: '2MiB', tempDir: box.tempDir };
    const report = await sorted.write(box.path('spark.csv'), { ...spark, ...tight });
    await sorted.write(box.path('threads.csv'), { ...threads, ...tight });
    expect(readFileSync(box.path('spark.csv')).equals(readFileSync(box.path('threads.csv')))).toBe(true);
    const moved = { partitioner: 'range', shuffle: 'spark', recordsWritten: 100_000, recordsRead: 100_000 };
    expect(report.exchanges).toMatchObject([moved]);
  });

  test('executors write a partitioned folder themselves, with the rows that threads give it', async () => {
    const box = sandbox();
    const rows = range(50_000).map((n) => ({ n, key: n % 7 }));
    // Parts that came by way of the coordinator would wait in its temporary folder, and this one cannot be made.
    const tempDir = join(box.file('no-folder', ''), 'temp');
    await rows.write(box.path('spark/'), { format: 'parquet', partitionBy: 'key', ...spark, tempDir });
    const wanted = numbers(50_000).map((n) => ({ n, key: n % 7 }));
    expect(await readParquet(box.path('spark/')).collect()).toEqual(wanted.sort((a, b) => a.key - b.key));
    expect(box.names()).toEqual(['no-folder', 'spark']);
  });

  test('one task reads every range in turn for a sorted partition, and feeds a command', async () => {
    const lineOf = (i) => String((i * 7919) % 30_011).padEnd(40, '.');
    const sorted = range(30_000)
      .map(lineOf)
      .pipe('cat')
      .rebalance(1)
      .sortPartition((line) => line);
    let report = null;
    const lines = await sorted.pipe('cat').collect({ ...spark, memory: '8MiB', onReport: (given) => (report = given) });
    expect(lines).toEqual(numbers(30_000).map(lineOf).sort());
    expect(report.exchanges.at(-1).partitioner).toBe('range');
  });

  test("a job's packages, and the engine's, travel with it", async () => {
    const box = sandbox();
    box.file('node_modules/double/index.js', 'exports.double = (n) => n * 2;');
    const job = `
      import { rmSync } from 'node:fs';
      import { range } from 'millrace';
      export default async ({ packages, coordinator }) => {
        if (process.pid !== coordinator) rmSync(packages, { recursive: true, force: true });
        const { double } = (await import('double')).default;
        return range(5).map((n) => ({ n: double(n) }));
      };`;
    const args = { packages: box.path('node_modules'), coordinator: process.pid };
    await (await loadJob(box.file('job.mjs', job), args, spark)).write(box.path('out.parquet'), spark);
    expect(box.names()).toEqual(['job.mjs', 'out.parquet']);
    expect(await readParquet(box.path('out.parquet')).collect(spark)).toEqual([0, 2, 4, 6, 8].map((n) => ({ n })));
  });

  test('a cache and a broadcast set reach the executors', async () => {
    const cached = from([1, 2, 3]).cache();
    const shares = cached.map((n, { all }) => n / all.reduce((a, b) => a + b), { broadcast: { all: cached } });
    expect(await shares.collect(spark)).toEqual([1 / 6, 2 / 6, 3 / 6]);
    await cached.uncache();
  });

  test('so do the rows of a gzip file, which only the coordinator reads', async () => {
    const path = sandbox().file('in.txt.gz', gzipSync(numbers(200_000).join('\n')));
    const lines = await readText(path).collect({ ...spark, memory: '16MiB' });
    expect(lines.join()).toBe(numbers(200_000).join());
  });

  test('mapAsync keeps its order, and limit ends a job early', async () => {
    const doubled = range(500).mapAsync(async (n) => n * 2, { concurrency: 3 });
    expect(await doubled.collect(spark)).toEqual(numbers(500).map((n) => n * 2));
    expect(await range(1e9).limit(3).collect(spark)).toEqual([0, 1, 2]);
  });

  describe('threads and Spark agree on', () => {
    const lines = (count, line, ...header) => `${[...header, ...numbers(count).map(line)].join('\n')}\n`;
    const edges = lines(40, (i) => `${(i * i) % 11},${(i * 7) % 9}`, 'from,to');
    const points = (count) => lines(count, (i) => [i, (i * 37) % 101, (i * i) % 89, i / 7], 'id,x,y,z');
    const inputs = {
      wordcount: [lines(500, (i) => `w${i % 7} w${i % 131} é`)],
      'connected-components': [edges],
      'k-means': [points(200), points(4), 3],
      pagerank: [edges, 3],
      triangles: [edges],
      weblog: [
        lines(30, (i) => `u${i}|of editors and ${i % 3 ? 'oscillations' : 'others'} alike`),
        lines(30, (i) => `${i * 3}|u${i}|${i}`),
        lines(40, (i) => `a|u${i % 30}|${2005 + (i % 4)}-1-1|0|b|c|d|e|1`),
      ],
      'tpch-q3': [
        lines(60, (i) => `${i}|1|${'FO'[i % 2]}|1|199${i % 7}-01-01|${3 + (i % 3)}-X|c|0|x`),
        lines(200, (i) => `${i % 50}|1|1|1|1|${i}.25|0|0|N|O|a|b|c|d|e|f`),
      ],
    };

    test.each(Object.keys(inputs))('the %s example', async (name) => {
      const { file } = sandbox();
      const args = inputs[name].map((text, i) => (typeof text === 'number' ? String(text) : file(`${i}.csv`, text)));
      const set = await loadJob(fileAt(`../../../examples/${name}.ts`), args);
      const expected = await set.collect(threads);
      expect(expected.length).toBeGreaterThan(1);
      expect(differenceOf(await set.collect(spark), expected, { ordered: false, exact: true })).toBeNull();
    });

    test('runtime filters, and a side that proves small', async () => {
      const many = range(20_000).flatMap((i) => [{ k: i % 1000, s: `s${i % 500}` }]);
      const few = range(3).flatMap((i) => [{ k: i * 7, s: `s${i * 7}` }]);
      const counts = many.groupBy('s').count();
      const set = many.join(few, { on: 'k', type: 'semi' }).join(counts, { on: 's' });
      let stages: millrace.Report['stages'] = [];
      const rows = await set.collect({ ...spark, onReport: (report) => ({ stages } = report) });
      const expected = [0, 7, 14].flatMap((k) => Array(20).fill({ k, s: `s${k}`, count: 40 }));
      expect(rows.sort((a, b) => a.k - b.k)).toEqual(expected);
      expect(stages.flatMap(({ decisions }) => decisions.map(({ kind }) => kind))).toContain('broadcast');
      const filters = stages.flatMap(({ operators }) => operators).filter(({ name }) => /^runtimeFilter/.test(name));
      expect(filters.filter(({ rowsIn, rowsOut }) => rowsOut < rowsIn / 10)).not.toEqual([]);
    });

    test.each(numbers(CASES))('random plan %i', async (seed) => {
      const plan = randomPlan(seed, { rows: seed % 2 ? 40 : 600 });
      const on = (options) => withPlan(plan, millrace, (set) => set.collect(options));
      expect(differenceOf(await on(spark), await on(threads), plan), plan.code).toBeNull();
    });
  });
});

describe.skipIf(withoutSpark)('the command on local[2]', { timeout }, () => {
  test('runs a job from an installed tarball, with the libraries that were installed for it', () => {
    const box = sandbox();
    const project = box.path('');
    install(project, packMillrace(project));
    box.file('wordcount.ts', readFileSync(fileAt('../../../examples/wordcount.ts')));
    box.file('book.txt', 'to be or not to be\n');
    const command = (...args) => run(project, box.path('node_modules/.bin/millrace'), ...args);
    command('run', 'wordcount.ts', 'book.txt', '-o', 'counts.parquet', '--executor', 'spark', '--master', 'local[2]');
    expect(command('sort', 'counts.parquet', '--by', 'word', '--to', 'csv')).toBe('word,n\nbe,2\nnot,1\nor,1\nto,2\n');
  });

  test('is stopped by Ctrl-C, and leaves no process, output or temporary file', async () => {
    const box = sandbox();
    const args = ['run', FAULTS, 'hangs', box.path(''), '-o', box.path('out.csv'), '--executor', 'spark'];
    mkdirSync(box.path('conf'));
    const child = spawn(
      process.execPath,
      [fileAt('../../../apps/cli/bin/millrace.js'), ...args, '--master', 'local[2]'],
      {
        env: { ...process.env, TMPDIR: box.tempDir, SPARK_CONF_DIR: box.path('conf') },
        stdio: 'ignore',
      },
    );
    onTestFinished(() => void child.kill('SIGKILL'));
    const exited = once(child, 'exit');
    const pids = await hanging(box);
    child.kill('SIGINT');
    expect(await exited).toEqual([130, null]);
    await until(() => !pids.some(isRunning));
    expect(box.names()).toEqual(['conf', 'pids']);
    expect(readdirSync(box.tempDir)).toEqual([]);
  });
});
