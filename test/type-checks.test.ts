// What JavaScript would get wrong in silence is refused, and what works is not.
import { join } from 'node:path';
import {
  aggregator,
  countDistinct,
  counter,
  first,
  from,
  list,
  max,
  min,
  readCsv,
  readJsonl,
  readParquet,
  sum,
} from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFile, scratchFolder } from './files.fixture.ts';

const people = (options) =>
  readCsv(
    scratchFile('people.csv', [
      'zip,active,day,pop,price,kind,name,score,flag,code',
      '90210,true,2024-03-01,9,"1,674",number,Ada,,Y,007',
      '10001,false,2023-03-01,100,5,number,Bo,3,,012',
      '10002,false,2023-04-01,NA,7,missing,Cy,4,,013',
    ]),
    options,
  );

async function typed() {
  const path = join(scratchFolder(), 'typed.parquet');
  await from([{ id: 5, day: new Date('2024-03-01'), paid: true, sent: 'false', user: { name: 'Ada' } }]).write(path, {
    types: { id: 'bigint' },
  });
  return readParquet(path);
}

const ZIPS = new Set(['90210', '10001']);
const START = new Date('2024-01-01');
const HAS_TAX = false;
const seen = counter('seen');

const refusal = (code, text) => ({ code, message: expect.stringContaining(text) });

describe('a filter of a CSV file', () => {
  test.each([
    [
      (r) => r.zip === '90210',
      "Compare it with 90210, without quotes, or read the column with `types: { zip: 'string?' }`",
    ],
    [(r) => ZIPS.has(r.zip), "'zip' (numbers in"],
    [(r) => ['90210'].includes(r.zip), "with '90210'"],
    [(r) => r.zip === 90210n, "`types: { zip: 'bigint' }`"],
    [(r) => r.score !== '', 'An empty cell is null'],
    [(r) => r.active, "all text is true, even 'false'"],
    [({ active, zip }) => zip > 0 && !active, "Compare it with 'true'"],
    [(r) => r.active === true, "`types: { active: 'boolean?' }`"],
    [(r) => r.day >= START, 'Make a Date of it'],
    [(r) => r.zip >= '2024-01-01', 'No number is less or more'],
    [(r) => r.day > 2020, "cells such as '2024-03-01'"],
    [(r) => r.code === 7, "Compare it with '7'"],
    [(r) => r.pop * 2 > 10, "cells such as 'NA'"],
    [(r) => r.pop + 1 > 10, '`nulls`'],
    [(r) => r.code + 1 > 10, 'adds a number'],
    [(r) => r.code + r.zip > 10, 'adds a number'],
    [(r) => r.pop + r.price > 10, 'adds a number'],
    [(r) => (r.pop === 'NA' ? 0 : r.pop) + r.zip > 10, 'adds a number'],
    [(r) => r.pop > r.price, '10 comes before 9'],
    [(r) => r.pop !== null && r.pop * 2 > 10, "cells such as 'NA'"],
    [(r) => r.active !== null && r.active, 'all text is true'],
    [(r) => (r.pop ?? 0) + 1 > 10, '`nulls`'],
    [(r) => (r.price || 0) * 2 > 10, "cells such as '1,674'"],
    [(r) => r.zip > 0 && r.pop / 2 > 10, '`nulls`'],
    [(r) => r.price > 6, "cells such as '1,674'"],
    [
      (r) => {
        seen.add();
        return r.zip === '90210';
      },
      'without quotes',
    ],
  ])('%s is a TYPE_MISMATCH', async (fn, text) => {
    await expect(people().filter(fn).count()).rejects.toMatchObject(refusal('TYPE_MISMATCH', text));
  });

  test.each([[(r) => r.prize > 1], [(r) => r.note], [(r) => !r.activ], [({ Name }) => Name !== null]])(
    '%s is an UNKNOWN_FIELD',
    async (fn) => {
      await expect(people().filter(fn).count()).rejects.toMatchObject(refusal('UNKNOWN_FIELD', 'The fields are: zip'));
    },
  );

  test.each([
    [(r) => r.active === 'true', 1],
    [(r) => r.active === true || r.active === 'true', 1],
    [(r) => r.active && r.active.length === 4, 1],
    [(r) => r.flag, 1],
    [(r) => r.name, 3],
    [(r) => r.zip !== 'NA' && r.zip !== '' && r.zip > 10001, 2],
    // biome-ignore lint/suspicious/noDoubleEquals: it converts
    [(r) => r.zip == '90210', 1],
    [(r) => (typeof r.zip === 'string' ? r.zip === '90210' : r.zip === 90210), 1],
    [(r) => r.day >= '2024-01-01', 1],
    [(r) => new Date(r.day) >= START, 1],
    [(r) => r.pop > 50, 1],
    [(r) => r.pop !== 'NA' && r.pop * 2 > 50, 1],
    [(r) => (r.kind === 'number' ? r.pop * 2 : 0) > 50, 1],
    [(r) => (r.pop * 2 || 0) > 50, 1],
    [(r) => Number(r.pop) + 1 > 50 || +r.pop < 0, 1],
    [(r) => r.name + r.zip === 'Ada90210' && r.code + r.code === '007007', 1],
    [(r) => (r.tax ?? 0) === 0 && r.extra?.length !== 1 && r.more === undefined && !r.deleted, 3],
    [({ tax = 0 }) => tax === 0, 3],
    [(r) => ('tax' in r ? r.tax > 1 : true), 3],
    [(r) => (HAS_TAX ? r.tax > 1 : true), 3],
    [(r) => (Object.keys(r).includes('tax') ? r.tax > 1 : true), 3],
    // biome-ignore lint/suspicious/noPrototypeBuiltins: as people write it
    [(r) => (r.hasOwnProperty('tax') ? r.tax > 1 : true), 3],
    [(r) => (r.tax ? r.tax * r.rate : 0) === 0, 3],
    [(r) => (Number(r.tax) || 0) === 0 && r.deleted !== true, 3],
    [(r) => (r.tax ?? 0).toLocaleString('en') === '0', 3],
    [(r) => (r.Name || r.NAME || r.name) === 'Bo', 1],
    [(r) => (r.name || r.Name) === 'Bo' && (r.Zip != null ? r.Zip : r.zip) === 10001, 1],
    [(r) => (r.names?.length ?? 0) === 0, 3],
    [(r) => [r.name, r.middle].filter(Boolean).join(' ') === 'Bo', 1],
    [(r) => (Math.round(r.pop / 2) || 0) === 50, 1],
    [(r) => r.zip + r.code === '10001012', 1],
    [(r) => r.code - 1 === 6 || Math.floor(r.code / 10) === 1, 3],
  ])('%s keeps %i', async (fn, rows) => {
    expect(await people().filter(fn).count()).toBe(rows);
  });
});

