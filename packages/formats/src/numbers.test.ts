import fc from 'fast-check';
import { expect, test } from 'vitest';
import { read, rowsOf, write } from './formats.fixture.ts';

// The twins of the kernels for numbers are JavaScript's own `Number` and `String`.

let state = 1;
function random() {
  state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
  return state / 2 ** 32;
}
const upTo = (limit) => Math.floor(random() * limit);
const digits = (count) => Array.from({ length: count }, () => upTo(10)).join('');

function decimalText() {
  const whole = random() < 0.3 ? '0' : `${1 + upTo(9)}${digits(upTo(15))}`;
  const fraction = random() < 0.2 ? '' : `.${'0'.repeat(random() < 0.2 ? upTo(6) : 0)}${digits(1 + upTo(20))}`;
  const exponent = random() < 0.85 ? '' : `${['e', 'E-', 'e+'][upTo(3)]}${upTo(30)}`;
  return `${random() < 0.3 ? '-' : ''}${whole}${fraction}${exponent}`;
}

const firstDifference = (got, expected, inputs) => inputs.find((_, i) => !Object.is(got[i], expected[i]));

test('decimals of every length are read exactly as Number reads them', async () => {
  const ties = [
    '4503599627370496.5',
    '4503599627370497.5',
    '1125899906842624.125',
    '9007199254740991',
    '-0',
    '-0.0',
    '5e-324',
  ];
  const texts = [...ties, ...Array.from({ length: 60_000 }, decimalText)];
  const expected = texts.map(Number);
  const csv = await rowsOf('csv', `n\n${texts.join('\n')}`, { columns: { n: 'number' } });
  expect(
    firstDifference(
      csv.map(({ n }) => n),
      expected,
      texts,
    ),
  ).toBeUndefined();
  expect(firstDifference(await rowsOf('jsonl', texts.join('\n')), expected, texts)).toBeUndefined();
  expect(firstDifference((await rowsOf('jsonl', `[${texts}]`))[0], expected, texts)).toBeUndefined();
});

test('what only looks like a number is a bad row', async () => {
  const characters = fc.constantFrom(...'0019.-+e /:');
  const texts = fc.sample(fc.string({ unit: characters, minLength: 1, maxLength: 7 }), { seed: 1, numRuns: 4000 });
  const isNumber = (text) => text.trim() !== '' && Number.isFinite(Number(text));
  const options = { columns: { n: 'number' }, onBadRow: 'skip', skip: 0 };
  const { rows, skippedCount } = await read('csv', `k,n\n${texts.map((text) => `k,${text}`).join('\n')}`, options);
  expect(rows.map(({ n }) => n)).toEqual(texts.filter(isNumber).map(Number));
  expect(skippedCount).toBe(texts.length - rows.length);
});

test('numbers are written exactly as String writes them', async () => {
  const full = () => random() + random() / 2 ** 32;
  const edges = [0, -0, Number.NaN, 1 / 0, -1 / 0, 0.1 + 0.2, 1e21, 5e-324, 2 ** 53];
  for (let power = -25; power < 55; power++) {
    for (const base of [2 ** power, Number(`1e${power}`)])
      edges.push(base, base * (1 + 2 ** -52), base * (1 - 2 ** -53));
  }
  const values = [
    ...edges,
    ...Array.from({ length: 30_000 }, () => Number(decimalText())),
    ...Array.from({ length: 60_000 }, () => (full() - 0.5) * 10 ** (upTo(24) - 7)),
    ...Array.from({ length: 10_000 }, () => upTo(1e6) / 2 ** upTo(30)),
  ];
  const lines = String(await write('text', [values])).split('\n');
  expect(firstDifference(lines, values.map(String), values)).toBeUndefined();
});
