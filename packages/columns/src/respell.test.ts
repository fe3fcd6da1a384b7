import fc from 'fast-check';
import { expect, test } from 'vitest';
import { respelled } from './respell.ts';

test.each([
  ['2024-01-01T00:30:00+01:00', '0000-00-00 00:00:00', '2023-12-31 23:30:00'],
  ['2024-01-01 12:00', '0000-00-00T00:00:00.000-0330', '2024-01-01T08:30:00.000-0330'],
  ['2024-01-01T12:00:00.120000100Z', '0000-00-00T00:00:00.000+02', '2024-01-01T14:00:00.1200001+02'],
  ['2024-01-01T12:00:00.000Z', '0000-00-00 00:00', '2024-01-01 12:00'],
  ['2024-01-01T12:00:05', '0000-00-00 00:00', '2024-01-01 12:00:05'],
  ['2024-01-01', '0000-00-00T00:00:00Z', '2024-01-01T00:00:00Z'],
  ['2024-01-01T01:00:00+01:00', '0000-00-00', '2024-01-01'],
  ['FALSE', 'True', 'False'],
  ['true', 'FALSE', 'TRUE'],
])('%s, written like %s, is %s', (cell, like, expected) => {
  expect(respelled(cell, like)).toBe(expected);
});

test.each(['', 'n/a', 'TRUE', '2023-02-30T00:00:00', '0000-00-00T00:00:00', '9999-12-31T23:00:00-05:00'])(
  "'%s' stays as it is among times",
  (cell) => expect(respelled(cell, '0000-00-00 00:00:00')).toBe(cell),
);

test('respelled times have the order of their instants', () => {
  const time = fc.tuple(fc.integer({ min: 0, max: 40 }), fc.constantFrom(0, 500, 1000), fc.integer({ min: 0, max: 9 }));
  const instant = ([minutes, ms]) => Date.UTC(2023, 11, 31, 23, 40 + minutes, 0, ms);
  const written = (each) => new Date(instant(each) + each[2] * 3_600_000).toISOString().replace('Z', `+0${each[2]}:00`);
  const likes = fc.constantFrom('0000-00-00', '0000-00-00 00:00', '0000-00-00T00:00:00', '0000-00-00 00:00:00.000000');
  const property = fc.property(time, time, likes, (a, b, like) => {
    const [left, right] = [a, b].map((each) => respelled(written(each), like));
    expect(Number(left > right) - Number(left < right)).toBe(Math.sign(instant(a) - instant(b)));
  });
  fc.assert(property, { seed: 18, numRuns: 500 });
});
