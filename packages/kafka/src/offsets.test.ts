import { expect, test } from 'vitest';
import { EARLIEST, fixSpans, LATEST } from './offsets.ts';

/** Partition 1 has lost its first records, and has some at time 2000 that are not committed yet. */
const ANSWERS = { [EARLIEST]: [0, 5, 0], [LATEST]: [10, 20, 0], 1000: [4, 5, -1], 2000: [-1, 25, -1] };

async function spans(options) {
  const fixed = await fixSpans({ topic: 't', ...options }, async (time) => ANSWERS[time]);
  return fixed.map(({ from, to }) => `${from}-${to}`).join(' ');
}

test.each([
  [{}, '0-10 5-20 0-0'],
  [{ from: { 0: 10 } }, '10-10 5-20 0-0'],
  [{ from: new Date(1000) }, '4-10 5-20 0-0'],
  [{ from: new Date(2000) }, '10-10 20-20 0-0'],
  [{ to: new Date(1000) }, '0-4 5-5 0-0'],
  [{ from: { 0: 7 }, to: new Date(1000) }, '7-7 5-5 0-0'],
  [{ to: { 0: 3, 1: 6, 2: 0 } }, '0-3 5-6 0-0'],
])('%j reads %s', async (options, expected) => {
  expect(await spans(options)).toBe(expected);
});

test.each([
  [{ from: { 1: 4 } }, /before 5 have been deleted/],
  [{ from: { 0: 11 } }, /ends at 10/],
  [{ from: { 3: 0 } }, /partitions are 0 to 2/],
  [{ to: { 0: 3 } }, /none for 1/],
  [{ from: { 0: 4 }, to: { 0: 3, 1: 6, 2: 0 } }, /`to` is only 3/],
  [{ from: new Date(2000), to: new Date(1000) }, /after `to`/],
])('%j is refused', async (options, message) => {
  await expect(spans(options)).rejects.toThrow(message);
});
