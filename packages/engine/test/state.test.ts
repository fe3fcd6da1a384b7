import { spawnSync } from 'node:child_process';
import {
  appendFileSync,
  existsSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  truncateSync,
  utimesSync,
  writeFileSync,
} from 'node:fs';
import { join } from 'node:path';
import { count, counter, from, range, read, readCsv, sum } from 'millrace';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { failure, numbers, sandbox } from './sandbox.fixture.ts';

function withState() {
  const box = sandbox();
  const state = box.path('state');
  const work = join(state, 'work-v1');
  /** The rows, and how many tasks each stage ran, and why. */
  async function run(job, options = {}) {
    const reports = [];
    const rows = await job.collect({ state, tempDir: box.tempDir, onReport: (it) => reports.push(it), ...options });
    const [report] = reports;
    const ran = report.reuse.map(({ tasks, reused }) => (tasks === null ? null : tasks - reused));
    return { rows, ran, reasons: report.reuse[0].reasons, report };
  }
  const day = (name, ...cells) =>
    box.file(`in/${name}.csv`, `city,n\n${cells.map((n) => `c${n % 3},${n}\n`).join('')}`);
  const entries = () =>
    readdirSync(work)
      .filter((name) => name.endsWith('.task'))
      .map((name) => join(work, name));
  return { ...box, state, work, run, day, entries };
}

const totals = (set) =>
  set
    .groupBy('city')
    .aggregate({ n: sum('n') })
    .sortBy('city');

