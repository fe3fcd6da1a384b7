import { chmodSync, readFileSync, statSync } from 'node:fs';
import { range } from 'millrace';
import { describe, expect, it } from 'vitest';
import { sandbox } from './sandbox.fixture.ts';

/** A script that kills itself just before its `step`th change to the files, and otherwise prints the changes. */
const killedAt = (step, job) => `
  const fs = (await import('node:fs')).default;
  const steps = [];
  for (const [owner, names] of [[fs, ['writeFileSync', 'fsync', 'renameSync']], [fs.promises, ['rename', 'rm']]]) {
    for (const name of names) {
      const real = owner[name];
      owner[name] = (...given) => {
        if (steps.push(name) === ${step}) process.kill(process.pid, 'SIGKILL');
        return real(...given);
      };
    }
  }
  (await import('node:module')).syncBuiltinESMExports();
  await ${job};
  console.log(steps.join(' '));`;

describe.each([
  ['file', 'out.jsonl', 'out.jsonl'],
  ['folder', 'out/', 'out/part-00000.jsonl'],
])('a %s that is being replaced', (_, target, part) => {
  it('is flushed first, and is the old one or the new one after a kill at any step', async () => {
    const { script, path, names, tempDir } = sandbox();
    const options = { parallelism: 1, tempDir };
    const seen = new Set();
    for (let step = 1; ; step++) {
      await range(2).write(path(target), options);
      const { signal, stdout } = await script(killedAt(step, `m.range(3).write('${target}', { parallelism: 1 })`));
      // The next run tidies up, even if it then fails.
      const failing = range(1).map(() => null.field);
      await expect(failing.write(path(target), { ...options, executor: 'inline' })).rejects.toThrow('null');
      expect(names()).toEqual([target.replace('/', '')]);
      if (target !== part) expect(names(target)).toEqual(['_SUCCESS', 'part-00000.jsonl']);
      seen.add(readFileSync(path(part), 'utf8'));
      if (signal !== null) continue;
      expect(stdout).toMatch(/writeFileSync (fsync )+renameSync/);
      break;
    }
    expect([...seen]).toEqual(['0\n1\n', '0\n1\n2\n']);
  });
});

it('keeps what will replace a private file or folder private while it is written', async () => {
  const { path, names, tempDir } = sandbox();
  const modes = [];
  const watching = range(1).map((n) => {
    for (const name of names()) if (name.startsWith('.')) modes.push(statSync(path(name)).mode & 0o077);
    return n;
  });
  for (const target of ['out.jsonl', 'out/']) {
    await range(1).write(path(target), { tempDir });
    chmodSync(path(target), 0o700);
    await watching.write(path(target), { tempDir });
  }
  expect(modes).toEqual([0, 0]);
});

it("leaves a live job's staged output alone when another writes to the same path", async () => {
  const { script, path, names, tempDir } = sandbox();
  const slow = range(3).mapAsync(async (n) => {
    if (n === 0) expect((await script("await m.range(1).write('out.jsonl');")).status).toBe(0);
    return n;
  });
  await slow.write(path('out.jsonl'), { tempDir, retries: 0 });
  expect([names(), readFileSync(path('out.jsonl'), 'utf8')]).toEqual([['out.jsonl'], '0\n1\n2\n']);
});

it('writes to /dev/null, and appends to a log that is standard output', async () => {
  const { script, file, tempDir } = sandbox();
  const report = await range(5).write('/dev/null', { format: 'jsonl', tempDir });
  expect([report.outputs[0].rows, statSync('/dev/null').isCharacterDevice()]).toEqual([5, true]);

  const log = file('log', 'earlier\n');
  await script(`
    const { closeSync, openSync } = await import('node:fs');
    closeSync(1);
    openSync('log', 'a');
    await m.range(2).write('/dev/stdout', { format: 'jsonl' });`);
  expect(readFileSync(log, 'utf8')).toBe('earlier\n0\n1\n');
});