test('arithmetic is allowed once a filter has dropped the cells that are no numbers', async () => {
  const total = (set) => set.aggregate({ total: sum((r) => r.pop * 2) }).collect();
  expect(await total(people().filter((r) => r.kind === 'number'))).toEqual([{ total: 218 }]);
  await expect(total(people().filter((r) => r.zip > 0))).rejects.toMatchObject({ code: 'TYPE_MISMATCH' });
  expect(await total(people({ nulls: ['NA'] }))).toEqual([{ total: 218 }]);
  const cells = people().map((r) => r.pop);
  expect(
    await cells
      .filter((x) => x !== 'NA')
      .map((x) => x * 2)
      .collect(),
  ).toEqual([18, 200]);
  await expect(
    cells
      .filter((x) => x !== '')
      .map((x) => x * 2)
      .count(),
  ).rejects.toMatchObject({ code: 'TYPE_MISMATCH' });
});

test('adding to an integer that is too long for a number is refused, and joining it to text is not', async () => {
  const ids = readCsv(scratchFile('ids.csv', ['id', '1034504343000000001']));
  await expect(ids.map((r) => r.id + 1).collect()).rejects.toMatchObject({ code: 'TYPE_MISMATCH' });
  expect(await ids.map((r) => `#${r.id}`).collect()).toEqual(['#1034504343000000001']);
});

test('a Date may be told from another by its identity, and JSON may hold other kinds on another day', async () => {
  const spans = from([{ a: new Date(1), b: new Date(2) }]);
  expect(await spans.filter(({ a, b }) => (a.getTime() > 1 ? a : b) === b).count()).toBe(1);
  const events = readJsonl(scratchFile('events.jsonl', ['{"status":"ok"}']));
  expect(await events.filter((e) => e.status === 404).count()).toBe(0);
});