describe('files', () => {
  it.each(['csv', 'csv.gz', 'jsonl', 'parquet', 'arrow'])(
    'reads only the %s files that have changed',
    async (format) => {
      const { path, run } = withState();
      const save = (name, ...ns) => from(ns.map((n) => ({ city: `c${n % 2}`, n }))).write(path(`in/${name}.${format}`));
      const job = read(path('in'))
        .filter((row) => row.n > 1)
        .map((row) => row.n);
      for (const name of [2, 4, 6]) await save(name, 1, name * 10, name * 10 + 1);
      expect(await run(job)).toMatchObject({ ran: [3], reasons: ['it has not run before'] });
      expect(await run(job, { parallelism: 7, memory: '200MiB' })).toMatchObject({
        rows: [20, 21, 40, 41, 60, 61],
        ran: [0],
      });
      await save(1, 5);
      await save(4, 8, 9);
      rmSync(path(`in/2.${format}`));
      expect(await run(job)).toMatchObject({
        rows: [5, 8, 9, 60, 61],
        ran: [2],
        reasons: ['1 new file', '1 changed file'],
      });
      expect(await run(job, { fresh: true })).toMatchObject({ ran: [3], reasons: ['`fresh` is set'] });
    },
  );

  it('finds nothing from before a fresh run, even if that run was cut short', async () => {
    const { path, day, file, run } = withState();
    const world = file('factor', '1');
    const job = readCsv(path('in')).mapAsync(
      async ({ n }) => n * JSON.parse(process.getBuiltinModule('fs').readFileSync(world)),
    );
    for (const n of [1, 2]) day(n, n);
    await run(job);
    file('factor', '{');
    await failure(run(job, { fresh: true }));
    file('factor', '10');
    expect((await run(job)).rows).toEqual([10, 20]);
  });

  it('finds nothing from before a fresh run once the notes are damaged', async () => {
    const { file, work, run } = withState();
    const world = file('world', 'old');
    const job = from([1]).map(() => process.getBuiltinModule('fs').readFileSync(world, 'utf8'));
    await run(job);
    file('world', 'new');
    await run(job, { fresh: true });
    for (const name of readdirSync(work)) if (name.endsWith('.meta')) truncateSync(join(work, name), 9);
    expect((await run(job)).rows).toEqual(['new']);
  });

  it('keeps the first file when a second comes, under name=value folders too', async () => {
    const { path, file, run } = withState();
    const job = readCsv(path('in'), { fileColumn: 'file' })
      .groupBy(['day', 'id'])
      .aggregate({ n: sum('n') })
      .sortBy('day');
    file('in/day=2/a.csv', 'id,n\n1,5\n');
    await run(job);
    file('in/day=1/a.csv', 'id,n\n1,6\n');
    const { rows, ran } = await run(job);
    expect([rows, ran[0]]).toEqual([
      [
        { day: 1, id: 1, n: 6 },
        { day: 2, id: 1, n: 5 },
      ],
      1,
    ]);
  });

  it('sees a file that is rewritten with its old size and time', async () => {
    const { day, run } = withState();
    const job = readCsv(day('a', 3));
    utimesSync(day('a', 3), 1000, 1000);
    await run(job);
    utimesSync(day('a', 6), 1000, 1000);
    expect((await run(job)).rows).toEqual([{ city: 'c0', n: 6 }]);
  });

  it('reads all again when a new file changes the type of a column', async () => {
    const { path, file, run } = withState();
    const job = readCsv(path('in')).map((row) => row.zip);
    file('in/a.csv', 'zip\n150\n');
    expect((await run(job)).rows).toEqual([150]);
    file('in/b.csv', 'zip\n0150\n');
    expect((await run(job)).rows).toEqual(['150', '0150']);
  });

  it('reports counters and bad rows as a fresh run does, where splits begin inside quotes', async () => {
    const { file, run } = withState();
    const lines = numbers(300).map((i) => (i === 200 ? 'bad' : `${i},"x\n${i},y"`));
    const options = { onBadRow: 'skip', splitSize: 500 };
    const rows = readCsv(file('a.csv', `id,text\n${lines.join('\n')}\n`), options);
    for (const job of [rows, rows.filter(() => !counter('seen').add())]) {
      const [first, second] = [await run(job), await run(job)];
      expect(second).toMatchObject({ rows: await job.collect({ onReport() {} }), ran: [0] });
      expect(second.report).toMatchObject({ skipped: first.report.skipped, counters: first.report.counters });
      expect(second.report.skipped).toMatchObject({ count: 1, rows: [{ line: 402 }] });
    }
  });

  it('keeps its plan and its range bounds when a large file is added', async () => {
    const { path, day, file, run } = withState();
    const lookup = readCsv(file('cities.csv', 'city,name\nc0,a\nc1,b\nc2,c\n'));
    const job = readCsv(path('in'))
      .join(lookup, { on: 'city' })
      .sortBy('n')
      .map((row) => row.n);
    day('b', 1);
    day('c', 2);
    await run(job);
    file(
      'in/a.csv',
      `city,n\n${numbers(100_000)
        .map((n) => `c${n % 3},${n + 3}\n`)
        .join('')}`,
    );
    const { rows, report } = await run(job, { parallelism: 5 });
    expect(rows).toEqual(numbers(100_002).map((n) => n + 1));
    expect(report.reuse.filter(({ reasons }) => reasons.includes('1 new file'))).toMatchObject([
      { tasks: 3, reused: 2 },
    ]);
  });

  it('explains what it would reuse, and changes nothing', async () => {
    const { path, day, run, state, work } = withState();
    const job = totals(readCsv(path('in')));
    day(1, 1);
    day(2, 2);
    expect(await job.explain({ state })).toContain('stage 0 reuses 0 of 2 tasks: it has not run before');
    expect(existsSync(state)).toBe(false);
    await run(job);
    expect(await job.explain({ state })).toContain('stage 0 reuses 2 of 2 tasks\nstage 1 reuses 1 of 1 task\n');
    for (const name of [3, 4, 5]) day(name, name);
    const before = readdirSync(work);
    expect(await job.explain({ state })).toContain('stage 0 reuses 2 of 5 tasks: 3 new files\nstage 1 runs');
    expect(readdirSync(work)).toEqual(before);
  });
});

