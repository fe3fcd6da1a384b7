import { once } from 'node:events';
import { chmodSync, cpSync, readdirSync } from 'node:fs';
import { createServer } from 'node:http';
import { from, loadJob, range, readJsonl } from 'millrace';
import { describe, expect, it, onTestFinished } from 'vitest';
import { failure, numbers, sandbox } from './sandbox.fixture.ts';

/** A service on loopback that doubles a number, unless `trouble(id, attempt)` names another answer. */
async function service(trouble = () => undefined) {
  const calls = [];
  const server = createServer(async (request, response) => {
    const id = Number(request.url.slice(1));
    const attempt = calls.filter((call) => call.id === id).length;
    const call = { id, at: performance.now(), closed: once(response, 'close') };
    calls.push(call);
    const answer = await trouble(id, attempt);
    if (answer === 'drop') request.socket.destroy();
    else if (answer === 429) response.writeHead(429, { 'retry-after': '0.15' }).end();
    else if (answer !== 'hang') response.end(String(id * 2));
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => {
    server.closeAllConnections();
    server.close();
  });
  const ids = () => calls.map(({ id }) => id).sort((a, b) => a - b);
  return { url: `http://127.0.0.1:${server.address().port}`, calls, ids };
}

const client =
  (url) =>
  async (id, { signal }) => {
    const response = await fetch(`${url}/${id}`, { signal });
    if (response.ok) return Number(await response.text());
    const retryAfterMs = response.headers.get('retry-after') * 1000;
    throw Object.assign(new Error(`status ${response.status}`), { retryAfterMs });
  };
const doubled = (ids) => ids.map((id) => id * 2);

/** The same client in a job module, whose functions run on workers. */
const JOB = `import { range } from 'millrace';
  const client = ${client};
  export default ({ url, count, keys = count, remember, ...options }) =>
    range(count).rebalance(4).map((n) => n % keys)
      .mapAsync(client(url), { ...options, remember: remember && { name: remember, key: (id) => id } });`;

describe('against a service', () => {
  it('gets every result through 429s, hangs and dropped connections', async () => {
    const { url, calls } = await service(
      (id, attempt) => [429, 'hang', 'drop', undefined][attempt < 2 ? (id + attempt) % 4 : 3],
    );
    const results = await range(24).mapAsync(client(url), { concurrency: 24, retries: 6, timeout: 400 }).collect();
    expect(results).toEqual(doubled(numbers(24)));
    // A call that timed out has hung up.
    await Promise.all(calls.map(({ closed }) => closed));
  });

  it("waits as long as an error's retryAfterMs says", async () => {
    const { url, calls } = await service((_id, attempt) => (attempt === 0 ? 429 : undefined));
    await from([1]).mapAsync(client(url), { retries: 1 }).collect();
    expect(calls[1].at - calls[0].at).toBeGreaterThanOrEqual(150);
  });

  it('waits longer before each retry', async () => {
    const { url, calls } = await service((_id, attempt) => (attempt < 3 ? 'drop' : undefined));
    await from([1]).mapAsync(client(url), { retries: 3 }).collect();
    for (const [i, least] of [5, 20, 80].entries()) expect(calls[i + 1].at - calls[i].at).toBeGreaterThanOrEqual(least);
  });

  it('ends a call that ignores its signal, and shows its record', async () => {
    const stuck = from([{ order: 17 }]).mapAsync(() => new Promise(() => {}), { timeout: 20 });
    const error = await failure(stuck.collect());
    expect(error.message).toMatch(/timed out after 20 ms.*\n {2}The record was \{ order: 17 \}$/);
    expect([error.code, error.cause.name]).toEqual(['FUNCTION_FAILED', 'TimeoutError']);
  });

  it('keeps to perSecond across threads, and counts retries', async () => {
    const log = sandbox().file(
      'job.mjs',
      `import { range } from 'millrace';
      export default () => range(20).rebalance(4).mapAsync(
        async () => { throw process.hrtime.bigint(); },
        { perSecond: 100, retries: 1, onError: (at) => Number(at / 1000n) / 1000 },
      );`,
    );
    const began = Number(process.hrtime.bigint()) / 1e6;
    const times = await (await loadJob(log)).collect({ parallelism: 3 });
    // The last of 40 calls begins 39 intervals after the first.
    expect(Math.max(...times) - began).toBeGreaterThanOrEqual(388);
    const sorted = times.toSorted((a, b) => a - b);
    expect(sorted.at(-1) - sorted[0]).toBeGreaterThanOrEqual(100);
  });

  it.each([
    [{ perSecond: 0 }, /perSecond/],
    [{ timeout: '5s' }, /milliseconds for timeout/],
    [{ remember: { name: 'a' } }, /function for remember's key/],
    [{ remember: { name: '', key: String } }, /a name such as/],
  ])('refuses %o', (options, message) => {
    expect(() => range(1).mapAsync(async (n) => n, options)).toThrow(message);
  });
});

describe('remember', () => {
  const remember = { name: 'double', key: (id) => id };

  it('needs state', async () => {
    const error = await failure(
      range(1)
        .mapAsync(async (n) => n, { remember })
        .count(),
    );
    expect([error.code, error.message]).toEqual(['BAD_OPTION', expect.stringMatching(/`remember`.*`state`/)]);
  });

  it('calls a key once, across threads and two jobs at once', async () => {
    const { file, path } = sandbox();
    const { url, ids } = await service(() => new Promise((resolve) => setTimeout(resolve, 10)));
    const job = await loadJob(file('job.mjs', JOB), { url, count: 200, keys: 25, remember: 'double' });
    const run = () => job.collect({ state: path('state'), parallelism: 3, fresh: true });
    for (const results of await Promise.all([run(), run()])) {
      expect(results.toSorted((a, b) => a - b)).toEqual(doubled(numbers(200).map((n) => Math.floor(n / 8))));
    }
    expect(ids()).toEqual(numbers(25));
  });

  it('outlives edits, fresh and the size limit, and starts anew under another name', async () => {
    const state = sandbox().path('state');
    const { url, ids } = await service();
    await range(5).mapAsync(client(url), { remember }).count({ state, stateLimit: 0 });
    const edited = range(7).mapAsync((id, context) => client(url)(id, context), { remember });
    expect(await edited.collect({ state, fresh: true, stateLimit: 0 })).toEqual(doubled(numbers(7)));
    expect(ids()).toEqual(numbers(7));
    await range(2)
      .mapAsync(client(url), { remember: { ...remember, name: 'double-2' } })
      .count({ state });
    expect(ids()).toEqual([0, 0, 1, 1, 2, 3, 4, 5, 6]);
  });

  it('keeps neither a failure nor what onError gives', async () => {
    const state = sandbox().path('state');
    const { url, ids } = await service((id, attempt) => (id === 1 && attempt === 0 ? 'drop' : undefined));
    const job = range(3).mapAsync(client(url), { remember, onError: () => -1 });
    expect(await job.collect({ state })).toEqual([0, -1, 4]);
    expect(await job.collect({ state })).toEqual([0, 2, 4]);
    expect(ids()).toEqual([0, 1, 1, 2]);
  });

  it.each([
    ['has a skipped record tried again, in its own task alone', remember, [0, 2, 4], [0, 1, 1, 2]],
    ['is what a note asks for, since without it no committed task runs again', undefined, [0, 4], [0, 1, 2]],
  ])('%s', async (_, remember, later, calls) => {
    const { file, path } = sandbox();
    const { url, ids } = await service((id, attempt) => (id === 1 && attempt === 0 ? 'drop' : undefined));
    const job = readJsonl([file('a.jsonl', '0\n1\n'), file('b.jsonl', '2\n')])
      .mapAsync(client(url), { remember, onError: 'skip' })
      .sortBy();
    const reports = [];
    const run = () => job.collect({ state: path('state'), onReport: (report) => reports.push(report) });
    expect([await run(), await run(), await run()]).toEqual([[0, 4], later, later]);
    expect(reports[0].notes.some((note) => /A call failed.*mapAsync at .*`remember`/.test(note))).toBe(!remember);
    expect(reports[1].reuse[0]).toMatchObject({ tasks: 2, reused: remember ? 1 : 2 });
    expect(ids()).toEqual(calls);
  });

  it('repeats after a kill only the calls that were in flight', async () => {
    const { file, script } = sandbox();
    const { url, calls } = await service((id, attempt) => {
      if (id === 150 && attempt === 0) running.child.kill('SIGKILL');
    });
    file('job.mjs', JOB);
    const code = `const job = await m.loadJob('job.mjs', { url: '${url}', count: 200, concurrency: 4, remember: 'double' });
      console.log(...await job.reduce((a, b) => a + b).collect({ state: 'state', parallelism: 2 }));`;
    const running = script(code);
    expect((await running).signal).toBe('SIGKILL');
    expect((await script(code)).stdout).toBe(`${199 * 200}\n`);
    expect(calls.length).toBeLessThanOrEqual(204);
  });

  it.each([
    [(record) => record.misspelt, async () => 1, /key to be remembered as 'x' is or holds undefined/],
    [(record) => record.id, async () => new URL('http://localhost'), /result .* an instance of URL/],
  ])('refuses what it could not tell apart or give back, whatever onError says', async (key, fn, message) => {
    const job = from([{ id: 1 }]).mapAsync(fn, { remember: { name: 'x', key }, onError: 'skip' });
    expect((await failure(job.collect({ state: sandbox().path('state') }))).message).toMatch(message);
  });

  it('keeps typed arrays, and takes one as a key like the array of its numbers', async () => {
    const state = sandbox().path('state');
    const result = { embedding: Float32Array.of(9, 0.1, -0).subarray(1), ids: BigInt64Array.of(-(2n ** 63n)) };
    const run = (key, fn) => from([key]).mapAsync(fn, { remember }).collect({ state });
    expect(await run(Int32Array.of(1, 2), async () => result)).toEqual([result]);
    expect(await run([1, 2], async () => 'paid twice')).toEqual([result]);
  });

  it('calls a key again once a function that gave nothing has been mended', async () => {
    const state = sandbox().path('state');
    const run = (fn) => range(1).mapAsync(fn, { remember }).collect({ state });
    expect((await failure(run(async () => {}))).message).toMatch(/result .* undefined/);
    expect(await run(async () => 5)).toEqual([5]);
  });

  it('reads the calls that format 1 has remembered', async () => {
    const state = sandbox().path('state');
    cpSync(new URL('fixtures/state-v1', import.meta.url), state, { recursive: true });
    for (const name of ['calls-v1', ...readdirSync(`${state}/calls-v1`).map((each) => `calls-v1/${each}`)])
      chmodSync(`${state}/${name}`, 0o700);
    const pairs = [
      ['Oslo', { lat: 59.91, tags: ['a', null], at: new Date(86_400_000) }],
      [7, 2n ** 70n],
      [{ b: [1, 'x'], a: null }, new Map([['k', new Set([Number.NaN, -0.5])]])],
      [new Date(0), Uint8Array.of(0, 255)],
      [true, 'é\n\ud800'.repeat(2000)],
    ];
    const paid = from(pairs).mapAsync(async () => Promise.reject(new Error('paid twice')), {
      remember: { name: 'fixture', key: ([key]) => key },
    });
    expect(await paid.collect({ state })).toEqual(pairs.map(([, result]) => result));
  });
});
