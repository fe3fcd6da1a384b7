import { describeFunction } from '@millrace/compiler';
import { dateOfTicks } from '@millrace/core';
import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import { runDriver } from '../harness.fixture.ts';
import { fold } from './fold.ts';

const asObject = ([k, n, tag]) => ({ k, n, tag });
const asTuple = (row) => row;
const ordinary = fc.constantFrom(0, 1, -2, 0.1, 1e16, Infinity);
const odd = fc.oneof(ordinary, fc.constantFrom(-0, Number.NaN, null, '3'));
const rowsOf = (n) => fc.array(fc.tuple(fc.constantFrom('a', 'b'), n, fc.string()), { minLength: 1, maxLength: 12 });

/** Checks a reduce against calling it. Rows with only `plainValues` get no function to call. */
async function compare(source, make, plainValues, wildValues) {
  const fn = new Function(`return ${source}`)();
  const key = make === asObject ? { kind: 'field', name: 'k' } : { kind: 'index', index: 0 };
  const how = { kind: 'reduce', fn: { ...describeFunction(fn, 'reduce'), id: 0 } };
  const node = { kind: 'fold', phase: 'complete', strategy: 'hash', key: { form: 'single', parts: [key] }, fold: how };
  const check = async (rows, fns) => {
    const groups = [...new Set(rows.map(([k]) => k))].map((k) => rows.filter((row) => row[0] === k));
    const expected = groups.map((group) => group.map((row) => make([...row])).reduce((a, b) => fn(a, b)));
    expect((await runDriver(fold, node, [rows.map(make)], { fns, batchRows: 3 })).records).toEqual(expected);
  };
  await fc.assert(
    fc.asyncProperty(rowsOf(plainValues), rowsOf(wildValues), async (plain, wild) => {
      await check(plain, []);
      await check([...plain, ...wild], [fn]);
    }),
    { seed: 5, numRuns: 25 },
  );
}

it.each([
  ['(a, b) => ({ k: a.k, n: a.n + b.n, tag: b.tag })', asObject],
  ['(a, b) => ({ ...b, n: Math.max(a.n, b.n) })', asObject],
  ['(a, b) => ({ ...a, n: a.n < b.n ? a.n : b.n })', asObject],
  ['(a, b) => { a.n = b.n >= a.n ? b.n : a.n; a.tag = b.tag; return a; }', asObject],
  ['(a, b) => { const k = a.k, n = a.n + b.n; return { k, n, tag: b.tag }; }', asObject],
  ['(a, b) => { if (b.n > a.n) a.n = b.n; return a; }', asObject],
  ['(a, b) => { const low = b[1]; if (a[1] >= low) { a[1] = low; } return a; }', asTuple],
  ['(a, b) => { b[1] += a[1]; return b; }', asTuple],
  ['([k, m, tag], [, n]) => [k, Math.min(m, n), tag]', asTuple],
  ['(a, b) => (a.n < b.n ? a : b)', asObject],
  ['(a, b) => (a[1] >= b[1] ? a : b)', asTuple],
])('%s gives what calling it gives, and ordinary numbers need no call', (source, make) =>
  compare(source, make, ordinary, odd),
);

const microseconds = (ticks) => dateOfTicks({ kind: 'timestamp', unit: 'us', zoned: true }, ticks);

describe.each([
  '(a, b) => (b.n > a.n ? b : a)',
  '(a, b) => { if (a.n < b.n) return a; else return b; }',
  '(a, b) => ({ k: a.k, n: a.n > b.n ? a.n : b.n, tag: b.tag })',
])('%s compares as JavaScript does', (source) => {
  it.each([
    ['times, by whole milliseconds', [-1001, -1000, -1, 0, 1100, 1900, 2000].map(microseconds), [null, 1, new Date(1)]],
    ['bigints', [-1n, 2n ** 60n, 2n ** 60n + 1n], [null, 0.5, Number.NaN, '3']],
    ['text', ['', '10', '9', 'a', 'ab'], ['\uff5e', '\u{1f600}', 9, null]],
  ])('%s', (_, plain, wild) =>
    compare(source, asObject, fc.constantFrom(...plain), fc.constantFrom(...plain, ...wild)),
  );
});