test('a column is followed through other operators', async () => {
  const set = people()
    .map((r) => ({ ...r, n: 1 }))
    .rename({ zip: 'code2' })
    .sortBy('name');
  await expect(set.derive({ isHome: (r) => r.code2 === '90210' }).count()).rejects.toMatchObject({
    code: 'TYPE_MISMATCH',
  });
  await expect(set.map((r) => ({ zip: r.zip })).count()).rejects.toMatchObject({ code: 'UNKNOWN_FIELD' });
});

test('a field that a filter adds, or that these JSON records happen to lack, may be read', async () => {
  const marked = people().filter((r) => Object.assign(r, { mark: 1 }));
  expect(await marked.filter((r) => r.mark > 0).count()).toBe(3);
  const events = readJsonl(scratchFile('events.jsonl', ['{"level":"info"}', '{"level":"warn","code":1}']));
  expect(await events.filter((e) => e.stack > '').count()).toBe(0);
  await expect(events.filter((e) => e.levl === 'warn').count()).rejects.toMatchObject({ code: 'UNKNOWN_FIELD' });
});

test.each([
  [(r) => r.day >= '2024-01-01', 'TYPE_MISMATCH', "new Date('2024-01-01')"],
  [(r) => (r.day ?? '') >= '2024-01-01', 'TYPE_MISMATCH', "new Date('2024-01-01')"],
  [(r) => r.day === START, 'TYPE_MISMATCH', 'getTime()'],
  [(r) => r.paid === 'true', 'TYPE_MISMATCH', 'without quotes'],
  [(r) => r.sent, 'TYPE_MISMATCH', "even 'false'"],
  [(r) => r.id === 5n, 'TYPE_MISMATCH', 'a bigint only beyond'],
  [(r) => r.user.nam === 'Ada', 'UNKNOWN_FIELD', "Did you mean 'name'?"],
])('%s of a Parquet file is a %s', async (fn, code, text) => {
  await expect((await typed()).filter(fn).count()).rejects.toMatchObject(refusal(code, text));
});

describe('numbers in one file and text in the other', () => {
  const files = (options) => [
    readCsv(scratchFile('all.csv', ['n,id', '1,1001', '2,1002']), options),
    readCsv(scratchFile('out.csv', ['id,n', '1001,1', 'A-17,3']), options),
  ];

  test.each([
    [(a, b) => a.except(b), 1],
    [(a, b) => a.intersect(b), 1],
    [(a, b) => a.diff(b, { on: 'id' }), 2],
    [(a, b) => a.diff(b, { on: 'n' }), 2],
    [(a, b) => a.coGroup(b, { on: 'id', with: () => [1] }), 3],
    [(a, b) => a.union(b).distinct(), 3],
    [(a, b) => a.union(b).groupBy('id').count(), 3],
    [(a, b) => a.union(b).filter((r) => r.id === '1001'), 2],
  ])('stop %s, until both are read as text', async (job, rows) => {
    await expect(job(...files()).count()).rejects.toMatchObject({
      code: 'KEY_TYPE_MISMATCH',
      message: expect.stringMatching(/'id' is numbers in .*all.csv, but 'id' is text in .*out.csv/),
    });
    expect(await job(...files({ types: { id: 'string?' } })).count()).toBe(rows);
  });

  test('may pass through a union, or be converted after it', async () => {
    const [a, b] = files();
    expect(await a.union(b).sortBy('n').count()).toBe(4);
    expect(
      await a
        .union(b)
        .distinct((r) => String(r.id))
        .count(),
    ).toBe(3);
  });
});

test("an aggregate's chosen value is ordered as its column is", async () => {
  const ids = readCsv(scratchFile('ids.csv', ['k,id', 'a,20', 'b,1034504343000000001', 'c,3']));
  for (const choose of [first, max]) {
    const chosen = await ids
      .groupBy('k')
      .aggregate({ id: choose('id') })
      .sortBy('id')
      .collect();
    expect(chosen.map(({ k }) => k)).toEqual(['c', 'a', 'b']);
  }
  const pops = people()
    .groupBy('name')
    .aggregate({ pop: first('pop') });
  await expect(pops.sortBy('pop').collect()).rejects.toThrow('`nulls');
});

