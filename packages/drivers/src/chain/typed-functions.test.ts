import { recordsOf } from '@millrace/columns';
import { Decimal, dateText, TYPES, truncateDate, typedDate } from '@millrace/core';
import fc from 'fast-check';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { cases } from '../../../../test/seeds.fixture.ts';
import { runChain } from './chain.fixture.ts';
import { chain } from './chain.ts';
import { STORAGES, typedInput } from './typed-input.fixture.ts';

const oneOf = fc.constantFrom;
const DAY = 86_400_000;
const NANOS = { kind: 'timestamp', unit: 'ns', zoned: true };
const TYPES_OF_FIELDS = {
  i: TYPES.int32,
  id: TYPES.int64,
  big: TYPES.bigint,
  f: TYPES.float32,
  price: { kind: 'decimal', precision: 10, scale: 2 },
  fine: { kind: 'decimal', precision: 38, scale: 18 },
  day: TYPES.date,
  at: TYPES.timestamp,
  nanos: NANOS,
};

const MILLIS = [0, -1, DAY, Date.UTC(2024, 1, 29, 23, 59, 59, 999), Date.UTC(1900, 2, 1), Date.UTC(2024, 2, 1)];
const word = oneOf(
  '',
  'a',
  'NO',
  'SE',
  'constructor',
  'a-1 b',
  'é 2',
  '12.5',
  '-0',
  ' 7',
  '0x1f',
  'x@y.z',
  '\u{1F600}',
);
const plain = { noNullPrototype: true };
const FIELDS = {
  i: oneOf(0, 1, 2, -3, 24),
  id: oneOf(0, 5, 2 ** 53 - 1, 2n ** 53n + 1n, -(2n ** 63n)),
  big: oneOf(0n, 5n, -7n, 2n ** 62n),
  f: oneOf(0, 0.5, -2.25, Math.fround(0.1)),
  price: oneOf('0.00', '0.05', '0.07', '19.90', '-1.10', '24.00').map(Decimal.parse),
  fine: oneOf('0.050000000000000000', '1.500000000000000000', '-24.000000000000000000').map(Decimal.parse),
  day: oneOf(0, -1, 1, 19_782, 19_783, -800_000, 3_000_000).map((days) => typedDate(TYPES.date, days * DAY)),
  at: fc.tuple(oneOf(...MILLIS), oneOf(0, 1000, 999_000)).map((time) => typedDate(TYPES.timestamp, ...time)),
  nanos: fc.tuple(oneOf(...MILLIS), oneOf(0, 1)).map((time) => typedDate(NANOS, ...time)),
  ok: fc.boolean(),
  s: word,
  iso: oneOf(
    ...['2024-02-29', '2023-02-29', '2024-03-01T10:30:00Z', '1969-12-31T23:59:59.9999-01:30', '2024-03-01T10:30'],
    ...['2024-03-01T24:00:00Z', '0001-01-01T00:00:00.5Z', '2024-03-01T10:30:00.250+14:00', 'March 1, 2024'],
  ),
  tags: fc.array(word, { maxLength: 3 }),
  items: fc.array(fc.record({ n: fc.option(oneOf(1, 2, 2.5)), w: word }, plain), { maxLength: 3 }),
  o: fc.record({ n: oneOf(1, 2), in: fc.option(fc.record({ w: word }, plain), { freq: 3 }) }, plain),
};
const nullable = Object.fromEntries(
  Object.entries(FIELDS).map(([name, value]) => [name, fc.option(value, { freq: 4 })]),
);
const input = fc.record({
  records: fc.oneof(
    ...[FIELDS, FIELDS, nullable].map((fields) => fc.array(fc.record(fields, plain), { minLength: 1, maxLength: 9 })),
  ),
  storages: fc.array(oneOf(...Object.keys(STORAGES)), { minLength: 1, maxLength: 4 }),
  batchRows: oneOf(3, 9),
});

