import { expect, it } from 'vitest';
import { rangeBounds } from './range-bounds.ts';

const keys = (...bytes) => bytes.map((byte) => String.fromCharCode(byte));
const bounds = (...bytes) => bytes.map((byte) => Uint8Array.of(byte));

it('cuts by the rows that keys stand for, in byte order', () => {
  const samples = [
    { keys: keys(200, 130), weight: 4 },
    { keys: keys(4, 3, 2, 1), weight: 1 },
  ];
  expect(rangeBounds(samples, 3)).toEqual(bounds(4, 130));
});

it('repeats a hot key, and has no bounds for no sample', () => {
  expect(rangeBounds([{ keys: keys(1, 5, 5, 5, 5, 5, 5, 9), weight: 1 }], 4)).toEqual(bounds(5, 5, 5));
  expect(rangeBounds([], 4)).toEqual([]);
});