test('an array does not hide that numbers would be ordered as text', async () => {
  await expect(
    people()
      .sortBy((r) => [r.pop, r.name])
      .collect(),
  ).rejects.toMatchObject(refusal('TYPE_MISMATCH', "'NA'"));
  expect(
    await people()
      .sortBy((r) => [r.code, r.day, r.name])
      .collect(),
  ).toHaveLength(3);
});

test("a join's function is checked against both sides", async () => {
  const notes = readCsv(scratchFile('notes.csv', ['name,note', 'Ada,x']));
  const joined = (left, right, pair) => left.join(right, { on: 'name', type: 'left', with: pair }).collect();
  await expect(joined(people(), notes, (a) => a.pop + 1)).rejects.toMatchObject(refusal('TYPE_MISMATCH', "'NA'"));
  await expect(joined(notes, people(), (_, b) => b.zip === '90210')).rejects.toMatchObject(
    refusal('TYPE_MISMATCH', "'zip'"),
  );
  await expect(joined(notes, people(), (_, b) => b.note)).rejects.toMatchObject(refusal('UNKNOWN_FIELD', "'note'"));
  expect(await joined(notes, people(), (a, b) => `${a.note}${b?.zip}`)).toEqual(['x90210']);
  expect(await joined(notes, people(), (_, b) => (b.pop === 'NA' ? 0 : b.pop * 2))).toEqual([18]);
});

test("JSON's dates meet those of its typed copy, and its numbers meet long integers", async () => {
  const days = readJsonl(scratchFile('days.jsonl', ['{"id":5,"day":"2024-03-01T01:00:00+01:00"}']));
  const copy = (await typed()).select('id', 'day');
  const jobs = [days.except(copy), copy.diff(days, { on: 'id' }), days.join(copy, { on: 'day' })];
  expect(await Promise.all(jobs.map((job) => job.count()))).toEqual([0, 0, 1]);
  const ids = readJsonl(scratchFile('ids.jsonl', ['{"id":5}', '{"id":1034504343000000001}']));
  expect(await ids.join(readCsv(scratchFile('ids.csv', ['id', '1034504343000000001'])), { on: 'id' }).count()).toBe(1);
});

test.each([
  ['2023-11-05T01:40:00-07:00', '2023-11-05T08:40:00.000Z', '2023-11-05T01:10:00-08:00', 'date?'],
  ['2024-03-01T10:00:00', '2024-03-01 10:00', '2024-03-01 11:00', 'date?'],
  ['false', 'FALSE', 'True', 'boolean?'],
])('%s and %s are one key, or are refused as that of a group', async (one, same, greater, type) => {
  const rows = (cells, options) =>
    readCsv(scratchFile('a.csv', ['v,n', ...cells.map((v) => `${v},1`)]), options).select('v');
  const all = rows([greater, one, same]);
  const joined = rows([one]).join(rows([same, greater]), { on: 'v', type: 'full' });
  expect(new Set(await joined.collect())).toEqual(new Set([{ v: one }, { v: greater }]));
  expect(await all.distinct('v').sortBy('v').collect()).toEqual([{ v: one }, { v: greater }]);
  expect(await all.aggregate({ n: countDistinct('v') }).collect()).toEqual([{ n: 2 }]);
  await expect(all.groupBy('v').count().collect()).rejects.toMatchObject(refusal('AMBIGUOUS_INPUT', type));
  expect(await rows([one, greater]).groupBy('v').count().count()).toBe(2);
  expect(
    await rows([greater, one, same], { types: { v: type } })
      .groupBy('v')
      .count()
      .count(),
  ).toBe(2);
});

test("JSON's ids as text are not taken to differ from another file's numbers", async () => {
  const texts = scratchFile('texts.jsonl', ['{"id":"1"}', '{"id":"2"}']);
  const numbers = readJsonl(scratchFile('numbers.jsonl', ['{"id":1}']));
  await expect(readJsonl(texts).except(numbers).count()).rejects.toMatchObject(
    refusal('KEY_TYPE_MISMATCH', "{ id: 'number?' }"),
  );
  expect(
    await readJsonl(texts, { types: { id: 'number?' } })
      .except(numbers)
      .collect(),
  ).toEqual([{ id: 2 }]);
});

