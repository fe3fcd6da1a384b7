// What other tools lose or damage as they write a result, or as they send a function to another thread.
import { execFileSync } from 'node:child_process';
import { chmodSync, lstatSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { from, range, read, readText } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';
import { spilledBytes } from './runs.fixture.ts';
import { SETTINGS, THREAD_COUNTS } from './threads.fixture.ts';

describe.each(SETTINGS)('$name', ({ spills, ballast, options }) => {
  const lines = Array.from({ length: Math.ceil(ballast / 2000) }, (_, i) => String(i).padStart(2000, '0'));
  const sorted = `${lines.join('\n')}\n`;

  async function write(set, path, more = {}) {
    expect(spilledBytes(await set.write(path, { ...options, ...more })) > 0).toBe(spills);
  }

  test('output may be the input, through a link that is kept, as its mode is', async () => {
    const path = scratchFile('a.txt', lines.toReversed());
    chmodSync(path, 0o600);
    symlinkSync(path, `${path}.link.txt`);
    await write(readText(path).sortBy(), `${path}.link.txt`);
    expect(readFileSync(path, 'latin1') === sorted).toBe(true);
    expect([lstatSync(`${path}.link.txt`).isSymbolicLink(), statSync(path).mode & 0o777]).toEqual([true, 0o600]);
  });

  test('a named pipe gets the rows in order, and stays a pipe', async () => {
    const pipe = join(scratchFolder(), 'pipe');
    execFileSync('mkfifo', [pipe]);
    const writing = write(from(lines.toReversed()).sortBy(), pipe, { format: 'text' });
    const [text] = await Promise.all([readFile(pipe, 'latin1'), writing]);
    expect([text === sorted, statSync(pipe).isFIFO()]).toEqual([true, true]);
  });

  test.each([
    ['csv', 'null and the empty string', ['a', null, '', 'b']],
    ['jsonl', 'every digit of a bigint', [2n ** 53n + 1n]],
  ])('%s keeps %s, under a name that looks like code', async (format, _, values) => {
    const name = '"]);process.exit(9);//';
    const cells = lines.map((_, i) => values[i % values.length]);
    const rows = from(lines.map((line, i) => ({ line, [name]: cells[i] })).reverse());
    const path = join(scratchFolder(), `a.${format}`);
    await write(rows.sortBy('line').select(name), path);
    expect(await read(path).collect(options)).toEqual(cells.map((cell) => ({ [name]: cell })));
  });
});

test.each(THREAD_COUNTS)('a function gives on %i threads what it gives on the calling one', async (parallelism) => {
  const offset = 7;
  const __name = (fn) => () => fn() + 1;
  // biome-ignore lint/suspicious/noShadowRestrictedNames: the shadow is what is tested
  const Math = { abs: (n) => -n };
  const ids = [...Array(1000).keys()];
  for (const fn of [
    (n) => n + offset,
    (n) => __name(() => n)(),
    (n) => Math.abs(n),
    (n) => [n, n].reduce((a, b) => a + b),
  ]) {
    expect(await range(1000).map(fn).collect({ parallelism })).toEqual(ids.map(fn));
  }
});
