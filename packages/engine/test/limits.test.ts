import { constants } from 'node:buffer';
import { spawnSync } from 'node:child_process';
import { truncateSync } from 'node:fs';
import { gzipSync } from 'node:zlib';
import { range } from 'millrace';
import { describe, expect, it } from 'vitest';
import { ENGINE, failure, sandbox } from './sandbox.fixture.ts';

const ROWS = { 'in.csv': '1,2\n', 'in.jsonl': '{"a":1}\n', 'in.txt': 'one\n' };

describe('a record of 1 GB is refused by its line, within the budget', () => {
  async function expectRefusal(script, name) {
    const { stdout } = await script(`
      const options = { memory: '128MiB', parallelism: 2 };
      const { code, place, message } = await m.read('${name}', { onBadRow: 'skip' }).write('out.jsonl', options).catch((e) => e);
      console.log(JSON.stringify({ code, place, message, residentMiB: process.resourceUsage().maxRSS / 1024 }));`);
    const { residentMiB, ...error } = JSON.parse(stdout);
    expect(error).toMatchObject({ place: { file: name, line: 10 }, message: expect.stringContaining('maxRecordSize') });
    expect(residentMiB).toBeLessThan(400);
  }

  it.each([
    ['an unclosed quote', 'in.csv', `1,"${'3,4\n'.repeat(1e6)}`],
    ...Object.keys(ROWS).map((name) => [`a long line in ${name}`, name, 'x'.repeat(4e6)]),
  ])('%s', async (_, name, start) => {
    const { file, script } = sandbox();
    // The rest is a hole, which takes no disk and reads as zeros.
    truncateSync(file(name, ROWS[name].repeat(9) + start), 1e9);
    await expectRefusal(script, name);
  });

  it.each(Object.keys(ROWS))('%s.gz, which expands a thousandfold', async (name) => {
    const { file, script } = sandbox();
    const members = [gzipSync(ROWS[name].repeat(9)), ...Array(1000).fill(gzipSync('x'.repeat(1e6)))];
    file(`${name}.gz`, Buffer.concat(members));
    await expectRefusal(script, `${name}.gz`);
  });
});

it('refuses a budget that is too small at the start, and runs in the one that it names', async () => {
  const options = { parallelism: 3, tempDir: sandbox().tempDir };
  const job = range(100_000)
    .map((n) => ({ key: `key ${n % 30_000}` }))
    .groupBy('key')
    .count()
    .sortBy('key');
  const { code, message } = await failure(job.collect({ ...options, memory: '1KiB' }));
  expect(code).toBe('BAD_OPTION');
  const memory = /at least (\w+)/.exec(message)[1];
  expect(await job.collect({ ...options, memory })).toHaveLength(30_000);
});

describe("V8's limits", () => {
  it('do not bound the number of keys', async () => {
    const keys = 2 ** 24 + 1;
    const { tempDir } = sandbox();
    expect(await range(keys).distinct().count({ parallelism: 1, tempDir })).toBe(keys);
  }, 300_000);

  it('make a string past the longest a clear error', async () => {
    const { file, script } = sandbox();
    truncateSync(file('in.txt', 'x'.repeat(1e6)), constants.MAX_STRING_LENGTH + 1);
    const { stdout } = await script(`
      const lines = m.readText('in.txt', { maxRecordSize: '512MiB' });
      const error = await lines.mapPartition((all) => [[...all].length]).collect({ parallelism: 1 }).catch((e) => e);
      console.log(error.code, error.message);`);
    expect(stdout).toMatch(/^(LIMIT_EXCEEDED .*that a string can hold|OUT_OF_MEMORY .*one record is too large)/);
  }, 300_000);
});

it.runIf(process.platform === 'linux')('names the cause when the system refuses address space', () => {
  const code = `const { range } = await import('${ENGINE}');
    await range(3).sortBy().collect({ executor: 'inline' }).catch((error) => console.log(error.code, error.message));`;
  const limited = ['-c', 'ulimit -v 4000000 && exec "$@"', 'sh', process.execPath, '--input-type=module', '-e', code];
  expect(String(spawnSync('sh', limited).stdout)).toMatch(/^OUT_OF_MEMORY .* address space.*ulimit -v/);
});
