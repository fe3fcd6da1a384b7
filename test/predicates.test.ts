// Filters are taken apart and moved. The model calls each one where it is written.

import { join } from 'node:path';
import { seededRandom } from '@millrace/testkit/internal';
import { count, from, readParquet, rowNumber } from 'millrace';
import { expect, test } from 'vitest';
import { scratchFolder } from './files.fixture.ts';
import { onModel } from './runs.fixture.ts';
import { cases } from './seeds.fixture.ts';

const INLINE = { executor: 'inline' };
const CONSTANTS = { SOME: new Set([1, 3]), WORDS: ['a', 'bc'], DAY: new Date(86_400_000) };
const compiled = (body) =>
  new Function(...Object.keys(CONSTANTS), `'use strict'; return ${body}`)(...Object.values(CONSTANTS));

/** Tests of a field, by its first letter. Those with a method throw for a null. */
const TESTS = {
  k: ['# < 2', '# === 1', '# !== null', 'SOME.has(#)', '# % 2 === 0', '1 / # > 0'],
  s: [
    "# === 'a'",
    "#.startsWith('b')",
    "#?.endsWith('c')",
    'WORDS.includes(#)',
    '# !== null && #.length > 1',
    '/b/.test(#)',
  ],
  d: ['# >= DAY', '#.getUTCDate() === 1', '# === null', '#?.getUTCFullYear() === 1970', '#?.getTime() > 0'],
};

function rowsOf(random, side, hasNulls) {
  const cell = (values) => (hasNulls && random.chance(0.15) ? null : random.pick(values));
  return Array.from({ length: 3 + random.below(5) }, () => ({
    [`k${side}`]: cell([0, 1, 2, 3]),
    [`s${side}`]: cell(['a', 'b', 'bc']),
    [`d${side}`]: cell([new Date(0), new Date(86_400_000)]),
  }));
}

function testOf(random, fields, depth) {
  const field = random.pick(fields);
  if (depth === 0) return `(${random.pick(TESTS[field[0]]).replaceAll('#', `r.${field}`)})`;
  const [a, b] = [0, 1].map(() => testOf(random, fields, random.below(depth)));
  return random.pick([
    `(${a} && ${b})`,
    `(${a} && ${b})`,
    `(${a} || ${b})`,
    `!(${a} || ${b})`,
    `(${a} ? false : ${b})`,
  ]);
}

/** Each gives a set and its fields. */
const STEPS = [
  ...['inner', 'inner', 'left', 'right', 'full', 'semi', 'anti'].map((type) => (set, fields, key, other) => [
    set.join(other.set, { on: { left: key, right: other.fields[0] }, type }),
    type === 'semi' || type === 'anti' ? fields : [...fields, ...other.fields],
  ]),
  (set, fields, key, other) => [
    set.join(other.set.rename({ [other.fields[0]]: key }), { on: key, type: 'full' }),
    [...fields, ...other.fields.slice(1)],
  ],
  // The last of these throws for a null.
  ...['b.#', 'b.# * 2', 'a.% + b.#', 'b.@.length'].map((value) => (set, fields, key, other) => {
    const [made] = other.fields;
    const computed = value.replace('#', made).replace('%', key).replace('@', other.fields[1]);
    const fn = compiled(`(a, b) => ({ ...a, ...b, ${made}: ${computed} })`);
    return [set.join(other.set, { on: { left: key, right: made }, with: fn }), [...fields, ...other.fields]];
  }),
  (set, fields, key, { fields: [made] }) => [
    set.map(compiled(`(r) => ({ ...r, ${made}: r.${key} > 1 ? 1 : 0 })`)),
    [...fields, made],
  ],
  (set, fields, key) => [set.derive({ [key]: compiled(`(r) => (r.${key} === 1 ? 2 : 3)`) }), fields],
  (set, fields, key, { fields: [made] }) => [
    set.rename({ [key]: made }),
    fields.map((name) => (name === key ? made : name)),
  ],
  (set, fields, _, { fields: [made] }) => [
    set.groupBy(fields.slice(0, 2)).aggregate({ [made]: count() }),
    [...fields.slice(0, 2), made],
  ],
  (set, fields, key, { fields: [made] }) => [
    set
      .groupBy(key)
      .sortGroup(fields)
      .window({ [made]: rowNumber() }),
    [...fields, made],
  ],
  (set, fields) => [set.distinct(), fields],
  (set, fields) => [set.union(set.select(...fields)), fields],
  (set, fields, key) => [set.filter(compiled(`(r) => r.${key} !== 2`)), fields],
];

