import { BATCH_ROWS, MiB, NO_KEY } from '@millrace/core';
import { describe, expect, test } from 'vitest';
import { called, field, keyOf, runDriver } from '../harness.fixture.ts';
import { randomInts, sortedBy, times } from '../join/rows.fixture.ts';
import { coGroup } from './co-group.ts';
import { firstOfGroup } from './first-of-group.ts';
import { group } from './group.ts';

const CUTS = [1, 7, BATCH_ROWS];

function rowsOf(seed, count, keys) {
  const random = randomInts(seed);
  const rows = times(count, (v) => ({ k: random(20) === 0 ? null : `k${random(keys)}`, v }));
  return sortedBy(rows, 'k');
}
const keysOf = (rows) => [...new Set(rows.map(({ k }) => k))];
const valuesOf = (rows, key) => rows.filter(({ k }) => k === key).map(({ v }) => v);
const values = (records) => Array.from(records, ({ v }) => v);
const hotRows = times(30_000, (v) => ({ k: v < 5 ? 'a' : v < 29_990 ? 'b' : 'c', v, padding: 'x'.repeat(200) }));

describe('group', () => {
  const run = (fn, rows, { many = false, key = keyOf('k'), reads = [null], ...options } = {}) =>
    runDriver(group, { kind: 'group', key, many, fn: called(0, { reads }) }, [rows], { fns: [fn], ...options });

  test.each(CUTS)('gives each group in order, from batches of %i', async (batchRows) => {
    const rows = rowsOf(1, 600, 90);
    const { records } = await run((records, key) => ({ key, all: values(records) }), rows, { batchRows });
    expect(records).toEqual(keysOf(rows).map((key) => ({ key, all: valuesOf(rows, key) })));
  });

  test('gives more groups than a batch holds', async () => {
    const rows = times(2.5 * BATCH_ROWS, (k) => ({ k }));
    expect((await run((_records, key) => key, rows, { batchRows: BATCH_ROWS })).records).toEqual(
      rows.map(({ k }) => k),
    );
  });

  test('gives the key in the form in which it was given', async () => {
    const key = { form: 'object', names: ['x', 'y'], parts: [field('k'), field('absent')] };
    expect((await run((_records, key) => key, [{ k: 1 }], { key })).records).toEqual([{ x: 1, y: null }]);
  });

  test('takes the whole set as one group, unless it is empty', async () => {
    expect((await run(values, rowsOf(2, 50, 1), { key: NO_KEY, batchRows: 7 })).records).toHaveLength(1);
    expect((await run(values, [], { key: NO_KEY })).records).toEqual([]);
  });

  test('makes only the fields that the function reads', async () => {
    expect((await run(([first]) => first, [{ k: 1, v: 2 }], { reads: [['v']] })).records).toEqual([{ v: 2 }]);
  });

  test('spools a group that is over the budget, and pauses a generator as its batches fill', async () => {
    const echo = function* (records) {
      for (const { v } of records) yield v;
    };
    const { records, spilledBytes, peakHeap } = await run(echo, hotRows, { many: true, memory: '1MiB' });
    expect(records).toEqual(values(hotRows));
    expect(spilledBytes).toBeGreaterThan(5 * MiB);
    expect(peakHeap).toBeLessThan(3 * MiB);
  });

  test('moves on from a spooled group that was not read to its end', async () => {
    expect((await run(([first]) => first.v, hotRows, { memory: '1MiB' })).records).toEqual([0, 5, 29_990]);
  });

  test('stops an endless generator when nobody wants more', async () => {
    let stopped = false;
    const endless = function* () {
      try {
        for (;;) yield 1;
      } finally {
        stopped = true;
      }
    };
    const firstBatch = async function* (...args) {
      for await (const batch of group(...args)) return yield batch;
    };
    await runDriver(firstBatch, { kind: 'group', key: NO_KEY, many: true, fn: called(0) }, [[1]], { fns: [endless] });
    expect(stopped).toBe(true);
  });

  test('refuses to be iterated twice, or after its group', async () => {
    const rows = rowsOf(3, 30, 3);
    const consumed = { code: 'GROUP_CONSUMED' };
    await expect(run((records) => [...records, ...records], rows)).rejects.toMatchObject(consumed);
    for (const keep of [(records) => records, (records) => records[Symbol.iterator]()]) {
      let earlier = null;
      const readsEarlier = (records) => {
        const seen = values(earlier ?? []);
        earlier = keep(records);
        return seen;
      };
      await expect(run(readsEarlier, rows)).rejects.toMatchObject(consumed);
    }
  });

  test.each([5, 'text', null, Promise.resolve([])])('refuses %o in place of an iterable', async (result) => {
    await expect(run(() => result, [{ k: 1 }], { many: true })).rejects.toThrow(
      /Return an array or another iterable|Use mapAsync/,
    );
  });
});

describe('coGroup', () => {
  const node = { kind: 'coGroup', left: keyOf('k'), right: keyOf('k'), fn: called(0) };
  const fns = [(lefts, rights, key) => [{ key, lefts: values(lefts), rights: values(rights) }]];
  const expected = (lefts, rights) =>
    keysOf(sortedBy([...lefts, ...rights], 'k')).map((key) => ({
      key,
      lefts: valuesOf(lefts, key),
      rights: valuesOf(rights, key),
    }));

  test.each(CUTS)('meets every key of either side, null too, in batches of %i', async (batchRows) => {
    const [some, others] = [rowsOf(4, 200, 150), rowsOf(5, 300, 150)];
    for (const inputs of [
      [some, others],
      [some, []],
      [[], others],
      [[], []],
    ]) {
      expect((await runDriver(coGroup, node, inputs, { fns, batchRows })).records).toEqual(expected(...inputs));
    }
  });

  test('spools groups that are over the budget on both sides', async () => {
    const inputs = [hotRows, hotRows.slice(20_000)];
    const { records, spilledBytes } = await runDriver(coGroup, node, inputs, { fns, memory: '1MiB' });
    expect(records).toEqual(expected(...inputs));
    expect(spilledBytes).toBeGreaterThan(0);
  });
});

describe('firstOfGroup', () => {
  test.each(CUTS)('passes the first rows of each group, from batches of %i', async (batchRows) => {
    const rows = rowsOf(6, 400, 30);
    for (const count of [0, 1, 10]) {
      const node = { kind: 'firstOfGroup', key: [field('k')], count };
      const { records } = await runDriver(firstOfGroup, node, [rows], { batchRows });
      expect(values(records)).toEqual(keysOf(rows).flatMap((key) => valuesOf(rows, key).slice(0, count)));
    }
  });
});
