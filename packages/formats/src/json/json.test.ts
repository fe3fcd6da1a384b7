import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { failure, read, rowsOf, write } from '../formats.fixture.ts';

// The twins of the kernels for JSON are `JSON.parse` and `JSON.stringify`.

const text = fc.string({
  unit: fc.constantFrom(...'a"\\/\n\t\b\0\x1fé\u2028😀', '\ud800', '\udc00', 'longer than sixteen bytes'),
  maxLength: 14,
});
const name = fc.constantFrom('a', 'b', 'c', 'é', '', '__proto__', 'q"', '7');
const number = fc.oneof(fc.integer(), fc.double({ min: -1e15, max: 1e15, noNaN: true }));
const objectOf = (item) => fc.array(fc.tuple(name, item), { maxLength: 5 }).map(Object.fromEntries);
const { value } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    number,
    text,
    fc.boolean(),
    fc.constant(null),
    fc.array(tie('value'), { maxLength: 3 }),
    objectOf(tie('value')),
  ),
}));
const regular = fc.record(
  { a: fc.option(number), b: fc.option(text), c: value },
  { requiredKeys: [], noNullPrototype: true },
);
const flat = fc.oneof(number, fc.constantFrom('', 'a', 'é and more than sixteen bytes', 'q"', null, true, false));
const alike = fc.record({ a: flat, 'a name of over sixteen bytes': flat, b: flat }, { noNullPrototype: true });
const records = fc.oneof(
  ...[regular, alike, objectOf(value), value].map((record) => fc.array(record, { maxLength: 20 })),
);
const reading = fc.record({ bytes: fc.constantFrom(40, 300, 1e6, 1e6), stream: fc.boolean() });
const asciiOnly = (json) =>
  json.replace(/[\x80-\uffff]/g, (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, '0')}`);
const spaced = (v) => JSON.stringify(v).replace(/(?<="):|,(?=")/g, '$& ');
const spellings = [
  (v) => JSON.stringify(v),
  spaced,
  (v) => asciiOnly(JSON.stringify(v, null, '\t').replaceAll('\n', ' ')),
];

describe('JSON Lines', () => {
  test('reads what JSON.parse reads, and skips just the lines that it refuses', async () => {
    const slip = fc.tuple(fc.nat(), fc.nat(), fc.nat(1), fc.constantFrom('', ...'{}[]",:\\ 0.-etu'));
    const members = fc.option(fc.subarray(['a', 'b', 'é', '__proto__']), { freq: 2 });
    const property = fc.asyncProperty(
      records,
      fc.constantFrom(...spellings),
      fc.array(slip, { maxLength: 6 }),
      members,
      reading,
      fc.constantFrom('\n', '\r\n'),
      async (values, spell, slips, fields, how, lineEnd) => {
        const spelt = values.map((each) => [...spell(each)]);
        for (const [line, at, cut, put] of slips)
          spelt[line % spelt.length]?.splice(at % spelt[line % spelt.length].length, cut, put);
        const lines = spelt.map((line) => line.join('')).filter((line) => !/(?<![.\d])\d{16}/.test(line));
        const [expected, badLines] = [[], []];
        lines.forEach((line, i) => {
          try {
            if (line.trim() !== '') expected.push(JSON.parse(line));
          } catch {
            badLines.push(i + 1);
          }
        });
        const { rows, skipped } = await read(
          'jsonl',
          lines.join(lineEnd),
          { onBadRow: 'skip' },
          { ...how, members: fields },
        );
        const used = (record) =>
          fields && record && Object.getPrototypeOf(record) === Object.prototype
            ? Object.entries(record)
                .filter(([key]) => fields.includes(key))
                .sort(([a], [b]) => (a < b ? -1 : 1))
            : record;
        expect(JSON.stringify(rows.map(used))).toBe(JSON.stringify(expected.map(used)));
        expect(skipped.map(({ line }) => line)).toEqual(badLines);
      },
    );
    await fc.assert(property, { seed: 1, numRuns: 800 });
  });

  test('writes what JSON.stringify writes', async () => {
    const property = fc.asyncProperty(records, async (values) => {
      const expected = values.map((each) => `${JSON.stringify(each)}\n`).join('');
      expect(String(await write('jsonl', [values]))).toBe(expected);
    });
    await fc.assert(property, { seed: 2, numRuns: 300 });
  });

  test('flat records come as columns, and an absent field stays absent', async () => {
    const batches = [];
    const file = '{"a":1,"c":"x"}\n{"a":2,"b":null,"c":"y"}\n';
    await read(
      'jsonl',
      file,
      {},
      { onBatch: ({ shape, columns }) => batches.push([shape.fields, columns.map(({ kind }) => kind)]) },
    );
    expect(batches).toEqual([
      [
        ['a', 'b', 'c'],
        ['f64', 'f64', 'utf8'],
      ],
    ]);
    expect(await rowsOf('jsonl', file, {}, { members: ['b'] })).toStrictEqual([{}, { b: null }]);
  });

  test('an integer past 2^53 keeps every digit, in and out', async () => {
    const file = '{"id":9007199254740993,"in":[-9007199254740992]}\n{"id":9007199254740991,"in":"007"}\n';
    const rows = await rowsOf('jsonl', file);
    expect(rows).toEqual([
      { id: 2n ** 53n + 1n, in: [-(2n ** 53n)] },
      { id: 2 ** 53 - 1, in: '007' },
    ]);
    expect(String(await write('jsonl', [rows]))).toBe(file);
  });

  test('U+2028 is no line end, and a byte order mark is dropped', async () => {
    for (let bytes = 1; bytes < 20; bytes++)
      expect(await rowsOf('jsonl', '\ufeff{"a":"x\u2028y"}\n\n', {}, { bytes })).toEqual([{ a: 'x\u2028y' }]);
  });

  test('a file whose first line is longer than its head is not said to be empty', async () => {
    const { rows, notes } = await read('jsonl', `{"a":"${'x'.repeat(3_000_000)}"}\n`);
    expect([rows.length, notes]).toEqual([1, []]);
  });

  test('a last line that is cut short is an error, though the field that is read is whole', async () => {
    const error = await failure(read('jsonl', '{"a":1}\n{"a":2,"b":"x', {}, { members: ['a'], bytes: 5 }));
    expect([error.code, error.place.line]).toEqual(['BAD_ROW', 2]);
  });

  test('nesting has a limit that can be raised', async () => {
    const deep = `{"a":${'['.repeat(599)}${']'.repeat(599)}}`;
    expect((await failure(read('jsonl', deep, { maxDepth: 599 }))).message).toMatch(/line 1: .*599 deep.*`maxDepth`/);
    expect(JSON.stringify(await rowsOf('jsonl', deep, { maxDepth: 600 }))).toBe(`[${deep}]`);
  });

  test('dates, bytes, maps and sets are written as JSON can hold them', async () => {
    const record = {
      at: new Date(0),
      bytes: new Uint8Array([1]),
      map: new Map([[1, 2n]]),
      set: new Set('a'),
      nan: Number.NaN,
      never: new Date(Number.NaN),
    };
    expect(String(await write('jsonl', [[record]]))).toBe(
      '{"at":"1970-01-01T00:00:00.000Z","bytes":"AQ==","map":[[1,2]],"set":["a"],"nan":null,"never":null}\n',
    );
  });

  test.each([
    [Infinity, 'null', 'Infinity'],
    [[Number.NaN, { x: -Infinity }], '[null,{"x":null}]', '[NaN,{"x":-Infinity}]'],
    [Float32Array.of(Infinity), '[null]', '[Infinity]'],
  ])('%s is written only as nonFinite says', async (v, asNull, asItIs) => {
    for (const format of ['jsonl', 'json']) {
      for (const options of [{}, { dateFormat: 'YYYY' }]) {
        const message = expect.stringMatching(/'v' for out.json.*`nonFinite: 'null'`/);
        expect(await failure(write(format, [[{ v }]], options))).toMatchObject({ code: 'BAD_VALUE', message });
      }
      expect(await failure(write(format, [[v, 'other']]))).toMatchObject({ code: 'BAD_VALUE' });
      expect(String(await write(format, [[{ v }]], { nonFinite: 'null' }))).toContain(`{"v":${asNull}}`);
      expect(String(await write(format, [[{ v }]], { nonFinite: 'literal' }))).toContain(`{"v":${asItIs}}`);
    }
    expect(String(await write('text', [[{ v }]]))).toBe(`{"v":${asItIs}}\n`);
  });
});

describe('a JSON array', () => {
  test('is read in any layout, and written from any tasks', async () => {
    const property = fc.asyncProperty(
      records,
      fc.constantFrom(0, 2, '\t'),
      fc.nat(20),
      reading,
      async (values, indent, cut, how) => {
        const json = JSON.stringify(values);
        expect(JSON.stringify(await rowsOf('json', `\ufeff${JSON.stringify(values, null, indent)}`, {}, how))).toBe(
          json,
        );
        expect(JSON.stringify(JSON.parse(await write('json', [values.slice(0, cut), values.slice(cut)])))).toBe(json);
      },
    );
    await fc.assert(property, { seed: 3, numRuns: 150 });
  });

  test('may be far longer than a record, or be objects one after another', async () => {
    const values = Array.from({ length: 20_000 }, (_, id) => ({ id }));
    expect(await rowsOf('json', JSON.stringify(values), { maxRecordSize: 1000 }, { bytes: 50_000 })).toEqual(values);
    expect(await rowsOf('json', '{\n"a":1\n}\n{"a":2}{"a":3}')).toEqual([{ a: 1 }, { a: 2 }, { a: 3 }]);
  });

  test.each([
    ['[\n{"a":\n1},\n\n{"a":x}\n]', 5, 'not valid JSON'],
    ['[\n{"a":1}\n{"a":2}\n]', 2, 'not valid JSON'],
    ['[\n{"a":1},\n{"a":2}', 3, 'cut short'],
    ['[1]\n[2]', 2, 'JSON Lines'],
  ])('that is broken names its own line: %j', async (file, line, words) => {
    for (const bytes of [3, 1000]) {
      const error = await failure(read('json', file, {}, { bytes }));
      expect([error.place.line, error.message]).toEqual([line, expect.stringContaining(words)]);
    }
  });
});