const OUTSIDE = {
  START: new Date(Date.UTC(2024, 1, 29)),
  NEVER: new Date(Number.NaN),
  SET: new Set(['NO', 'a', 5, 5n, null, 0.05]),
  LIST: ['SE', '', 2, Number.NaN, undefined],
  MAP: new Map([
    ['NO', 1.25],
    [2, 7],
    [null, 0],
  ]),
  RATES: { NO: 0.25, SE: 0.2, 2: 1, null: 3 },
  NAMES: { NO: { name: 'Norway' }, a: 'letter' },
  PAIR: /^(\w+)[-@ ](\w)?/,
  NAMED: /^(?<head>\w+)\b\W(?<tail>\w)?/,
  DAYS: ['Su', 'Mo', 'Tu'],
  truncateDate,
  twice: (n) => n * 2,
  sizeOf(n = 1) {
    switch (n) {
      case 0:
      case 1:
        return 'small';
      case 2:
        break;
      default:
        if (n < 0) throw new RangeError(`${n} is negative`);
    }
    let size = 'large';
    if (n > 20) size += '!';
    return size;
  },
  letters(text) {
    let count = 0;
    for (const letter of text) if (letter > 'Z') count++;
    return count;
  },
};
const functionOf = (text) =>
  new Function(...Object.keys(OUTSIDE), `'use strict'; return ${text}`)(...Object.values(OUTSIDE));

