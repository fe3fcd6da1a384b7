import fc from 'fast-check';
import { from } from 'millrace';
import { expect, test } from 'vitest';
import { onModel } from './runs.fixture.ts';
import { cases } from './seeds.fixture.ts';

/** Ways to spell the keys 0 to 2. Those in one row are equal keys, though their types differ. */
const SPELLINGS = [
  [(n) => n, (n) => BigInt(n)],
  [(n) => `k${n}`],
  [(n) => new Date(n * 86_400_000)],
  [(n) => 2n ** 60n + BigInt(n)],
];
const NAMES = ['a', 'b', 'c', 'd'];

const cell = fc.option(fc.nat(2), { freq: 9 });
const tables = fc.record({
  fields: fc.shuffledSubarray(NAMES, { minLength: 2, maxLength: 3 }),
  rows: fc.array(fc.array(cell, { minLength: 3, maxLength: 3 }), { minLength: 3, maxLength: 7, size: 'max' }),
  spelling: fc.nat(1),
});
const steps = fc.record({
  table: tables,
  type: fc.constantFrom('inner', 'inner', 'inner', 'inner', 'semi', 'anti', 'left'),
  keys: fc.array(fc.tuple(fc.nat(), fc.nat()), { minLength: 1, maxLength: 2 }),
  onTheLeft: fc.boolean(),
  byFunction: fc.constantFrom(false, false, true),
  edit: fc.option(fc.tuple(fc.nat(3), fc.nat(), fc.nat()), { freq: 2 }),
  filter: fc.option(fc.tuple(fc.nat(), fc.nat()), { freq: 2 }),
});

function edited(set, fields, [kind, ...places], name) {
  const [x, y] = places.map((place) => fields[place % fields.length]);
  if (kind === 0)
    return { fields: fields.map((field) => (field === x ? name : field)), set: set.rename({ [x]: name }) };
  if (kind === 1) {
    const kept = fields.filter((field) => field !== x || field === y).reverse();
    return { fields: kept, set: set.select(...kept) };
  }
  // A new field, or one in place of `y`.
  const made = kind === 2 ? name : y;
  return { fields: [...new Set([...fields, made])], set: set.derive({ [made]: new Function('r', `return r.${x}`) }) };
}

function jobOf(spellings, first, rest) {
  const setOf = ({ fields, rows, spelling }) => {
    const spell = (n) => (n === null ? null : spellings[spelling % spellings.length](n));
    return {
      fields,
      set: from(rows.map((row) => Object.fromEntries(fields.map((field, i) => [field, spell(row[i])])))),
    };
  };
  return rest.reduce((joined, { table, type, keys, onTheLeft, byFunction, edit, filter }, step) => {
    const [left, right] = onTheLeft && type === 'inner' ? [setOf(table), joined] : [joined, setOf(table)];
    const [lefts, rights] = [left, right].map(({ fields }, side) =>
      keys.map((key) => fields[key[side] % fields.length]),
    );
    const suffix = `_${step}`;
    // Only keys that are named appear once.
    const own = right.fields.filter(
      (field) => byFunction || !rights.some((name, i) => name === field && lefts[i] === field),
    );
    const keyOf = (names) => (byFunction ? names.map((name) => new Function('r', `return r.${name}`)) : names);
    const added =
      type === 'semi' || type === 'anti'
        ? []
        : own.map((field) => (left.fields.includes(field) ? field + suffix : field));
    const fields = [...left.fields, ...added];
    const set = left.set.join(right.set, { on: { left: keyOf(lefts), right: keyOf(rights) }, type, suffix });
    const [x, y] = (filter ?? []).map((place) => fields[place % fields.length]);
    const filtered = filter ? set.filter(new Function('r', `return r.${x} <= r.${y}`)) : set;
    return edit ? edited(filtered, fields, edit, `e${step}`) : { fields, set: filtered };
  }, setOf(first)).set;
}

const bag = (records) =>
  records
    .map((record) => JSON.stringify(record, (_, value) => (typeof value === 'bigint' ? `${value}n` : value)))
    .sort();

test("joins in any order give the model's rows, with its fields in its order", async () => {
  let [reordered, rows] = [0, 0];
  const job = fc.tuple(fc.constantFrom(...SPELLINGS), tables, fc.array(steps, { minLength: 2, maxLength: 5 }));
  const holds = fc.asyncProperty(job, async (parts) => {
    const set = jobOf(...parts);
    const expected = bag(await onModel(set).collect());
    expect(bag(await set.collect({ executor: 'inline', onReport() {} }))).toEqual(expected);
    if (/^select /m.test(await set.explain({ executor: 'inline' }))) reordered++;
    rows += expected.length;
  });
  await fc.assert(holds, { seed: 19, numRuns: cases(60) });
  expect(reordered).toBeGreaterThan(cases(8));
  expect(rows).toBeGreaterThan(cases(60));
});