function jobOf(seed, tables) {
  const random = seededRandom(seed);
  const sides = tables.map((each) => random.pick(each)());
  let { set, fields } = sides[0];
  for (const other of sides.slice(1, 2 + random.below(3))) {
    const key = random.pick(fields.filter((field) => field.startsWith('k')));
    // Only a `select` tells the model which fields an empty side of an outer join has.
    [set, fields] = random.pick(STEPS)(set.select(...fields), fields, key, other);
  }
  const body = `(r) => ${testOf(random, fields, 3)}`;
  return { set: set.filter(compiled(body)), body };
}

const outcomeOf = (rows) =>
  rows.then(
    (records) => records.map((record) => JSON.stringify(record)).sort(),
    (error) => (error.code === 'FUNCTION_FAILED' || error instanceof TypeError ? 'throws' : Promise.reject(error)),
  );

test("a filter gives the model's rows, or fails where the model does, wherever its parts go", {
  timeout: 600_000,
}, async () => {
  const [random, folder] = [seededRandom(17), scratchFolder()];
  const tables = [];
  for (const side of [0, 1, 2, 3]) {
    const variants = [];
    for (const hasNulls of [false, true]) {
      // A Parquet footer can vouch that a column has no nulls.
      const [rows, path] = [rowsOf(random, side, hasNulls), join(folder, `${side}-${hasNulls}.parquet`)];
      await from(rows).write(path, INLINE);
      variants.push((isModel) => ({ set: isModel ? from(rows) : readParquet(path), fields: Object.keys(rows[0]) }));
    }
    tables.push(variants);
  }
  const on = (isModel) => tables.map((variants) => variants.map((make) => () => make(isModel)));

  const seen = { throws: 0, rows: 0, split: 0 };
  for (let seed = 0; seed < cases(90); seed++) {
    const { set, body } = jobOf(seed, on(seed % 3 === 0));
    const expected = await outcomeOf(onModel(jobOf(seed, on(true)).set).collect());
    const options = { ...INLINE, compile: seed % 5 > 0 };
    expect(await outcomeOf(set.collect(options)), `seed ${seed}: ${body}`).toEqual(expected);
    if (expected === 'throws') seen.throws++;
    else seen.rows += expected.length;
    if (/a part of the filter|what the filter implies/.test(await set.explain(options))) seen.split++;
  }
  expect(seen.throws).toBeGreaterThan(cases(2));
  expect(seen.rows).toBeGreaterThan(cases(50));
  expect(seen.split).toBeGreaterThan(cases(20));
});

test("a filter passes a join's function, unless that may throw or has made the field", async () => {
  const sales = from([1, 2].map((item) => ({ item, qty: item, note: item > 1 ? null : 'gift' })));
  const items = from([1, 2].map((item) => ({ item, price: 10, qty: 3 - item, kind: `kind ${item}` })));
  const job = (fn, keeps = (r) => r.kind === 'kind 1') => sales.join(items, { on: 'item', with: fn }).filter(keeps);
  const moves = async (set) => /a part of the filter/.test(await set.explain(INLINE));

  const safe = job((s, i) => ({ ...s, kind: i.kind, total: s.qty * i.price }));
  expect(await moves(safe)).toBe(true);
  expect(await safe.collect(INLINE)).toEqual([{ item: 1, qty: 1, note: 'gift', kind: 'kind 1', total: 10 }]);
  const kinds = from([{ kind: 'kind 1', rate: 2 }]);
  const twice = safe
    .join(kinds, { on: 'kind', with: (s, k) => ({ ...k, note: s.note }) })
    .filter((r) => r.note !== null);
  expect(await twice.explain(INLINE)).toMatch(/a part of the filter, on note\n.*\n.*source/);
  expect(await twice.collect(INLINE)).toEqual([{ kind: 'kind 1', rate: 2, note: 'gift' }]);
  await expect(job((s, i) => ({ kind: i.kind, size: s.note.length })).collect(INLINE)).rejects.toThrow(/length/);
  for (const fn of [(s, i) => ({ ...s, ...i }), (s, i) => ({ ...i, ...s }), (s, i) => ({ ...s, qty: s.qty + i.qty })]) {
    const set = job(fn, (r) => r.qty > 1);
    expect(await outcomeOf(set.collect(INLINE))).toEqual(await outcomeOf(onModel(set).collect()));
  }
});
