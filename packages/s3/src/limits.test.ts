import { expect, test } from 'vitest';
import { parseLocation } from './location.ts';
import { MOST_PARTS, partSize } from './part-sizes.ts';

test("parts stay within S3's limits, and reach 5 TiB", () => {
  const sizes = Array.from({ length: MOST_PARTS }, (_, i) => partSize(i));
  expect(Math.min(...sizes)).toBeGreaterThanOrEqual(5 * 2 ** 20);
  expect(Math.max(...sizes)).toBeLessThanOrEqual(5 * 2 ** 30);
  expect(sizes.reduce((a, b) => a + b)).toBeGreaterThanOrEqual(5 * 2 ** 40);
});

test('a key is taken as it is written', () => {
  expect(parseLocation('s3://b/a%20b?c#d/@e:f')).toEqual({ Bucket: 'b', Key: 'a%20b?c#d/@e:f' });
  expect(parseLocation('s3://b')).toEqual({ Bucket: 'b', Key: '' });
});

test.each(['s3://', 's3://id:opensesame@b/k', 's3://id:opensesame/x@b/k'])('%s is refused, and not repeated', (url) => {
  expect(() => parseLocation(url)).toThrow(/s3:\/\/bucket\/key/);
  expect(() => parseLocation(url)).not.toThrow(/opensesame/);
});
