import { expect, test } from 'vitest';
import { inFlagTerms } from './flag-names.ts';

test("a writer's option is not taken for the reader's of the same name", () => {
  expect(inFlagTerms("`format`, `types: { a: 'json' }`", 'output')).toBe('--to, --out-types a=json');
});

test.each([
  ['`dateFormat`', '--date-format'],
  ['`keepEmptyRows: true`', '--keep-empty-rows'],
  ['`header: false`', '--no-header'],
  ['`skip: 2`', '--skip 2'],
  ["`delimiter: ';'`", "--delimiter ';'"],
  ["`thousands: ','`", '--thousands ,'],
  ["`thousands: '\\''`", "--thousands ''\\'''"],
  ["`onBadRow: 'skip'`", '--on-bad-row skip'],
  ["`nulls: ['n/a', 'a,b']`", "--nulls 'n/a,a\\,b'"],
  ["`types: { zip: 'string', 'Order Id': 'number?' }`", "--types 'zip=string,Order Id=number?'"],
  ['a cell with `ticks`', 'a cell with `ticks`'],
])('%s becomes %s', (message, expected) => {
  expect(inFlagTerms(`Try ${message}.`)).toBe(`Try ${expected}.`);
});
