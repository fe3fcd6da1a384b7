// A cell that first shows past the sample gives the right result, or an error that names the cure.
import { createReadStream, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { countDistinct, from, max, min, read } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';

const ROWS = 4000;
/** Past the head of the file, and in neither its middle nor its end. */
const LATE = 1100;
const pad = 'x'.repeat(200);

/** A file whose `v` is `usual(id)`, but for the `late` cells, whose `kind` is 'odd'. */
function lateFile(format, usual, late, length = ROWS, at = LATE) {
  const rows = Array.from({ length }, (_, id) => {
    const odd = late[id - at];
    return { id, kind: odd === undefined ? 'usual' : 'odd', v: odd ?? usual(id), pad };
  });
  const lines =
    format === 'csv'
      ? ['id,kind,v,pad', ...rows.map((row) => Object.values(row).join())]
      : rows.map((row) => JSON.stringify(row));
  return scratchFile(`late.${format}`, lines);
}
const lateIn = (format, usual, late, options = {}) => read(lateFile(format, usual, late), options);
const refusal = (code, ...words) => ({ code, message: expect.stringMatching(new RegExp(words.join('.*'), 's')) });
const one = async (set, aggregator) => (await set.aggregate({ it: aggregator }).collect())[0].it;

describe.each(['csv', 'jsonl'])('times in %s', (format) => {
  test.each([
    ['a zoned time among unzoned ones', '2024-01-01T10:00:00', '2024-01-01T11:00:00+05:00'],
    ['another layout', '2024-01-01 10:00:00', '2024-01-01T09:00:00'],
  ])('%s is put in order by time', async (_, usual, earlier) => {
    const rows = lateIn(format, () => usual, [earlier]);
    expect(await one(rows, min('v'))).toBe(earlier);
    expect((await rows.sortBy('v').collect())[0].id).toBe(LATE);
  });

  test('another offset is the same key', async () => {
    const rows = lateIn(format, () => '2024-01-01T10:00:00Z', ['2024-01-01T11:00:00+01:00']);
    const other = lateIn(format, () => '2024-01-01T10:00:00Z', [])
      .limit(1)
      .select('v');
    expect(await one(rows, countDistinct('v'))).toBe(1);
    expect(await one(other.union(rows.select('v')), countDistinct('v'))).toBe(1);
    expect(await rows.distinct('v').count()).toBe(1);
    expect(await rows.join(other, { on: 'v' }).count()).toBe(ROWS);
    expect(await other.join(rows, { on: 'v' }).count()).toBe(ROWS);
    const streamed = [];
    for await (const row of rows.distinct('v')) streamed.push(row.id);
    expect(streamed).toEqual([0]);
  });

  test('a grouping is refused only if one time has two spellings', async () => {
    const usual = (id) => new Date(id * 1000).toISOString();
    const groups = (late) => lateIn(format, usual, [late]).groupBy('v').count().count();
    await expect(groups('1970-01-01T01:50:00+01:00')).rejects.toMatchObject(
      refusal('AMBIGUOUS_INPUT', '00:50:00', 'types'),
    );
    expect(await groups('2024-01-01T01:50:00+01:00')).toBe(ROWS);
  });
});

test('TRUE is the same key as true', async () => {
  const rows = lateIn('csv', (id) => id % 2 === 0, ['TRUE']);
  expect(await one(rows, countDistinct('v'))).toBe(2);
  await expect(rows.groupBy('v').count().collect()).rejects.toMatchObject(refusal('AMBIGUOUS_INPUT', 'boolean'));
});

const [isUsual, isAny] = [(row) => row.kind === 'usual', (row) => row.id >= 0];

test("text among JSON's numbers is not their maximum", async () => {
  const rows = lateIn('jsonl', (id) => id, ['7']);
  for (const set of [rows, rows.filter(isAny)])
    await expect(one(set, max('v'))).rejects.toMatchObject(refusal('TYPE_MISMATCH', "'7'", 'number\\?'));
  expect(await one(rows.filter(isUsual), max('v'))).toBe(ROWS - 1);
  expect(
    await one(
      lateIn('jsonl', (id) => id, ['7'], { types: { v: 'number?' } }),
      max('v'),
    ),
  ).toBe(ROWS - 1);
  expect(
    await one(
      lateIn('jsonl', (id) => id, ['none']),
      min('v'),
    ),
  ).toBe(0);
});

test.each([
  ["text among JSON's numbers", 'jsonl', (id) => id, '7', (row) => row.v + 1],
  ['an amount among markers', 'csv', (id) => (id % 9 ? id : 'NA'), '$5', (row) => row.v > 3],
  ['a marker among padded codes', 'csv', (id) => `0${id % 10}`, 'NA', (row) => row.v * 2],
])('%s is refused if it reaches a function that computes with it', async (_, format, usual, late, compute) => {
  const rows = lateIn(format, usual, [late]);
  const refused = refusal('TYPE_MISMATCH', `'${late.replace('$', '\\$')}'`, '[Nn]umber');
  for (const set of [rows, rows.filter(isAny)]) await expect(set.map(compute).collect()).rejects.toMatchObject(refused);
  expect(await rows.filter(isUsual).map(compute).collect()).toHaveLength(ROWS - 1);
});

test.each([
  ['in the sample', (id) => (id === 5 ? 'NA' : id), []],
  ['late too', (id) => id, ['NA']],
])('1.0 does not silently miss 1 in a join of text, where the marker is %s', async (_, usual, markers) => {
  const other = read(scratchFile('keys.csv', ['v,n', '1,1', '2,1', 'NA,1']));
  const joined = (late) =>
    lateIn('csv', usual, [...markers, late])
      .join(other, { on: 'v' })
      .count();
  await expect(joined('1.0')).rejects.toMatchObject(refusal('AMBIGUOUS_INPUT', "'1.0'", 'nulls'));
  expect(await joined('3.0')).toBe(3);
});

test('a default does not hide text from a maximum, and a test of its type does', async () => {
  const rows = lateIn('jsonl', (id) => id, ['7']);
  await expect(
    one(
      rows,
      max((row) => row.v ?? 0),
    ),
  ).rejects.toMatchObject(refusal('TYPE_MISMATCH', "'7'"));
  expect(
    await one(
      rows,
      max((row) => (typeof row.v === 'number' ? row.v : 0)),
    ),
  ).toBe(ROWS - 1);
});

test("a marker among JSON's numbers is not their maximum", async () => {
  for (const rows of [lateIn('jsonl', (id) => id, ['NA']), lateIn('jsonl', (id) => (id === 5 ? 'NA' : id), [])]) {
    await expect(one(rows, max('v'))).rejects.toMatchObject(refusal('TYPE_MISMATCH', "'NA'", '[Ff]ilter'));
    const numbers = rows.filter((row) => row.v !== 'NA');
    expect(await one(numbers, max('v'))).toBe(ROWS - 1);
    expect(await one(rows.limit(3), max('v'))).toBe(2);
  }
});

const [NOON, NOON_IN_OSLO, EARLIER] = [
  '2024-01-01T12:00:00Z',
  '2024-01-01T13:00:00+01:00',
  '2024-01-01T13:00:00+05:00',
];

function* nothing() {}

/** Ways to read a file, after which a survey of it is hard or impossible. Each gives a set for one action. */
const ways = {
  'behind a cache': (path) => read(path).cache(),
  'from a stream': (path, format) => read(createReadStream(path), { format }),
  'beside an iterator': (path) => read(path).join(from(nothing()), { on: 'id', type: 'anti' }),
  'behind a cache that keeps its bad rows': (path) =>
    read(path, { onBadRow: { writeTo: join(scratchFolder(), 'bad.jsonl') } }).cache(),
};

describe.each(['csv', 'jsonl'].flatMap((format) => Object.keys(ways).map((way) => [format, way])))(
  'a late spelling in %s %s',
  (format, way) => {
    const rows = (usual, ...late) =>
      ways[way](
        lateFile(format, () => usual, late),
        format,
      );

    test('is put in order, and matched, by value', async () => {
      expect(await one(rows('2024-01-01T12:00:00', EARLIER), min('v'))).toBe(EARLIER);
      expect((await rows('2024-01-01T12:00:00', EARLIER).sortBy('v').collect())[0].id).toBe(LATE);
      expect(await one(rows(NOON, NOON_IN_OSLO), countDistinct('v'))).toBe(1);
      const other = read(scratchFile('noon.csv', ['v', NOON]));
      expect(await rows(NOON, NOON_IN_OSLO).join(other, { on: 'v' }).count()).toBe(ROWS);
    });

    test('does not make two groups of one time', async () => {
      const groups = (late) => rows(NOON, late).groupBy('v').count().count();
      await expect(groups(NOON_IN_OSLO)).rejects.toMatchObject(refusal('AMBIGUOUS_INPUT', '13:00:00', 'types'));
      expect(await groups(EARLIER)).toBe(2);
    });

    test('is not looked for at the price of empty text, or of a time that is none', async () => {
      const usual = '2024-01-01 12:00:00';
      expect(await one(rows(usual, '0000-00-00 00:00:00'), min('v'))).toBe('0000-00-00 00:00:00');
      expect(await one(rows(usual, '0000-00-00 00:00:00'), max('v'))).toBe(usual);
      const other = read(scratchFile('empty.jsonl', ['{"v":""}', `{"v":"${usual}"}`]));
      const empty = format === 'csv' ? '""' : '';
      expect(await rows(usual, empty).join(other, { on: 'v' }).count()).toBe(ROWS);
    });

    test('leaves a late word, and a later nanosecond, a value of its own', async () => {
      const late = ['unknown', 'unknown', '2024-01-01T12:00:00.000000001Z', 'never'];
      expect(await one(rows(NOON, ...late), countDistinct('v'))).toBe(4);
      const sorted = await rows('2024-01-01T12:00:00', 'unknown').sortBy('v').collect();
      expect(sorted.at(-1).v).toBe('unknown');
    });
  },
);

test('a survey before the job keeps the bad rows that its cache has skipped', async () => {
  const writeTo = join(scratchFolder(), 'bad.jsonl');
  const cached = read(scratchFile('ragged.csv', ['id,n', '1,1', '2,2,2']), { onBadRow: { writeTo } }).cache();
  const joined = lateIn('csv', (id) => id, ['02134']).join(cached, { on: 'id' });
  expect(await joined.map((row) => typeof row.v).collect()).toEqual(['string']);
  expect(readFileSync(writeTo, 'utf8').trim().split('\n')).toHaveLength(1);
});

test('1.0 does not silently miss 1 behind a cache', async () => {
  const other = read(scratchFile('keys.csv', ['v,n', '1,1', '2,1', 'NA,1']));
  const rows = lateIn('csv', (id) => (id === 5 ? 'NA' : id), ['1.0']).cache();
  await expect(rows.join(other, { on: 'v' }).count()).rejects.toMatchObject(refusal('AMBIGUOUS_INPUT', "'1.0'"));
});

describe('a late cell in a nested field', () => {
  const nested = (usual, late) => lateIn('jsonl', () => ({ at: usual }), [{ at: late }]);
  const at = (row) => row.v.at;

  test('is put in order, and matched, by value', async () => {
    expect(await one(nested('2024-01-01T12:00:00', EARLIER), min(at))).toBe(EARLIER);
    expect(await one(nested(NOON, NOON_IN_OSLO), countDistinct(at))).toBe(1);
  });

  test('does not make two groups of one time', async () => {
    const groups = (late) => nested(NOON, late).groupBy(at).count().count();
    await expect(groups(NOON_IN_OSLO)).rejects.toMatchObject(refusal('AMBIGUOUS_INPUT', '13:00:00'));
    expect(await groups(EARLIER)).toBe(2);
  });

  test('is not the maximum if it is text', async () => {
    await expect(one(nested(10, '7'), max(at))).rejects.toMatchObject(refusal('TYPE_MISMATCH', "'7'", 'v.at'));
    expect(await one(nested(10, 70), max(at))).toBe(70);
  });
});

test('two large files of JSON that each write a time in their own way have it in common', async () => {
  const both = lateIn('jsonl', () => NOON, []).union(lateIn('jsonl', () => NOON_IN_OSLO, []));
  expect(await one(both, countDistinct('v'))).toBe(1);
});

describe('past the survey of a job that can run only once', () => {
  const [length, at] = [100_000, 90_000];
  const rows = (usual, late) => ways['beside an iterator'](lateFile('csv', usual, [late], length, at));

  test('a spelling is still matched by value', async () => {
    expect(
      await one(
        rows(() => NOON, NOON_IN_OSLO),
        countDistinct('v'),
      ),
    ).toBe(1);
  });

  test("a group's key is surveyed to the end", async () => {
    const groups = (late) =>
      rows(() => NOON, late)
        .groupBy('v')
        .count()
        .count();
    expect(await groups(EARLIER)).toBe(2);
    await expect(groups(NOON_IN_OSLO)).rejects.toMatchObject(refusal('AMBIGUOUS_INPUT', '13:00:00'));
  });

  test('an amount that a function would compare is refused', async () => {
    const large = rows((id) => (id % 9 ? id : 'NA'), '$5').filter((row) => row.v > 3);
    await expect(large.count()).rejects.toMatchObject(refusal('BAD_ROW', `line ${at + 2}`, "'\\$5'", 'number'));
  });
});
