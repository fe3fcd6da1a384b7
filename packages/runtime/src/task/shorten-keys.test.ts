import { expect, it } from 'vitest';
import { shortenKeys } from './shorten-keys.ts';

function shortened(texts) {
  const ends = [0];
  for (const text of texts) ends.push(ends.at(-1) + text.length);
  const { bytes, bounds } = shortenKeys({ bytes: Buffer.from(texts.join('')), bounds: Int32Array.from(ends) });
  return texts.map((_, i) => Buffer.from(bytes.subarray(bounds[i], bounds[i + 1])).toString());
}

const padded = (prefix, count) => Array.from({ length: count }, (_, n) => `${prefix}${n}`.padEnd(100, 'x'));

it('keeps of each key a prefix that compares with its neighbours as the whole key does', () => {
  const hot = 'hot'.repeat(30);
  const keys = ['', 'a', 'aa', ...padded('b', 3000), hot, hot, ...padded('p'.repeat(60), 3000)].sort();
  const short = shortened(keys);
  expect(short.filter((key, i) => !keys[i].startsWith(key))).toEqual([]);
  const rises = (list) => list.slice(1).map((key, i) => key > list[i]);
  expect(rises(short)).toEqual(rises(keys));
  expect(short.filter((key) => key.startsWith('hot'))).toEqual([hot, hot]);
  expect(Math.max(...short.filter((key) => key[0] === 'b').map((key) => key.length))).toBeLessThan(16);
});

it('leaves a small sample as it is', () => {
  const keys = padded('b', 100).sort();
  expect(shortened(keys)).toEqual(keys);
});
