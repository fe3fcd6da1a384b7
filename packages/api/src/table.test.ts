import { expect, test } from 'vitest';
import { formatTable } from './table.ts';

const linesOf = async (records, width = 80) => (await formatTable(records, { width })).split('\n');

test('numbers go right, and wide characters count double', async () => {
  expect(
    await linesOf([
      { city: '東京都', n: 5 },
      { city: 'Oslo', n: 120, at: new Date(0) },
    ]),
  ).toEqual([
    'city      n  at',
    '──────  ───  ────────────────────────',
    '東京都    5  null',
    'Oslo    120  1970-01-01T00:00:00.000Z',
  ]);
});

test('arrays get numbered columns, and other values one column', async () => {
  expect(await linesOf([['a', { b: 1 }]])).toEqual(['0  1', '─  ────────', 'a  { b: 1 }']);
  expect(await linesOf(['a', 1])).toEqual(['value', '─────', 'a', '1']);
  expect(await linesOf([])).toEqual(['(no rows)']);
});

test('the widest columns are cut first, then the last are left out and named', async () => {
  const row = { id: 1, text: 'x'.repeat(50), more: 'y'.repeat(50) };
  expect((await linesOf([row], 32))[2]).toBe(` 1  ${'x'.repeat(12)}…  ${'y'.repeat(12)}…`);
  expect((await linesOf([row], 20)).slice(2)).toEqual([` 1  ${'x'.repeat(15)}…`, '1 more: more']);
});

test('control characters are spelled out', async () => {
  expect((await linesOf(['a\nb\u001b[2J']))[2]).toBe('a\\nb\\u001b[2J');
});
