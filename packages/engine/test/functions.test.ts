import { counter, from, loadJob, range, read } from 'millrace';
import { describe, expect, it } from 'vitest';
import { ascending, failure, numbers, sandbox } from './sandbox.fixture.ts';

describe('a job module', () => {
  it('runs plain JavaScript whose files share a module, and sees an edit of one', async () => {
    const { file } = sandbox();
    file('next.mjs', 'let n = 0;\nexport const next = () => n++;');
    file(
      'own.mjs',
      "import { next } from './next.mjs';\nconst own = new WeakMap();\nexport const id = () => next() + (own.get(own) ?? 0);",
    );
    const source = `import { range } from 'millrace';\nimport { id } from './own.mjs';\nimport { next } from './next.mjs';
      export default () => range(3000).map((i) => (i % 2 ? id() : next()));`;
    const ids = async () =>
      ascending(await (await loadJob(file('job.mjs', source))).collect({ parallelism: 2, onReport() {} }));
    expect(await ids()).toEqual(numbers(3000));
    file('next.mjs', 'export const next = () => 7;');
    expect(new Set(await ids())).toEqual(new Set([7]));
  });

  it('runs TypeScript with local imports, packages and closures on the workers', async () => {
    const { file } = sandbox();
    file('node_modules/twice/index.js', 'module.exports = (n) => n * 2;');
    file('lib/where.ts', 'export const here: string = import.meta.url;');
    const job = await loadJob(
      file(
        'job.ts',
        `import { isMainThread } from 'node:worker_threads';
         import { range } from 'millrace';
         import twice from 'twice';
         import { here } from './lib/where.ts';
         type Args = { add: number };
         export default ({ add }: Args) =>
           range(2).map((n: number) => [twice(n) + add, isMainThread, here.endsWith('/lib/where.ts')]);`,
      ),
      { add: 5 },
    );
    expect(await job.collect()).toEqual([
      [5, false, true],
      [7, false, true],
    ]);
    expect(await job.explain()).toContain('map at job.ts:7:21');
    expect(await job.map(([n]) => n + 1).collect()).toEqual([6, 8]);
  });

  it('may return several sets', async () => {
    const path = sandbox().file(
      'job.js',
      "import { range } from 'millrace'; export default (n) => ({ a: range(2).map((i) => i + n), b: range(2).map((i) => i * n) });",
    );
    const [ten, three] = [await loadJob(path, 10), await loadJob(path, 3)];
    expect(await ten.a.union(three.a, ten.b).collect({ compile: false })).toEqual([10, 11, 3, 4, 0, 10]);
  });

  it('is refused when it builds another plan in a worker', async () => {
    const source = `import { range } from 'millrace'; const own = new WeakMap();
      export default () => range(9).map((n) => own.has(n)).sample(Math.random());`;
    const error = await failure((await loadJob(sandbox().file('job.mjs', source))).collect({ compile: false }));
    expect([error.code, error.message]).toEqual(['PLAN_MISMATCH', expect.stringContaining('sample at job.mjs:2')]);
  });

  it.each([
    ['ACTION_IN_JOB', 'count', 'export default async () => range(await range(3).count());'],
    ['ACTION_IN_JOB', 'show', 'export default () => { range(3).show(); return range(1); };'],
    ['ACTION_IN_JOB', 'count', 'const n = await range(3).count(); export default () => range(n);'],
    ['BAD_JOB', 'default-export a function', 'export default range(1);'],
    ['BAD_JOB', 'must return a DataSet', 'export default () => [1];'],
    ['BAD_JOB', 'returns a grouping', 'export default () => range(1).groupBy((n) => n);'],
    ['BAD_JOB', 'job.mjs:2:30', 'export default () => range(1 2);'],
    ['BAD_JOB', 'no-such-package', "import 'no-such-package'; export default () => range(1);"],
  ])('gives %s, saying "%s"', async (code, words, source) => {
    const error = await failure(loadJob(sandbox().file('job.mjs', `import { range } from 'millrace';\n${source}`)));
    expect([error.code, error.message]).toEqual([code, expect.stringContaining(words)]);
  });
});

describe('a plain script', () => {
  it('keeps a closure on the calling thread, and explain says why', async () => {
    const seen = [];
    const set = range(4).map((n) => seen.push(n));
    expect(await set.collect({ parallelism: 3 })).toEqual([1, 2, 3, 4]);
    expect(await set.explain()).toMatch(
      /map at functions\.test\.ts:\d+:\d+ cannot be sent to a worker: it changes 'seen'/,
    );
  });
});

