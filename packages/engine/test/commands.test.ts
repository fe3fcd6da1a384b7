import { once } from 'node:events';
import { existsSync, readFileSync } from 'node:fs';
import { from, loadJob } from 'millrace';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { failure, sandbox } from './sandbox.fixture.ts';

const isRunning = (pid) => existsSync(`/proc/${pid}`) && !/\) Z /.test(readFileSync(`/proc/${pid}/stat`, 'latin1'));

/** A job whose command starts a child that sleeps, notes both their ids, and prints a line for `body` to meet. */
function sleeper(body) {
  const box = sandbox();
  const script = `sleep 60 & echo $$ $! >> '${box.path('pids')}'; echo line; wait`;
  const job = box.file(
    'job.mjs',
    `import { range } from 'millrace';
    export default () => range(1).pipe('sh', ['-c', ${JSON.stringify(script)}]).map(() => { ${body} });`,
  );
  const pids = () => readFileSync(box.path('pids'), 'latin1').match(/\d+/g);
  const expectAllEnded = async (count) => {
    expect(pids()).toHaveLength(count);
    await vi.waitFor(() => expect(pids().filter(isRunning)).toEqual([]), 5000);
  };
  return { ...box, job, expectAllEnded };
}

describe.runIf(process.platform === 'linux')("a pipe's command and its children end", () => {
  it.each([
    ['a function throws', "throw new Error('no');", 'FUNCTION_FAILED'],
    ['their worker dies', 'process.exit(1);', 'WORKER_FAILED'],
  ])('when %s, at each attempt', async (_, body, code) => {
    const { job, tempDir, expectAllEnded } = sleeper(body);
    expect((await failure((await loadJob(job)).collect({ tempDir, retries: 1 }))).code).toBe(code);
    await expectAllEnded(4);
  });

  it('when the job is aborted in a function that never returns', async () => {
    const { job, path, tempDir, expectAllEnded } = sleeper('for (;;);');
    const controller = new AbortController();
    const ended = failure((await loadJob(job)).collect({ tempDir, signal: controller.signal }));
    await vi.waitFor(() => expect(readFileSync(path('pids'), 'latin1')).toContain('\n'), 30_000);
    controller.abort();
    expect((await ended).code).toBe('ABORTED');
    await expectAllEnded(2);
  });

  it.each(['threads', 'inline'])('when a script gets SIGTERM, on the executor %s', async (executor) => {
    const { script, expectAllEnded } = sleeper("console.log('in'); return 1;");
    const running = script(`await (await m.loadJob('job.mjs')).collect({ executor: '${executor}' });`);
    await once(running.child.stdout, 'data');
    running.child.kill('SIGTERM');
    expect((await running).signal).toBe('SIGTERM');
    await expectAllEnded(2);
  });
});

it('reports a failed command although something that it left behind holds its pipes', async () => {
  const { path, tempDir } = sandbox();
  const script = `sleep 600 & echo $! > '${path('pid')}'; echo no tea >&2; exit 3`;
  const error = await failure(from(['a']).pipe('sh', ['-c', script]).collect({ tempDir, retries: 0 }));
  const pid = Number(readFileSync(path('pid'), 'latin1'));
  onTestFinished(() => void process.kill(pid));
  expect(error).toMatchObject({ code: 'COMMAND_FAILED', message: expect.stringContaining('status 3: no tea') });
});