test('cells past the sample are checked as those in it are', async () => {
  const filler = Array(40_000).fill(`7,,${'x'.repeat(40)}`);
  const rows = readCsv(scratchFile('late.csv', ['n,paid,pad', ...filler, '7,true,x', 'NA,false,x', ...filler]));
  for (const job of [
    rows.map((r) => r.n + 1),
    rows.sortBy((r) => [r.n, r.pad]),
    rows.reduce((a, b) => ({ n: a.n + b.n })),
    rows.filter((r) => r.paid),
    rows.filter((r) => r.paid === true),
  ])
    await expect(job.collect({ parallelism: 1 })).rejects.toMatchObject({ code: 'TYPE_MISMATCH' });
});

test('a number is not joined to a column that one code has made text', async () => {
  const rows = readCsv(scratchFile('ids.csv', ['id,name', '9,Ada', '100,Bo', 'A-17,Cy']));
  await expect(rows.map((r) => r.id + 1).collect()).rejects.toMatchObject(refusal('TYPE_MISMATCH', "'A-17'"));
  expect(await rows.map((r) => r.name + r.id + r.name.length).collect()).toEqual(['Ada93', 'Bo1002', 'CyA-172']);
  const arrays = readCsv(scratchFile('bare.csv', ['9', 'A-17']), { header: false });
  await expect(arrays.map(([id]) => id + 1).collect()).rejects.toMatchObject({ code: 'TYPE_MISMATCH' });
});

describe('a function that is called', () => {
  const add = (a, b) => a + b;
  const jobs = {
    reduce: (set) => set.reduce((a, b) => ({ pop: a.pop + b.pop })),
    'reduce in place': (set) =>
      set.reduce((a, b) => {
        a.pop += b.pop;
        return a;
      }),
    'reduce to the greater': (set) => set.reduce((a, b) => (a.pop > b.pop ? a : b)),
    'reduce of values': (set) => set.map((r) => r.pop).reduce(add),
    mapGroup: (set) => set.groupBy('kind').mapGroup((rows) => [...rows].reduce((total, r) => total + r.pop, 0)),
    'a longer sum': (set) => set.mapPartition((rows) => [[...rows].reduce((total, r) => total + r.zip + r.pop, 0)]),
    'a helper': (set) => set.groupBy('kind').mapGroup((rows) => Array.from(rows, (r) => r.pop).reduce(add, 0)),
    'a spread': (set) => set.groupBy('flag').mapGroup((rows) => Math.max(...[...rows].map(({ pop }) => pop))),
    reduceGroup: (set) =>
      set.groupBy('kind').reduceGroup(function* (rows) {
        let best = 0;
        for (const { pop } of rows) if (pop > best) best = pop;
        yield best;
      }),
    mapPartition: (set) =>
      set.mapPartition((rows) => {
        const totals = new Map();
        for (const r of rows) totals.set(r.kind, (totals.get(r.kind) ?? 0) + r.pop);
        return totals;
      }),
    mapAsync: (set) => set.mapAsync(async (r) => (await Promise.resolve(r)).pop * 2),
    coGroup: (set) =>
      from([{ name: 'Ada' }]).coGroup(set, { on: 'name', with: (_, right) => [...right].map((r) => r.pop + 1) }),
    cross: (set) => from([{ n: 1 }]).cross(set, { with: (a, b) => ({ n: a.n + b.pop, at: Date.now() }) }),
    'a map that changes its record': (set) =>
      set.map((r) => {
        r.pop += 1;
        return r;
      }),
    'a custom aggregator': (set) =>
      set.aggregate({ total: aggregator({ init: () => 0, add: (total, r) => total + r.pop, merge: add }) }),
    'a map after mapAsync': (set) => set.mapAsync(async (r) => ({ ...r, ok: true })).map((r) => r.pop * 2),
    'a batch': (set) => set.batch(5).mapAsync(async (rows) => rows.reduce((total, r) => total + r.pop, 0)),
    'a list': (set) => set.aggregate({ pops: list('pop') }).map(({ pops }) => pops.reduce(add, 0)),
    'a record within a record': (set) => set.map((r) => ({ r })).map(({ r }) => r.pop + 1),
    'a map after unpivot': (set) => set.unpivot(['zip', 'pop'], { name: 'what' }).map((r) => r.value + 1),
    'a map after a cache': (set) => set.cache().map((r) => r.pop + 1),
  };
  test.each(Object.entries(jobs))('is checked: %s', async (_, job) => {
    await expect(job(people()).collect()).rejects.toMatchObject(refusal('TYPE_MISMATCH', '`nulls`'));
    expect(await job(people({ nulls: ['NA'] })).count({ onReport() {} })).toBeGreaterThan(0);
  });

  const inOneGroup = (fn) => people().mapPartition((rows) => [fn([...rows])]);
  test.each([
    [(rows) => rows.filter((r) => r.active).length, 'TYPE_MISMATCH'],
    [(rows) => rows.some((r) => r.zip === '90210'), 'TYPE_MISMATCH'],
    [(rows) => rows.sort((a, b) => a.pop - b.pop), 'TYPE_MISMATCH'],
    [(rows) => rows.map((r) => r.prize * 2), 'UNKNOWN_FIELD'],
  ])('%s is a %s', async (fn, code) => {
    const set = people().groupBy({ all: () => 1 });
    await expect(set.mapGroup(fn).collect()).rejects.toMatchObject({ code });
  });

  const orNull = (cell) => (cell === 'NA' ? null : cell);
  test.each([
    [(rows) => rows.reduce((text, r) => text + r.pop, ''), '9100NA'],
    [(rows) => rows.reduce((total, r) => total + (Number(r.pop) || 0), 0), 109],
    [(rows) => rows.filter((r) => r.pop !== 'NA').reduce((total, r) => total + r.pop * 2, 0), 218],
    [(rows) => rows.filter((r) => r.kind === 'number').reduce((total, r) => total + r.pop * 2, 0), 218],
    [(rows) => rows.filter((r) => /^\d+$/.test(r.pop)).reduce((total, r) => total + r.pop * 2, 0), 218],
    [(rows) => rows.reduce((total, r) => total + orNull(r.pop) * 2, 0), 218],
    [(rows) => rows.map(({ tax = null, fee = 1 }) => tax + fee), [1, 1, 1]],
    [
      (rows) => {
        for (const r of rows) [r.pop, r.twice] = [Number(r.pop) || 0, r.zip * 2];
        return rows.map((r) => r.pop + r.twice);
      },
      [180429, 20102, 20004],
    ],
  ])('%s is let be', async (fn, result) => {
    expect(await inOneGroup(fn).collect()).toEqual([result]);
  });

  test('may read the fields that its own results have', async () => {
    const count = (r) => (r.isTotal ? r.rows : 1);
    const counted = people().reduce((a, b) => ({ isTotal: true, rows: count(a) + count(b) }));
    expect(await counted.collect()).toEqual([{ isTotal: true, rows: 3 }]);
  });
});

