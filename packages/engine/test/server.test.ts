import { existsSync } from 'node:fs';
import { expect, it } from 'vitest';
import { cases } from '../../../test/seeds.fixture.ts';
import { sandbox } from './sandbox.fixture.ts';

it.skipIf(!existsSync('/proc/self/fd'))(
  'leaks no memory, thread, file handle or listener from job to job',
  async () => {
    const { script, file } = sandbox();
    file('in.csv', 'key,n\na,1\nb,2\na,3\n');
    const { stdout, stderr } = await script(`
      const { readdirSync } = await import('node:fs');
      const { getEventListeners } = await import('node:events');
      const { setTimeout: sleep } = await import('node:timers/promises');
      (await import('node:v8')).setFlagsFromString('--expose-gc');
      const gc = (await import('node:vm')).runInNewContext('gc');

      const { signal } = new AbortController();
      const options = { parallelism: 2, signal };
      const rows = () => m.readCsv('in.csv');
      const jobs = [
        () => rows().groupBy('key').aggregate({ n: m.sum('n') }).write('out.csv', { ...options, shuffle: 'sort' }),
        () => rows().mapPartition((all) => [...all]).sortBy('n').collect(options),
        () => m.readCsv('in.csv', { columns: { key: 'number' } }).collect(options).catch(() => {}),
        async () => { for await (const _ of rows().join(rows(), { on: 'key' }).stream(options)) break; },
        async () => { const kept = rows().cache(); await kept.count(options); await kept.uncache(); },
      ];
      const { heap } = await (async () => {
        // Every job on the calling thread takes its buffers from the one heap, which a sorter is shown.
        (await import('node:fs')).writeFileSync('peek.mjs',
          'export default { sorters: { peek({ arena }) { globalThis.seen = arena; throw new Error(); } } };');
        await rows().sortBy('n').collect({ executor: 'inline', plugins: ['peek.mjs'], sorter: 'peek' }).catch(() => {});
        return globalThis.seen;
      })();
      async function after(count) {
        for (let i = 0; i < count; i++) await jobs[i % jobs.length]();
        await jobs[1]();
        for (let i = 0; i < 2; i++) await sleep(50).then(() => gc());
        const { heapUsed, arrayBuffers } = process.memoryUsage();
        return {
          bytes: heapUsed + arrayBuffers,
          counts: {
            kernelBytes: heap.used,
            files: readdirSync('/proc/self/fd').length,
            threads: readdirSync('/proc/self/task').length,
            listeners: process.listenerCount('SIGINT') + getEventListeners(signal, 'abort').length,
          },
        };
      }
      console.log(JSON.stringify([await after(${cases(200)}), await after(${cases(250)})]));`);
    expect(stderr).toBe('');
    const [warm, later] = JSON.parse(stdout);
    expect(warm.counts.kernelBytes).toBeTypeOf('number');
    expect(later.counts).toEqual(warm.counts);
    // Optimized code still grows a little. A job that kept its plan or its report would add several kB, which shows
    // among the thousand jobs of `npm run test:seeds`.
    expect(later.bytes - warm.bytes).toBeLessThan(2_000_000);
  },
  300_000,
);