describe('the plan', () => {
  it('reuses the stages before a late edit', async () => {
    const { day, run } = withState();
    const least = [2];
    const early = totals(readCsv(day('a', 1, 2, 3, 4)).filter((row) => !least.includes(row.n)));
    await run(early.map((row) => row.n));
    const { rows, ran } = await run(early.map((row) => `${row.city} ${row.n}`).batch(5));
    expect([rows, ran[0]]).toEqual([[['c0 3', 'c1 5']], 0]);
  });

  it('runs both of two tasks with effects that look alike', async () => {
    const { run } = withState();
    const draw = () => from([1]).map(() => Math.random());
    const job = draw()
      .sortBy((n) => n)
      .union(draw().sortBy((n) => n));
    const { rows } = await run(job, { parallelism: 1 });
    expect(rows[0]).not.toBe(rows[1]);
    expect((await run(job, { parallelism: 1 })).rows).toEqual(rows);
  });

  it('runs a stage each time if its function keeps state, and says why', async () => {
    const { path, day, run } = withState();
    const firsts = () => {
      const seen = new Set();
      return readCsv(path('in')).filter((row) => !seen.has(row.city) && !!seen.add(row.city));
    };
    day('b', 3);
    await run(firsts());
    day('a', 6);
    const { rows, report } = await run(firsts());
    expect(rows).toEqual([{ city: 'c0', n: 6 }]);
    expect(report.notes).toContainEqual(expect.stringMatching(/is not kept.*changes 'seen'/));
  });

  it('reuses what follows a cache, and the rounds of a loop', async () => {
    const { run } = withState();
    const job = () =>
      range(10)
        .map((n) => n % 4)
        .cache()
        .iterate({ max: 3 }, (set) => set.map((n) => n + 1).distinct())
        .sortBy((n) => n);
    await run(job());
    const { rows, ran } = await run(job());
    expect([rows, ran.filter(Boolean)]).toEqual([[3, 4, 5, 6], []]);
  });

  it('runs a command again when its locale, a variable in its script, or a file joined to a flag has changed', async () => {
    const { file, run } = withState();
    onTestFinished(() => void vi.unstubAllEnvs());
    const script = from(['a']).pipe('sh', [file('f.sh', 'echo $RATE')]);
    for (const value of ['1', '2']) {
      vi.stubEnv('RATE', value);
      expect((await run(script)).rows).toEqual([value]);
      expect((await run(from(['a']).pipe('sed', [`-f${file('f.sed', `s/a/${value}/`)}`]))).rows).toEqual([value]);
    }
    expect((await run(script)).ran).toEqual([0]);
    vi.stubEnv('LC_COLLATE', 'POSIX');
    expect((await run(script)).ran).toEqual([1]);
  });

  it('runs a command again when a script that it names has changed', async () => {
    const { file, run } = withState();
    const job = from(['a']).pipe('sh', [file('f.sh', 'tr a b')]);
    await run(job);
    expect(await run(job)).toMatchObject({ rows: ['b'], ran: [0] });
    file('f.sh', 'tr a c');
    expect((await run(job)).rows).toEqual(['c']);
  });
});