describe('a column keeps its order', () => {
  const same = (r) => r.v;
  const ways = {
    'as a value': [(set) => set.map(same), (v) => v],
    'in an array': [(set) => set.map((r) => [r.v, 1]), ([v]) => v],
    'behind a default': [(set) => set.map((r) => ({ v: r.v ?? 0 })), same],
    'after a spread': [(set) => set.map((r) => ({ ...r, n: 1 })), same],
    'after mapAsync': [(set) => set.mapAsync(async (r) => ({ ...r, n: 1 })), same],
    'as a value of mapAsync': [(set) => set.mapAsync(async ({ v }) => v), (v) => v],
    'after flatMap': [(set) => set.flatMap((r) => [r]), same],
    'after a group function': [(set) => set.groupBy('k').mapGroup(([first]) => ({ v: first.v })), same],
    'after reduce': [(set) => set.groupBy('k').reduce((a) => a), same],
    'after a join': [(set) => set.join(set.select('k'), { on: 'k' }), same],
    'after explode': [(set) => set.explode('k'), same],
    'after flatten': [(set) => set.flatten(), same],
    'beside an index': [(set) => set.zipWithIndex(), ([r]) => r.v],
    'in a cache': [(set) => set.cache(), same],
    'in a cache of values': [(set) => set.map(same).cache(), (v) => v],
    'in a cache after mapAsync': [(set) => set.mapAsync(async (r) => r).cache(), same],
  };
  const IDS = ['20', '999999999999999999', '1000000000000000001'];
  const TIMES = ['2023-11-05T01:40:00-07:00', '2023-11-05T09:00:00Z', '2023-11-05T01:10:00-08:00'];
  const csv = (cells) => readCsv(scratchFile('a.csv', ['k,v', ...cells.map((v, k) => `${k},${v}`).reverse()]));
  const jsonl = (cells, options) =>
    readJsonl(scratchFile('a.jsonl', cells.map((v, k) => JSON.stringify({ k, v, in: { v } })).reverse()), options);

  test.each(Object.entries(ways))('%s', async (_, [change, by]) => {
    for (const [rows, sorted] of [
      [csv(IDS), IDS],
      [jsonl(TIMES), TIMES],
    ]) {
      const set = change(rows);
      expect((await set.sortBy(by).collect()).map(by)).toEqual(sorted);
      expect(await set.aggregate({ lo: min(by), hi: max(by) }).collect()).toEqual([{ lo: sorted[0], hi: sorted[2] }]);
    }
    await expect(
      change(csv([9, 100, 'NA']))
        .sortBy(by)
        .collect(),
    ).rejects.toThrow('`nulls');
  });

  test('as whole records, and with a number in the place of null', async () => {
    expect(await csv(IDS).map(same).sortBy().collect()).toEqual(IDS);
    const gaps = csv(['', ...IDS]);
    for (const options of [{}, { compile: false }, { optimize: false }])
      expect((await gaps.sortBy((r) => r.v ?? 21).collect(options)).map(same)).toEqual([IDS[0], null, IDS[1], IDS[2]]);
    expect(await gaps.aggregate({ total: sum((r) => r.v ?? 1) }).collect()).toEqual([{ total: 2000000000000000021n }]);
  });

  test('inside a record of JSON, unless it is declared as text', async () => {
    expect((await jsonl(TIMES).flatten().sortBy('in.v').collect()).map(same)).toEqual(TIMES);
    expect(
      (
        await jsonl(TIMES)
          .sortBy((r) => r.in?.v)
          .limit(2)
          .collect()
      ).map(same),
    ).toEqual(TIMES.slice(0, 2));
    expect(
      (
        await jsonl(TIMES, { types: { v: 'string' } })
          .sortBy('v')
          .collect()
      ).map(same),
    ).toEqual(TIMES.toSorted());
  });

  test('or is refused, where a function hides it', async () => {
    for (const rows of [csv(TIMES), jsonl(TIMES)]) {
      for (const job of [
        rows.sortBy((r) => [r.v, r.k]),
        rows.sortBy((r) => r.v ?? ''),
        rows.reduce((a, b) => (a.v > b.v ? a : b)),
      ])
        await expect(job.collect()).rejects.toMatchObject(refusal('TYPE_MISMATCH', "{ v: 'date?' }"));
    }
  });
});

