// Whole jobs on the inputs that other tools misread. The number of threads decides where a file is split.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { read, readCsv, readJsonl } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';
import { run, THREAD_COUNTS } from './runs.fixture.ts';

const BOM = '\ufeff';
const many = (line, count = 200_000) => Array(count).fill(line);

describe.each(THREAD_COUNTS)('on %i threads', (parallelism) => {
  const rowsOf = async (set) => (await run(set, { parallelism })).records;

  test('a quote inside an unquoted cell is part of it', async () => {
    const rows = await rowsOf(readCsv(scratchFile('a.csv', ['n,item', ...many('1,5" nail', 21)])));
    expect(rows).toEqual(many({ n: 1, item: '5" nail' }, 21));
  });

  test('a byte order mark is dropped before a quoted header, in a second file, and in JSON Lines', async () => {
    const files = [1, 2].map((n) => scratchFile('a.csv', [`${BOM}"n",m`, `${n},0`]));
    expect(await rowsOf(readCsv(files).select('n'))).toEqual([{ n: 1 }, { n: 2 }]);
    const lines = [1, 2].map((n) => scratchFile('a.jsonl', [`${BOM}{"n":${n}}`]));
    expect(await rowsOf(readJsonl(lines))).toEqual([{ n: 1 }, { n: 2 }]);
  });

  test('ids that look like numbers are neither merged nor rounded', async () => {
    const ids = ['007', '7', '1e3', '1000', '9007199254740993', '9007199254740992'];
    const distinct = (path) => rowsOf(read(path).distinct('id', { keepOrder: true }));
    expect(await distinct(scratchFile('a.csv', ['id', ...ids]))).toEqual(ids.map((id) => ({ id })));
    const inJson = ['"007"', '7', '9007199254740993', '9007199254740992'].map((id) => `{"id":${id}}`);
    expect((await distinct(scratchFile('a.jsonl', inJson))).map(({ id }) => String(id))).toEqual([
      ...['007', '7'],
      ...ids.slice(-2),
    ]);
  });

  test('5 and 5.0 in a number column are one key', async () => {
    const rows = readCsv(scratchFile('a.csv', ['n', '5', '5.0', '0', '-0']), { columns: { n: 'number' } });
    expect((await rowsOf(rows.groupBy('n').count())).map(({ count }) => count)).toEqual([2, 2]);
  });

  test.each(['csv', 'parquet'])('a field and a type that show late are kept in %s, or named', async (format) => {
    const input = scratchFile('a.jsonl', [...many('{"a":1}'), '{"a":"x","b":2}']);
    const output = join(scratchFolder(), `out.${format}`);
    const outcome = await readJsonl(input)
      .write(output, { parallelism })
      .then(
        () => rowsOf(read(output, format === 'csv' ? { types: 'string' } : {}).filter((row) => row.a === 'x')),
        (error) => error,
      );
    if (Array.isArray(outcome)) expect(outcome.map(({ b }) => Number(b))).toEqual([2]);
    else expect([outcome.message, existsSync(output)]).toEqual([expect.stringMatching(/'[ab]'/), false]);
  });

  test.each(['007', 'seven'])('%s after 200,000 numbers is an error with its line', async (cell) => {
    const path = scratchFile('a.csv', ['n', ...many('7'), cell, ...many('7', 50_000)]);
    await expect(readCsv(path).distinct().collect({ parallelism })).rejects.toMatchObject({
      place: { file: path, line: 200_002 },
    });
  });

  test('a field that no JSON record has is an error, and one that only the last has is not', async () => {
    const rows = readJsonl(scratchFile('a.jsonl', [...many('{"status":1}', 30_000), '{"late":2}']), {
      splitSize: '64KiB',
    });
    const output = join(scratchFolder(), 'out.csv');
    const derived = rows.derive({ one: () => 1 });
    for (const set of [rows.distinct('staus'), derived.groupBy('staus').count(), rows.drop('staus').select('status')]) {
      await expect(set.write(output, { parallelism })).rejects.toMatchObject({
        code: 'UNKNOWN_FIELD',
        message: expect.stringContaining("Did you mean 'status'?"),
      });
    }
    expect(existsSync(output)).toBe(false);
    expect(await rowsOf(derived.select('late', 'one').distinct().sortBy('late'))).toEqual([
      { late: 2, one: 1 },
      { late: null, one: 1 },
    ]);
    expect(await rowsOf(rows.drop('late').select('status').distinct())).toHaveLength(2);
    expect(await rowsOf(rows.select('late').limit(1))).toEqual([{ late: null }]);
  });

  test('every bad record is counted, though they share a line or their file is read twice', async () => {
    const records = Array.from({ length: 20_000 }, (_, i) => (i % 100 === 0 ? '{"a":x}' : `{"a":${i}}`));
    const file = scratchFile('a.json', [`[${records}]`]);
    const { report } = await run(read([file, file], { onBadRow: 'skip', splitSize: '16KiB' }), { parallelism });
    expect([report.outputs[0].rows, report.skipped.count]).toEqual([39_600, 400]);
  });

  test('a gzip file that is cut short or has a wrong checksum gives no output', async () => {
    const whole = gzipSync(`n\n${many('7').join('\n')}\n`);
    const wrong = Buffer.from(whole);
    wrong[wrong.length - 8] ^= 1;
    for (const bytes of [whole.subarray(0, -5), wrong]) {
      const [input, output] = ['a.csv.gz', 'out.csv'].map((name) => join(scratchFolder(), name));
      writeFileSync(input, bytes);
      await expect(readCsv(input).write(output, { parallelism })).rejects.toThrow('damaged or cut short');
      expect(existsSync(output)).toBe(false);
    }
  });
});
