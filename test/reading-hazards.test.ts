// Whole jobs on the inputs that other tools misread. The number of threads decides where a file is split.
import { existsSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { read, readCsv, readJsonl, sum } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';
import { run } from './runs.fixture.ts';
import { SETTINGS, THREAD_COUNTS } from './threads.fixture.ts';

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
});

// These files are large enough for the workers. A tight budget cuts them finer, and sends waiting output to disk.
describe.each(SETTINGS)('$name', ({ options }) => {
  const rowsOf = async (set) => (await run(set, options)).records;
  const PAD = '.'.repeat(211);
  const COPIES = 5000;
  /** Compares as text, which is far quicker than `toEqual` on this many. */
  const expectCopies = (rows, copy) =>
    expect(JSON.stringify(rows) === JSON.stringify(many(copy, COPIES).flat())).toBe(true);

  test('what a split cuts is whole: a character, a CRLF, a quoted row, a quote inside a cell', async () => {
    const cells = ['😀é'.repeat(20), `x\r\n${'2,fake\r\n'.repeat(12)}`, '5" nail'];
    const path = scratchFile('a.csv', [
      'n,text\r',
      ...many(`1,${cells[0]}\r\n1,"${cells[1]}"\r\n1,${cells[2]}\r`, COPIES),
    ]);
    expectCopies(
      await rowsOf(readCsv(path, { splitSize: 50_021 })),
      cells.map((text) => ({ n: 1, text })),
    );
  });

  test('files are matched by column name, each without its byte order mark and with all its gzip members', async () => {
    const plain = scratchFile('a.csv', [`${BOM}"city",n`, ...many(`${PAD},1`, COPIES / 2)]);
    const zipped = join(scratchFolder(), 'b.csv.gz');
    const members = [`${BOM}n,city\n1`, `,${PAD}\n`, `1,${PAD}\n`.repeat(COPIES / 2 - 1)];
    writeFileSync(zipped, Buffer.concat(members.map((member) => gzipSync(member))));
    expectCopies(await rowsOf(readCsv([plain, zipped]).rebalance()), [{ city: PAD, n: 1 }]);
    const lacking = scratchFile('c.csv', ['city', 'Rome']);
    await expect(readCsv([plain, zipped, lacking]).count(options)).rejects.toThrow(`${lacking} has no column 'n'`);
  });

  test('U+2028 ends no JSON line, and a last one that is cut short is reported or skipped', async () => {
    const record = { text: `a\u2028${PAD}` };
    const path = scratchFile('a.jsonl', [...many(JSON.stringify(record), COPIES), '{"text":"a']);
    await expect(readJsonl(path).collect(options)).rejects.toMatchObject({ place: { line: COPIES + 1 } });
    expectCopies(await rowsOf(readJsonl(path, { onBadRow: 'skip' })), [record]);
  });

  test('the first bad row is reported by its line, and when they are skipped the others are whole', async () => {
    const lines = ['n,text', ...many(`1,${PAD}`, COPIES)].toSpliced(4999, 0, `1,2,${PAD}`);
    for (const [line, file] of [
      [5000, lines],
      [5, lines.toSpliced(4, 0, '1')],
    ]) {
      const path = scratchFile('a.csv', file);
      await expect(readCsv(path).collect(options)).rejects.toMatchObject({ code: 'BAD_ROW', place: { line } });
      expectCopies(await rowsOf(readCsv(path, { onBadRow: 'skip' })), [{ n: 1, text: PAD }]);
    }
  });

  test('an unclosed quote stops at the limit, and names its line', async () => {
    const path = scratchFile('a.csv', ['n,text', ...many(`1,${PAD}`, COPIES)].with(9, '1,"x'));
    await expect(readCsv(path, { maxRecordSize: '256KiB' }).collect(options)).rejects.toMatchObject({
      message: expect.stringContaining('maxRecordSize'),
      place: { line: 10 },
    });
  });

  test.each(['csv', 'parquet'])('a field and a type that show late are kept in %s, or named', async (format) => {
    const input = scratchFile('a.jsonl', [...many('{"a":1}'), '{"a":"x","b":2}']);
    const output = join(scratchFolder(), `out.${format}`);
    const outcome = await readJsonl(input)
      .write(output, options)
      .then(
        () => rowsOf(read(output, format === 'csv' ? { types: 'string' } : {}).filter((row) => row.b)),
        (error) => error,
      );
    if (Array.isArray(outcome)) expect(outcome.map(({ b }) => Number(b))).toEqual([2]);
    else expect([outcome.message, existsSync(output)]).toEqual([expect.stringMatching(/'[ab]'/), false]);
  });

  test.each(['007', 'seven'])(
    '%s after 200,000 numbers makes them text, and a sum an error with its line',
    async (cell) => {
      const path = scratchFile('a.csv', ['n', ...many('7'), cell, ...many('7', 50_000)]);
      const distinct = await readCsv(path).distinct().collect(options);
      expect(new Set(distinct.map(({ n }) => n))).toEqual(new Set(['7', cell]));
      await expect(
        readCsv(path)
          .aggregate({ total: sum('n') })
          .collect(options),
      ).rejects.toMatchObject({
        place: { file: path, line: 200_002 },
      });
    },
  );

  test('7.4 after 200,000 of 7 is a key of its own', async () => {
    const path = scratchFile('a.csv', ['n', ...many('7'), '7.4', ...many('7', 50_000)]);
    expect(await readCsv(path).groupBy('n').count().sortBy('n').collect(options)).toEqual([
      { n: 7, count: 250_000 },
      { n: 7.4, count: 1 },
    ]);
  });

  test('a gzip file that is cut short or has a wrong checksum gives no output', async () => {
    const whole = gzipSync(`n\n${many('7').join('\n')}\n`);
    const wrong = Buffer.from(whole);
    wrong[wrong.length - 8] ^= 1;
    for (const bytes of [whole.subarray(0, -5), wrong]) {
      const [input, output] = ['a.csv.gz', 'out.csv'].map((name) => join(scratchFolder(), name));
      writeFileSync(input, bytes);
      await expect(readCsv(input).write(output, options)).rejects.toThrow('damaged or cut short');
      expect(existsSync(output)).toBe(false);
    }
  });
});