test('a cache does not hide two spellings of a key, or the type of a column', async () => {
  const versions = readCsv(scratchFile('v.csv', ['v', '3.1', '3.10'])).cache();
  await expect(versions.distinct().count()).rejects.toMatchObject({ code: 'AMBIGUOUS_INPUT' });
  const cached = people().cache();
  await expect(cached.filter((r) => r.zip === '90210').count()).rejects.toMatchObject({ code: 'TYPE_MISMATCH' });
  const numbers = people().filter((r) => r.pop !== 'NA');
  expect(
    await numbers
      .cache()
      .map((r) => r.pop * 2)
      .collect(),
  ).toEqual([18, 200]);
});

test.each(['01/03/2024', '1.3.2024', '2024/03/01', '1 Mar 2024', 'March 1, 2024'])(
  '%s is not compared with ISO 8601',
  async (day) => {
    const files = [
      readCsv(scratchFile('a.csv', ['n,day', `1,"${day}"`])),
      readJsonl(scratchFile('a.jsonl', [JSON.stringify({ day })])),
    ];
    for (const rows of files) {
      await expect(rows.filter((r) => r.day >= '2024-01-01').count()).rejects.toMatchObject(
        refusal('TYPE_MISMATCH', '`dateFormat`'),
      );
      expect(await rows.filter((r) => r.day === day).count()).toBe(1);
    }
  },
);

test("other text that comes late among JSON's times does not disturb their order", async () => {
  const [early, usual, late] = ['2023-11-05T01:40:00-07:00', '2023-11-05T09:00:00Z', '2023-11-05T01:10:00-08:00'];
  const cells = [...Array(5000).fill(usual), late, 'unknown', early, 7];
  const rows = readJsonl(
    scratchFile(
      'a.jsonl',
      cells.map((at) => JSON.stringify({ at })),
    ),
  );
  for (const set of [rows, rows.cache()]) {
    const sorted = (await set.distinct('at').sortBy('at').collect()).map(({ at }) => at);
    expect([sorted.length, sorted.filter((at) => /^2023/.test(at))]).toEqual([5, [early, usual, late]]);
  }
});

