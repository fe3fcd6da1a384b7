import fc from 'fast-check';
import { expect, it } from 'vitest';
import { rangeBounds } from './range-bounds.ts';

function packed(all) {
  let end = 0;
  return { bytes: Uint8Array.from(all.flat()), bounds: Int32Array.from([[], ...all], ({ length }) => (end += length)) };
}

const keys = (...bytes) => packed(bytes.map((byte) => [byte]));
const bounds = (...bytes) => bytes.map((byte) => Uint8Array.of(byte));

it('cuts by the rows that keys stand for, in byte order', () => {
  const samples = [
    { keys: keys(130, 200), weight: 4 },
    { keys: keys(1, 2, 3, 4), weight: 1 },
  ];
  expect(rangeBounds(samples, 3)).toEqual(bounds(4, 130));
});

it('repeats a hot key, and has no bounds for no sample', () => {
  expect(rangeBounds([{ keys: keys(1, 5, 5, 5, 5, 5, 5, 9), weight: 1 }], 4)).toEqual(bounds(5, 5, 5));
  expect(rangeBounds([], 4)).toEqual([]);
});

it('merges any samples: with a partition for each key, the bounds are the keys in order', () => {
  const inOrder = (all) => all.toSorted((a, b) => Buffer.compare(Buffer.from(a), Buffer.from(b)));
  const check = (samples) => {
    const all = inOrder(samples.flat());
    const weighted = samples.map((sample) => ({ keys: packed(inOrder(sample)), weight: 1 }));
    expect(rangeBounds(weighted, all.length).map((bound) => [...bound])).toEqual(all.slice(0, -1));
  };
  fc.assert(fc.property(fc.array(fc.array(fc.array(fc.constantFrom(0, 1, 200), { maxLength: 3 }))), check), {
    seed: 1,
  });
});
