import { expect, test } from 'vitest';
import { dateTrunc } from './date-trunc.ts';

test.each([
  ['2024-08-18T10:20:30.456Z', 'year', undefined, '2024-01-01T00:00Z'],
  ['2024-08-31T10:20:30.456Z', 'quarter', undefined, '2024-07-01T00:00Z'],
  ['2024-08-18 10:20:30', 'week', undefined, '2024-08-12T00:00Z'],
  ['2024-08-18T00:20+0200', 'day', undefined, '2024-08-17T00:00Z'],
  [-1, 'second', undefined, '1969-12-31T23:59:59Z'],
  [new Date('2024-08-18T10:20:30Z'), 'minute', undefined, '2024-08-18T10:20Z'],
  ['2024-08-18T10:20Z', 'hour', 'Asia/Kolkata', '2024-08-18T15:00+05:30'],
  // The month began in winter time.
  ['2024-03-31T12:00Z', 'month', 'Europe/Oslo', '2024-03-01T00:00+01:00'],
  // The clocks showed this hour twice.
  ['2024-10-27T02:30+02:00', 'hour', 'Europe/Oslo', '2024-10-27T02:00+02:00'],
  ['2024-10-27T02:30+01:00', 'hour', 'Europe/Oslo', '2024-10-27T02:00+01:00'],
  // One day had no midnight, and another had two.
  ['2018-11-04T12:00-02:00', 'day', 'America/Sao_Paulo', '2018-11-04T01:00-02:00'],
  ['2023-11-05T12:00-05:00', 'day', 'America/Havana', '2023-11-05T00:00-04:00'],
])('%s starts its %s in %s at %s', (at, unit, timeZone, start) => {
  expect(dateTrunc('at', unit, { timeZone })({ at })).toEqual(new Date(start));
});

test('a missing time gives null', () => expect(dateTrunc('at', 'day')({})).toBeNull());

test.each(['3/4/2024', '2024-02-30', '2024-01-01T25:00', '', true])('%j is refused, not guessed at', (at) => {
  expect(() => dateTrunc('at', 'day')({ at })).toThrow(/needs a Date, ISO 8601 text/);
});