describe('the folder', () => {
  it('computes a damaged entry again, wherever the damage is', async () => {
    const { run, entries } = withState();
    const job = range(50)
      .mapAsync(async (n) => n)
      .rebalance(3)
      .mapAsync(async (n) => -n - 1);
    const { rows } = await run(job, { executor: 'inline' });
    for (let share = 0; share < 1; share += 0.13) {
      for (const entry of entries()) {
        const bytes = readFileSync(entry);
        bytes[Math.floor(bytes.length * share)] ^= 1;
        writeFileSync(entry, bytes);
      }
      expect(await run(job, { executor: 'inline' })).toMatchObject({ rows, ran: [1, 3] });
      rmSync(entries()[0]);
      await run(job, { executor: 'inline', stateLimit: 0 });
      await run(job, { executor: 'inline' });
    }
    for (const entry of entries()) truncateSync(entry, 40);
    expect(await run(job)).toMatchObject({ rows, ran: [1, 3] });
  });

  it('evicts what was used longest ago, and nothing of the user', async () => {
    const { run, entries, file, work, state } = withState();
    const job = (n) => range(20_000).map((i) => i * n + 0.5);
    for (const n of [1, 2]) await run(job(n));
    const own = ['state/notes.txt', 'state/work-v1/mine.task', 'state/work-v1/run-mine/a.tmp'].map((name) =>
      file(name, 'x'),
    );
    const bytes = entries().reduce((total, entry) => total + statSync(entry).size, 0);
    for (const entry of entries()) utimesSync(entry, 1000, 1000);
    await run(job(1));
    await run(job(3), { stateLimit: Math.ceil(bytes * 1.25) });
    expect([(await run(job(1))).ran, (await run(job(3))).ran, (await run(job(2))).ran]).toEqual([[0], [0], [1]]);
    await run(job(4), { stateLimit: 0 });
    expect(own.filter(existsSync)).toEqual(own);
    expect([readdirSync(work).sort(), statSync(state).mode & 0o777]).toEqual([['mine.task', 'run-mine'], 0o700]);
  });

  it('serves jobs that run at once, though each evicts all that the others keep', async () => {
    const { run } = withState();
    const job = range(300_000)
      .groupBy((n) => n % 1000)
      .aggregate({ n: count() })
      .map(({ n }) => n);
    await run(job);
    const runs = await Promise.all([0, 1e9, 0, 1e9].map((stateLimit) => run(job, { stateLimit })));
    for (const { rows } of runs) expect(rows).toEqual(Array(1000).fill(300));
  });

  it('holds no captured secret', async () => {
    const { run, state, day } = withState();
    const token = 'correct-horse-battery';
    await run(totals(readCsv(day('a', 1)).filter((row) => row.city !== token)));
    await run(range(2).mapAsync(async () => token.length, { remember: { name: 'n', key: (n) => [token, n] } }));
    expect(spawnSync('grep', ['-r', '-l', token, state]).status).toBe(1);
  });

  it('goes on after a kill, and clears what the killed run left', async () => {
    const { file, script, path, work, day } = withState();
    for (const name of numbers(10)) day(name, name);
    file(
      'job.mjs',
      `import fs from 'node:fs'; import { readCsv } from 'millrace';
      export default () => readCsv('in').map(({ n }) => {
        fs.appendFileSync('calls', String(n));
        if (n === 7 && !fs.existsSync('go')) process.kill(process.pid, 'SIGKILL');
        return n;
      }).sortBy((n) => -n);`,
    );
    const code = `console.log((await (await m.loadJob('job.mjs')).collect({ state: 'state', executor: 'inline' })).join(''))`;
    expect((await script(code)).signal).toBe('SIGKILL');
    appendFileSync(path('go'), '');
    expect((await script(code)).stdout).toBe('9876543210\n');
    expect(readFileSync(path('calls'), 'utf8')).toBe('01234567789');
    expect(readdirSync(work).filter((name) => name.startsWith('run-'))).toEqual([]);
  });

  it.each([
    [{ state: 's', executor: 'spark' }, /`state`.*Spark/],
    [{ state: 's3://bucket/state' }, /must be a local folder/],
    [{ fresh: true }, /`fresh` is for a job with state/],
    [{ state: 's', stateLimit: 'lots' }, /`stateLimit`/],
  ])('refuses %o', async (options, message) => {
    expect((await failure(range(1).count(options))).message).toMatch(message);
  });
});

describe('a partitioned folder', () => {
  const inodes = (folder) =>
    Object.fromEntries(
      readdirSync(folder, { recursive: true })
        .filter((name) => name.includes('part-'))
        .map((name) => [name.split('/')[0], statSync(join(folder, name)).ino]),
    );

  it.each(['csv', 'parquet', 'jsonl'])(
    'of %s ends as a fresh run leaves it, and keeps unchanged partitions',
    async (format) => {
      const { path, day, state, names } = withState();
      const job = readCsv(path('in'));
      const write = (options) => job.write(path('out/'), { partitionBy: 'city', format, ...options });
      day('a', 3, 1);
      day('b', 2, 6);
      await write({ state });
      const before = inodes(path('out'));
      day('b', 6);
      day('c', 4);
      await write({ state });
      expect(names('out')).toEqual(['_SUCCESS', 'city=c0', 'city=c1']);
      expect(inodes(path('out'))['city=c0']).toBe(before['city=c0']);
      expect(
        await read(path('out'))
          .map(({ n }) => n)
          .collect(),
      ).toEqual([3, 6, 1, 4]);
      expect((await failure(write({ state, mode: 'append' }))).message).toMatch(
        /'append'.*cannot be used with `state`/,
      );
    },
  );

  it('is not replaced by other input or other state, nor once another has added to it', async () => {
    const { path, day, state } = withState();
    const write = (input, options) => readCsv(input).write(path('out/'), { partitionBy: 'city', ...options });
    const [a, b] = [day('a', 1), day('b', 2)];
    await write(a, { state });
    const refused = async (writing) =>
      expect((await failure(writing)).message).toContain('holds data that is partitioned');
    await refused(write(b, { state }));
    await refused(write(a, { state: path('other') }));
    await write([a, b], { state });
    await write(b, { mode: 'append' });
    await refused(write([a, b], { state }));
  });
});
