import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import * as millrace from 'millrace';
import { expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';
import { onModel } from './runs.fixture.ts';
import { cases } from './seeds.fixture.ts';

const { aggregator, count, countDistinct, desc, first, from, last, lead, list, max, mean, median, min } = millrace;
const { range, read, readCsv, rolling, stddev, sum } = millrace;
const INLINE = { executor: 'inline', onReport() {} };
const HOUR = 3_600_000;

const rows = fc.array(
  fc.record({ k: fc.option(fc.nat(1), { freq: 9 }), t: fc.option(fc.nat(9), { freq: 9 }), v: fc.option(fc.nat(5)) }),
  { minLength: 1, maxLength: 14, size: 'max' },
);
const clocks = fc.constantFrom(
  { time: (t) => t, span: (n) => n },
  { time: (t) => BigInt(t), span: (n) => n },
  { time: (t) => new Date(t * HOUR), span: (n) => `${n}h` },
);
const setOf = (records, { time }) =>
  from(records.map((row, id) => ({ id, ...row, t: row.t === null ? null : time(row.t) })));
const rounded = (records) =>
  JSON.stringify(records, (_, v) =>
    typeof v === 'number' ? Number(v.toFixed(9)) : typeof v === 'bigint' ? `${v}n` : v,
  );
async function agrees(set) {
  expect(rounded(await set.collect(INLINE))).toBe(rounded(await onModel(set).collect()));
}

test("joinAsOf gives the model's rows", () => {
  const options = fc.record({
    on: fc.constantFrom('k', undefined),
    type: fc.constantFrom('inner', 'left'),
    direction: fc.constantFrom('backward', 'forward', 'nearest'),
    tolerance: fc.option(fc.nat(2), { nil: undefined, freq: 2 }),
  });
  const holds = fc.asyncProperty(rows, rows, clocks, options, (lefts, rights, clock, { tolerance, ...rest }) => {
    const given = { ...rest, at: 't', tolerance: tolerance === undefined ? undefined : clock.span(tolerance) };
    const joined = setOf(lefts, clock).joinAsOf(setOf(rights, clock), given);
    // A filter on the right side's fields must not choose among its rows before the join does.
    return agrees(joined.filter((row) => row.v_right !== 3).sortBy('id'));
  });
  return fc.assert(holds, { seed: 22, numRuns: cases(60), includeErrorInReport: true });
});

test("rolling gives the model's values, for every aggregator", () => {
  const ids = aggregator({
    init: () => [],
    add: (all, row) => [...all, row.id],
    merge: (a, b) => Object.assign(a, [...a, ...b]),
  });
  const all = [
    count(),
    ids,
    ...[count, countDistinct, sum, mean, min, max, first, last, median, stddev, list].map((of) => of('v')),
  ];
  const holds = fc.asyncProperty(
    rows,
    clocks,
    fc.integer({ min: 1, max: 4 }),
    fc.boolean(),
    (records, clock, n, down) => {
      const frames = [{ rows: n }, { range: clock.span(n) }];
      const functions = frames.flatMap((frame) => all.map((each) => rolling(each, frame)));
      const named = Object.fromEntries([...functions, lead('v')].map((fn, i) => [`f${i}`, fn]));
      return agrees(
        setOf(records, clock)
          .groupBy('k')
          .sortGroup(down ? desc('t') : 't')
          .window(named)
          .sortBy('id'),
      );
    },
  );
  return fc.assert(holds, { seed: 22, numRuns: cases(30), includeErrorInReport: true });
});

test('one key, and one run of ties, may be larger than the budget', async () => {
  const small = { parallelism: 1, memory: '4MiB' };
  const ticks = range(300_000).map((i) => ({ t: i < 250_000 ? 0 : i, n: 1, pad: 'x'.repeat(30) }));
  const counted = ticks
    .groupBy([])
    .sortGroup('t')
    .window({ near: rolling(sum('n'), { range: 10 }) });
  expect(await counted.aggregate({ all: sum('near'), pad: min('pad') }).collect(small)).toMatchObject([
    { all: 250_000 ** 2 + 50_000 * 10 - 45 },
  ]);

  const thirds = range(100_000).map((i) => ({ t: 3 * i, from: 3 * i }));
  const joined = range(300_000)
    .map((t) => ({ t }))
    .joinAsOf(thirds, { at: 't', direction: 'nearest' });
  const gaps = joined
    .groupBy({ gap: (row) => row.t - row.from })
    .count()
    .sortBy('gap');
  expect(await gaps.collect(small)).toEqual(
    [-1, 0, 1, 2].map((gap, i) => ({ gap, count: [99_999, 100_000, 100_000, 1][i] })),
  );
});

test('a hot key is not split among tasks, and a later join takes no right rows away', async () => {
  const quotes = range(600_000).map((t) => ({ k: t % 10 === 0 ? t % 997 : 0, t, price: t, pad: `${t}`.padEnd(60) }));
  const trades = range(1000).map((i) => ({ k: 0, t: i * 600 + 1 }));
  const priced = trades.joinAsOf(quotes, { on: 'k', at: 't' });
  const options = { parallelism: 2, memory: '64MiB' };
  expect(await priced.aggregate({ n: count(), pad: min('pad') }).collect(options)).toMatchObject([{ n: 1000 }]);
  const wanted = priced.join(from([{ price: 2 }, { price: 601 }]), { on: 'price' });
  expect(await wanted.map((row) => row.t).collect(options)).toEqual([601]);
});

test('times that are text count as instants, across a change of clocks, and money adds up exactly', async () => {
  const path = join(scratchFolder(), 'night.csv');
  writeFileSync(
    path,
    'at,paid\n2024-10-27T02:10:00+01:00,0.20\n2024-10-27T02:30:00+02:00,0.10\n2024-10-27T02:40:00+01:00,0.70\n',
  );
  for (const night of [readCsv(path), readCsv(path, { types: { paid: 'decimal(9,2)' } })]) {
    const sums = night
      .groupBy([])
      .sortGroup('at')
      .window({ hour: rolling(sum('paid'), { range: '1h' }) });
    expect((await sums.collect()).map(({ hour }) => hour)).toEqual([0.1, 0.3, 0.9]);
    const before = night.joinAsOf(
      night.filter((row) => row.paid < 0.15),
      { at: 'at', tolerance: '1h' },
    );
    expect((await before.collect()).map(({ paid }) => paid).sort()).toEqual([0.1, 0.2]);
  }
});

test('a value that has left the frame leaves no trace', async () => {
  const values = from([Infinity, 1e300, 1e150, 1, 2].map((v) => ({ v })));
  const sums = await values
    .groupBy([])
    .window({ s: rolling(sum('v'), { rows: 2 }) })
    .collect();
  expect(sums.map(({ s }) => s)).toEqual([Infinity, Infinity, 1e300, 1e150, 3]);
});

test.each([
  ['a plain number for times', { t: new Date(0) }, { t: new Date(0) }, 7, /length of time/],
  ['a length of time for numbers', { t: 1 }, { t: 1 }, '7d', /plain number/],
  ['dates against text', { t: new Date(0) }, { t: 'soon' }, undefined, /text/],
])('joinAsOf refuses %s', async (_, left, right, tolerance, message) => {
  await expect(
    from([left])
      .joinAsOf(from([right]), { at: 't', tolerance })
      .collect(INLINE),
  ).rejects.toThrow(message);
});

test('a frame must make sense', () => {
  expect(() => rolling(count(), { range: '1.5h' })).toThrow(/whole number of ms/);
  expect(() => rolling(count(), { rows: 1, range: 1 })).toThrow(/either/);
  expect(() =>
    from([])
      .groupBy([])
      .window({ n: rolling(count(), { range: 1 }) }),
  ).toThrow(/sortGroup/);
});

test('distances between plain decimals of a CSV file are exact', async () => {
  const prices = readCsv(scratchFile('prices.csv', ['p', '0.1', '0.3', '0.4', '1.1']));
  const steps = readCsv(scratchFile('steps.csv', ['p,step', '0.1,1', '0.8,2']));
  const joined = await prices.joinAsOf(steps, { at: 'p', tolerance: 0.3 }).sortBy('p').collect(INLINE);
  expect(joined.map(({ step }) => step)).toEqual([1, 1, 1, 2]);
  const frames = prices
    .groupBy([])
    .sortGroup('p')
    .window({ n: rolling(count(), { range: 0.2 }) });
  expect((await frames.collect(INLINE)).map(({ n }) => n)).toEqual([1, 1, 2, 1]);
});

test("joinAsOf orders JSON's times by time, whatever their offsets and digits", async () => {
  const file = (times) =>
    read(
      scratchFile(
        'times.jsonl',
        times.map((at, n) => JSON.stringify({ at, n })),
      ),
    );
  const lefts = file(['2024-03-01T10:00:00Z', '2024-03-01T12:00:00.5Z']);
  const rights = file(['2024-03-01T10:30:00+01:00', '2024-03-01T12:00:00Z']);
  const joined = await lefts.joinAsOf(rights, { at: 'at' }).sortBy('n').collect(INLINE);
  expect(joined.map((row) => [row.at, row.n_right])).toEqual([
    ['2024-03-01T10:00:00Z', 0],
    ['2024-03-01T12:00:00.5Z', 1],
  ]);
});

test.each([
  ['10/1/2024', '9/1/2024', /dateFormat/],
  ['$100', '$9', /mostly numbers/],
])('joinAsOf refuses %s and %s, whose text is in another order', async (left, right, message) => {
  const [lefts, rights] = [left, right].map((cell) => readCsv(scratchFile('at.csv', ['at,n', `${cell},1`])));
  await expect(lefts.joinAsOf(rights, { at: 'at' }).collect(INLINE)).rejects.toThrow(message);
});

test("a range over JSON's times follows them across a change of clocks", async () => {
  const times = ['2024-11-03T01:10:00-08:00', '2024-11-03T01:40:00-07:00', '2024-11-03T01:50:00-07:00'];
  const rows = read(
    scratchFile(
      'times.jsonl',
      times.map((at, id) => JSON.stringify({ at, id })),
    ),
  );
  const frames = rows
    .groupBy([])
    .sortGroup('at')
    .window({ n: rolling(count(), { range: '25m' }) });
  expect((await frames.sortBy('id').collect(INLINE)).map(({ n }) => n)).toEqual([2, 1, 2]);
});

test('a joinAsOf without a key can be grouped as a whole', async () => {
  const joined = from([1, 4, 6].map((t) => ({ t }))).joinAsOf(from([0, 5].map((t) => ({ t, v: t + 1 }))), { at: 't' });
  const whole = joined.groupBy([]).sortGroup('t');
  await agrees(whole.window({ recent: rolling(sum('v'), { rows: 2 }) }));
  expect(await joined.aggregate({ v: sum('v') }).collect(INLINE)).toEqual([{ v: 8 }]);
});