const source = (strings, ...holes) => fc.tuple(...holes).map((parts) => String.raw({ raw: strings.raw }, ...parts));
const deep = { maxDepth: 2, depthIdentifier: 'expression' };
const comparison = oneOf('<', '<=', '>', '>=', '===', '!==', '==', '!=');
const { num, str, any, list } = fc.letrec((tie) => {
  const [num, str, bool, date, any, list] = ['num', 'str', 'bool', 'date', 'any', 'list'].map(tie);
  const parts = oneOf('FullYear', 'Month', 'Date', 'Day', 'Hours', 'Minutes', 'Seconds', 'Milliseconds');
  const bound = oneOf(
    '0',
    '0.05',
    '0.07',
    '24',
    '5n',
    '9007199254740993n',
    '2 ** 53',
    'NaN',
    '-Infinity',
    'null',
    '"5"',
  );
  return {
    num: fc.oneof(
      deep,
      oneOf(
        'r.i',
        'r.id',
        'r.big',
        'r.f',
        'r.price',
        'r.fine',
        'r.o.n',
        'r.o?.in?.w.length',
        'r.items[0]?.n',
        '2',
        '0.05',
      ),
      source`(${num} ${oneOf('+', '-', '*', '/', '%', '>>', '??', '||')} ${num})`,
      source`(${date} - ${date})`,
      source`${date}.${fc.oneof(oneOf('getTime', 'valueOf'), source`get${oneOf('UTC', 'UTC', '')}${parts}`)}()`,
      source`${oneOf('Number', '+', '-', 'Math.round', 'twice', 'Date.parse', 'MAP.get', 'parseInt', 'parseFloat')}(${any})`,
      source`RATES[${any}]`,
      source`letters(${str})`,
      source`parseInt(${str}, ${oneOf('10', '16')})`,
      source`${str}.${oneOf('indexOf', 'lastIndexOf')}(${oneOf('"2"', '" "', '""', '"-0"', 'r.s')})`,
      source`${list}.length`,
      source`(${bool} ? ${num} : ${num})`,
      oneOf('sets.limits[0]', 'r.items.reduce((sum, { n }) => sum + n, r.i)', '(r.big % 4n)'),
    ),
    date: fc.oneof(
      deep,
      oneOf('r.day', 'r.at', 'r.nanos', 'r.day', 'r.at', 'START', 'NEVER', 'new Date(r.iso)'),
      source`new Date(${any})`,
      source`truncateDate(${fc.oneof(date, oneOf('r.iso', 'r.i'))}, ${oneOf('"month"', '"week"', '"hour"')}, ${oneOf('undefined', '"America/New_York"')})`,
      source`(${bool} ? ${date} : ${fc.oneof(date, oneOf('null'))})`,
    ),
    str: fc.oneof(
      deep,
      oneOf('r.s', 'r.s', 'r.iso', 'r.tags[0]', 'r.o.in.w', 'NAMES[r.s]?.name', '"NO"'),
      source`${date}.toISOString()`,
      source`${oneOf('String', 'typeof ', 'encodeURIComponent')}(${any})`,
      source`sizeOf(${num})`,
      source`${str}.${oneOf('padStart(3)', 'toLowerCase()', 'replace(/\\D/g, "")', 'replaceAll("-", "+")', 'match(PAIR)?.[2]')}`,
      source`PAIR.exec(${str})${oneOf('[1]', '?.[2]', '?.input')}`,
      source`${list}.${oneOf('at(-1)', 'join()', 'find((w) => w > r.s)')}`,
      source`NAMED.exec(${str})${oneOf('.groups.head', '?.groups.tail', '?.groups?.constructor', '?.groups', '?.length')}`,
      source`(${str}.match(${oneOf('NAMED', 'PAIR')}) ?? ${oneOf('[]', '{ groups: {} }')})${oneOf('[1]', '.groups?.head', '.index', '.slice(1)[1]')}`,
      source`${str}.split("-"${oneOf('', ', 1', ', -1')}).${oneOf('pop()', 'shift()', 'at(1)')}`,
      source`DAYS[${any}]`,
      source`(${str} + ${any})`,
      source`(${bool} ? ${str} : ${str})`,
    ),
    bool: fc.oneof(
      deep,
      oneOf('r.ok', 'true', '("n" in r.o)', '(r.day instanceof Date)'),
      source`(${num} ${comparison} ${fc.oneof(num, bound)})`,
      source`(${date} ${comparison} ${fc.oneof(date, bound)})`,
      source`(${any} ${comparison} ${any})`,
      source`${oneOf('SET.has', 'LIST.includes', 'MAP.has', 'PAIR.test', 'r.tags.includes', 'sets.limits.includes')}(${any})`,
      source`${list}.${oneOf('some', 'every')}((w) => w ${comparison} ${any})`,
      source`(${bool} ${oneOf('&&', '||')} ${any})`,
      source`(!${any})`,
      source`(${any} in RATES)`,
      source`Array.isArray(${any})`,
    ),
    any: fc.oneof(num, str, bool, date, oneOf('null', 'undefined', 'r.absent', 'r.o', 'r.tags')),
    list: fc.oneof(
      deep,
      oneOf('r.tags', 'r.items.map((item) => item.w)', 'LIST', '(r.tags ?? [])', '[r.s, r.i]', 'sets.limits'),
      source`r.items.filter((item) => item.n ${comparison} ${num}).map(({ n, w }) => ${oneOf('n', 'w', 'w + n')})`,
      source`${list}.slice(${oneOf('1', '-2', '0, -1', '1, 9', '2, 1')})`,
      source`${list}.map(${oneOf('String', 'twice', '(w, i) => w + i', '(w) => w?.length')})`,
    ),
  };
});

const made = fc.oneof(
  any,
  source`({ ...r, s: ${any}, z: ${any} })`,
  source`[${any}, ${list}]`,
  source`({ inner: { n: ${num}, s: ${str} }, ...r.o })`,
  source`(${any} ? { n: ${any} } : ${oneOf('{ n: r.price }', '{ m: 1 }', 'r.o')})`,
);
const step = fc.oneof(
  fc.tuple(oneOf('filter'), source`(r, sets) => ${any}`),
  fc.tuple(oneOf('map'), source`(r, sets) => ${made}`),
  fc.tuple(oneOf('map'), source`({ tags, absent = 4, ...r }, sets) => [absent, ${any}]`),
  fc.tuple(
    oneOf('flatMap'),
    fc.oneof(
      source`(r, sets) => ${list}`,
      source`(r, sets) => (${any} ? r.items : [])`,
      source`(r, sets) => r.items.map((item) => ({ ...item, v: ${any} }))`,
    ),
  ),
);

