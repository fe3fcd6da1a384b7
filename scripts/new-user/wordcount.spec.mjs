import { writeFileSync } from 'node:fs';
import { counter, loadJob, range } from 'millrace';
import { expect, test, vi } from 'vitest';
import wordCount from './wordcount.ts';

writeFileSync('line.txt', 'to be or not to be\n');
const twice = (words) => words.filter(({ n }) => n === 2).sortBy('word');

test('a job module is a function, and can also be loaded for all cores', async () => {
  const expected = [
    { word: 'be', n: 2 },
    { word: 'to', n: 2 },
  ];
  expect(await twice(wordCount(['line.txt'])).collect()).toStrictEqual(expected);
  expect(await twice(await loadJob('wordcount.ts', ['line.txt'])).collect()).toStrictEqual(expected);
});

test('a function can use a mock and what the test has imported', async () => {
  const spy = vi.fn();
  const counted = range(3).map((n) => {
    spy(n);
    counter('seen').add(1);
    return n;
  });
  expect((await counted.write('numbers.txt')).counters).toEqual({ seen: 3 });
  expect(spy.mock.calls).toEqual([[0], [1], [2]]);
});