test('a field of one kind of record may be read on a day that has none', async () => {
  const events = readJsonl(scratchFile('events.jsonl', ['{"kind":"view","items":[]}']));
  const prices = (kind) => events.filter((e) => e.kind === kind).map((e) => e.item.price);
  expect(await prices('buy').collect()).toEqual([]);
  expect(await events.map((e) => (e.kind === 'buy' ? e.item.price : 0)).collect()).toEqual([0]);
  await expect(prices('view').collect()).rejects.toMatchObject({ code: 'UNKNOWN_FIELD' });
});

test("text among JSON's numbers is not joined to a number", async () => {
  const rows = readJsonl(scratchFile('n.jsonl', ['{"n":1}', '{"n":"7"}']));
  await expect(rows.map((r) => r.n + 1).collect()).rejects.toMatchObject(refusal('TYPE_MISMATCH', "the text '7'"));
  const numbers = rows.filter((r) => typeof r.n === 'number');
  expect(await numbers.map((r) => r.n + 1).collect()).toEqual([2]);
});

describe('times and booleans that two programs have written', () => {
  const [ours, theirs] = [
    ['1,2024-01-05T09:00:00Z,true', '2,2024-01-05T09:30:00Z,false'],
    ['1,2024-01-05 10:00:00+01:00,True', '2,2024-01-05 10:30:00+01:00,True'],
  ].map((lines) => (options) => readCsv(scratchFile('rows.csv', ['id,at,ok', ...lines]), options));

  test.each([
    ['except', (a, b) => a.except(b).select('id'), [{ id: 2 }]],
    ['intersect', (a, b) => a.intersect(b.select('ok', 'at', 'id')).select('id'), [{ id: 1 }]],
    ['diff', (a, b) => a.diff(b, { on: 'at' }).map(({ change, after }) => [change, after.id]), [['changed', 2]]],
    ['distinct', (a, b) => a.union(b).distinct().sortBy('id').select('id'), [{ id: 1 }, { id: 2 }, { id: 2 }]],
    ['countDistinct', (a, b) => a.union(b).aggregate({ n: countDistinct('at') }), [{ n: 2 }]],
  ])('are compared by value in %s', async (_, job, rows) => {
    for (const options of [{}, { types: { at: 'date', ok: 'boolean' } }])
      expect(await job(ours(options), theirs(options)).collect()).toEqual(rows);
  });

  test('do not make two groups of one value', async () => {
    const groups = ours().union(theirs()).groupBy('ok').count();
    await expect(groups.collect()).rejects.toMatchObject(refusal('AMBIGUOUS_INPUT', "'true' and 'True'"));
  });
});

test('whole records of JSON sort by their times', async () => {
  const lines = ['{"at":"2024-01-05T09:30:00Z","n":2}', '{"at":"2024-01-05T10:00:00+01:00","n":1}'];
  const sorted = readJsonl(scratchFile('times.jsonl', lines)).sortBy();
  expect(await sorted.map((r) => r.n).collect()).toEqual([1, 2]);
});

test("a pivot's key keeps its order", async () => {
  const ids = ['5', '20', '10345043430000000001'];
  const rows = readCsv(scratchFile('ids.csv', ['id,kind', ...ids.map((id) => `${id},a`)]));
  for (const options of [{}, { values: ['a'] }]) {
    const sorted = rows.groupBy('id').pivot('kind', first('kind'), options).sortBy('id');
    expect(await sorted.map((r) => r.id).collect()).toEqual(ids);
  }
});

test('a formatted number past the sample is not left out of a comparison', async () => {
  const filler = Array(5000).fill(`7,${'x'.repeat(80)}`);
  const greater = (cell) =>
    readCsv(scratchFile('late.csv', ['n,pad', ...filler, `${cell},x`, ...filler, ...filler, ...filler]))
      .filter((r) => r.n > 3)
      .count();
  await expect(greater('$5')).rejects.toMatchObject(refusal('TYPE_MISMATCH', "'$5'"));
  expect(await greater('NA')).toBe(20_000);
});