/** Equal only for values that are alike in every way that the engine stores. */
function spelt(value) {
  if (value instanceof Date) return `date ${dateText(value)}`;
  if (value instanceof Decimal) return `decimal ${value}`;
  if (Array.isArray(value)) return value.map(spelt);
  if (typeof value !== 'object' || value === null) return value;
  return Object.entries(value).map(([name, member]) => ({ [name]: spelt(member) }));
}

const LIMITS = [2, 0.05, 'NO'];

async function run(steps, { records, ...storage }, compile, seen = []) {
  async function* watched(node, inputs, context) {
    for await (const batch of chain(node, inputs, context)) {
      seen.push({ types: batch.columns.map(({ type }) => type), exact: recordsOf(context.arena, batch, 'exact') });
      yield batch;
    }
  }
  const batches = typedInput(records, { types: TYPES_OF_FIELDS, ...storage });
  const sets = steps[0].length > 2 ? [LIMITS] : [];
  return runChain(steps, batches, { compile, sets, driver: watched });
}

describe('functions of typed columns', () => {
  it('give what calling them gives, or the same error, for every type and storage', async () => {
    const numRuns = cases(400);
    let [succeeded, neverCalled] = [0, 0];
    await fc.assert(
      fc.asyncProperty(step, input, async ([kind, text], given) => {
        const steps = [[kind, functionOf(text), 'limits']];
        const outcomeOf = (compile) =>
          run(steps, given, compile).then(
            ({ records, calls }) => ({ result: spelt(records), calls }),
            (error) => ({ result: error.message }),
          );
        const { result, calls } = await outcomeOf(true);
        expect(result).toEqual((await outcomeOf(false)).result);
        if (calls) succeeded++;
        if (calls?.[0] === 0) neverCalled++;
      }),
      { seed: 7, numRuns },
    );
    expect(succeeded).toBeGreaterThan(numRuns / 2);
    expect(neverCalled).toBeGreaterThan(succeeded * 0.85);
  });

  const sale = {
    i: 7,
    price: Decimal.parse('19.90'),
    fine: Decimal.parse('1.000000000000000001'),
    at: typedDate(TYPES.timestamp, 0, 123_000),
    s: 'x y',
  };
  const sales = { records: [sale, { ...sale, i: 8, price: null }] };
  const PRICE = TYPES_OF_FIELDS.price;

  it.each([
    '(r) => ({ ...r, s: encodeURIComponent(r.s) })',
    '({ s, ...rest }) => ({ ...rest, s: s.replace(" ", "%20") })',
    '(r) => ({ i: r.i, price: r.price, fine: r.i > 0 ? r.fine : null, at: r.at, s: "x%20y" })',
    '(r) => ({ ...r, s: Math.random() < 2 ? "x%20y" : "" })',
    '(r) => { r.s = escape(r.s); return r; }',
  ])('keep the types and digits of what %s copies', async (text) => {
    for (const compile of [true, false]) {
      const seen = [];
      await run([['map', functionOf(text)]], sales, compile, seen);
      expect(seen[0].types).toEqual([TYPES.int32, PRICE, TYPES_OF_FIELDS.fine, TYPES.timestamp, TYPES.string]);
      expect(spelt(seen[0].exact)).toEqual(spelt(sales.records.map((each) => ({ ...each, s: 'x%20y' }))));
    }
  });

  it('keep a decimal that has a default, and not one that is computed', async () => {
    for (const compile of [true, false]) {
      const seen = [];
      await run([['map', (r) => [r.price ?? 0, r.price * 1]]], sales, compile, seen);
      expect(seen[0].types).toEqual([PRICE, TYPES.float64]);
      expect(spelt(seen[0].exact)).toEqual([
        ['decimal 19.90', 19.9],
        ['decimal 0.00', 0],
      ]);
    }
  });

  it('refuse to round a decimal whose whole record goes to code that cannot be read', async () => {
    const copy = (r) => JSON.parse(JSON.stringify(r));
    for (const compile of [true, false]) {
      await expect(run([['map', copy]], sales, compile)).rejects.toThrow(/1\.000000000000000001 in 'fine'.*`types`/);
      const { records } = await run(
        [
          ['map', ({ fine }) => ({ n: fine * 2 })],
          ['map', copy],
        ],
        sales,
        compile,
      );
      expect(records).toEqual([{ n: 2 }, { n: 2 }]);
    }
  });

  it('run once for each entry of a dictionary that rows reach, whatever they contain', async () => {
    const records = Array.from({ length: 600 }, (_, i) => ({ s: ['ab', 'Cd', null, 'EF'][i % 4], i }));
    const small = ({ s }) => {
      let count = 0;
      for (const letter of s) if (letter > 'Z') count++;
      return count;
    };
    const steps = [
      ['filter', (r) => r.s !== null],
      ['map', small],
    ];
    const outcome = await run(steps, { records, storages: ['dictionary', 'flat'], batchRows: 100 }, true);
    expect(outcome).toEqual({ records: records.filter(steps[0][1]).map(small), calls: [0, 3] });
  });

  it.each(['America/New_York', 'Australia/Lord_Howe', 'Pacific/Apia'])('read the local clock in %s', async (zone) => {
    const hours = [...Array(9000).keys()].map((hour) => Date.UTC(2011, 0, 1, hour, 40));
    const dates = [...hours, Date.UTC(1850, 0, 1), Date.UTC(1883, 10, 18, 17)].map((millis) => new Date(millis));
    const parts = (d) => [d.getFullYear(), d.getDate(), d.getDay(), d.getHours(), d.getMinutes(), d.getSeconds()];
    vi.stubEnv('TZ', zone);
    onTestFinished(() => void vi.unstubAllEnvs());
    expect(await runChain([['map', parts]], dates)).toEqual({ records: dates.map(parts), calls: [0] });
  });

  it('match regular expressions as JavaScript does', async () => {
    const atom = oneOf('a', 'b', '.', '\\d', '\\S', '\\W', '[^a]', '[a-c1]', '\\.', ' ', 'é');
    const repeat = oneOf('', '', '', '*', '+', '?', '*?', '+?', '{2}', '{1,2}', '{2,}?');
    const { pattern } = fc.letrec((tie) => ({
      part: fc.oneof(
        { maxDepth: 2 },
        source`${atom}${repeat}`,
        source`${atom}${repeat}`,
        oneOf('^', '$', '\\b'),
        source`${oneOf('', '.*', '[^A]+')}${oneOf('ab1', 'aab', 'b\\d ', '.a.')}`,
        source`(${oneOf('', '', '?:')}${tie('pattern')})${oneOf('', '', '', '?', '?', '{1}', '{2}')}`,
        source`(${tie('pattern')}|${tie('pattern')})`,
      ),
      pattern: fc.array(tie('part'), { minLength: 1, maxLength: 3 }).map((parts) => parts.join('')),
    }));
    const text = fc.array(oneOf('a', 'a', 'b', 'A', '1', ' ', '.', '\n', 'ab1 .'.repeat(4)), { maxLength: 5 });
    const texts = fc.array(
      fc.tuple(text, oneOf('', '', '', 'é')).map(([parts, last]) => parts.join('') + last),
      { minLength: 9 },
    );
    await fc.assert(
      fc.asyncProperty(pattern, oneOf('', 'i', 's', 'u'), texts, async (body, flags, strings) => {
        const fn = functionOf(`(s) => {
          const match = /${body}/${flags}.exec(s);
          const replaced = [s.replace(/${body}/g${flags}, ''), s.replace(/${body}/${flags}, '<>')];
          return [/${body}/${flags}.test(s), match?.[0], match?.[1], match?.[2], replaced[0], replaced[1]];
        }`);
        expect(await runChain([['map', fn]], strings)).toEqual({ records: strings.map(fn), calls: [0] });
      }),
      { seed: 8, numRuns: 200 },
    );
  });
});