describe('a cache', () => {
  it('computes once until uncache, and reports the counters of its filling', async () => {
    const { tempDir } = sandbox();
    let calls = 0;
    const set = range(5000)
      .map((n) => {
        calls++;
        counter('made').add(1);
        return n;
      })
      .cache();
    const reports = [];
    const options = { tempDir, onReport: (report) => reports.push(report.counters) };
    expect(await set.count(options)).toBe(5000);
    expect(await set.collect(options)).toEqual(numbers(5000));
    expect([calls, reports]).toEqual([5000, [{ made: 5000 }, {}]]);
    await set.uncache();
    await Promise.all([set.count(options), set.count(options)]);
    expect(calls).toBe(10_000);
    await set.uncache();
  });

  it('lets an iterator serve two actions, which without it is an error', async () => {
    const plain = from(numbers(3).values());
    await plain.count();
    expect((await failure(plain.count())).message).toContain('cache()');
    const cached = from(numbers(3).values()).cache();
    expect([await cached.count(), await cached.collect()]).toEqual([3, [0, 1, 2]]);
  });
});

describe('options and plug-ins', () => {
  it.each([
    [{ shuffle: 'bypas' }, 'auto, memory'],
    [{ sorter: 'constructor' }, 'radix, merge'],
    [{ executor: 'spork' }, 'threads, inline'],
    [{ parallelism: 0 }, '`parallelism` must be'],
    [{ retries: -1 }, '`retries` must be'],
    [{ memory: '1KiB' }, 'at least'],
  ])('refuses %o', async (options, words) => {
    const error = await failure(range(1).count(options));
    expect([error.code, error.message]).toEqual(['BAD_OPTION', expect.stringContaining(words)]);
  });

  it('loads each kind of part on the workers', async () => {
    const { file } = sandbox();
    const plugin = file(
      'plugin.mjs',
      `import { definePlugin } from 'millrace';
       const bytes = Buffer.from('3\\n1\\n2\\n');
       export default definePlugin({
         partitioners: { parity: (key) => key % 2, wild: (_key, n) => n },
         fileSystems: { mem: {
           list: async (path) => [{ path, size: bytes.length, version: '1' }],
           open: () => ({ read: (into, at) => at < bytes.length ? bytes.copy(into, 0, at) : 0, close() {} }),
         } },
         formats: { sizes: {
           bind: async (files) => ({
             facts: { description: 'sizes', schema: null, bytes: null, rows: null, sample: () => [], sampleIsAll: false, seekable: false, once: false },
             scan: () => ({ splits: files }),
           }),
           async *read({ size }) { yield [size]; },
         } },
         drivers: { async *sample() {} },
       });`,
    );
    const options = { plugins: [plugin], parallelism: 2 };
    const parts = read('mem://a.jsonl')
      .partitionCustom('parity', (n) => n, 2)
      .mapPartition((all) => [[...all]]);
    expect(await parts.collect(options)).toEqual([[2], [3, 1]]);
    expect(await read('mem://a.sizes').collect(options)).toEqual([6]);
    expect(
      await range(100)
        .map((n) => n)
        .sample(0.99)
        .count(options),
    ).toBe(0);
    const error = await failure(
      range(9)
        .partitionCustom('wild', (n) => n, 4)
        .count(options),
    );
    expect([error.code, error.message]).toEqual([
      'BAD_PARTITION',
      expect.stringMatching(/'wild' of partitionCustom .* returned 4/),
    ]);
  });
});

describe('a loop', () => {
  it('has a report that does not grow with its rounds', async () => {
    const ring = (max) =>
      range(10)
        .map((id) => ({ id, hops: 0 }))
        .iterateDelta(from([{ id: 0 }]), { key: 'id', max }, (solution, work) => {
          const delta = work.join(solution, {
            on: 'id',
            with: (_, { id, hops }) => ({ id: (id + 1) % 10, hops: hops + 1 }),
          });
          return { delta, workset: delta.select('id') };
        });
    const sizes = [];
    for (const max of [20, 100]) {
      const onReport = ({ stages, exchanges }) => sizes.push([stages.length, exchanges.length]);
      const hops = (await ring(max).collect({ parallelism: 2, onReport })).map((row) => row.hops);
      expect(ascending(hops)).toEqual(numbers(10).map((i) => max - 9 + i));
    }
    expect(sizes[1]).toEqual(sizes[0]);
  });
});
