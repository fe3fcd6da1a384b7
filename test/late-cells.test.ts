// A cell that first shows past the sample gives the right result, or an error that names the cure.
import { countDistinct, max, min, read } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile } from './files.fixture.ts';

const ROWS = 4000;
/** Past the head of the file, and in neither its middle nor its end. */
const LATE = 1100;
const pad = 'x'.repeat(200);

/** A file whose `v` is `usual(id)`, but for the `late` cells, whose `kind` is 'odd'. */
function lateIn(format, usual, late, options = {}) {
  const rows = Array.from({ length: ROWS }, (_, id) => {
    const odd = late[id - LATE];
    return { id, kind: odd === undefined ? 'usual' : 'odd', v: odd ?? usual(id), pad };
  });
  const lines =
    format === 'csv'
      ? ['id,kind,v,pad', ...rows.map((row) => Object.values(row).join())]
      : rows.map((row) => JSON.stringify(row));
  return read(scratchFile(`late.${format}`, lines), options);
}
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
    if (format === 'csv') expect(await one(other.union(rows.select('v')), countDistinct('v'))).toBe(1);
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
