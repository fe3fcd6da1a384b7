import { KeyEncoder } from '@millrace/codec';
import { decodeStrings, recordsOf, Scratch, spansOf } from '@millrace/columns';
import { BATCH_ROWS, MiB } from '@millrace/core';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { called, field, nodeOf, runDriver } from '../harness.fixture.ts';
import { cross } from './cross.ts';
import { join } from './join.ts';
import { bag, naiveJoin, randomInts, sortedBy, times } from './rows.fixture.ts';

const TYPES = ['inner', 'left', 'right', 'full', 'semi', 'anti'];
const EVERY_WAY = TYPES.flatMap((type) => ['left', 'right'].map((build) => [type, build]));
const TINY = { memory: '1MiB' };

const merge = (more = {}) => ({
  merge: { shared: ['k'], suffix: '_right', leftFields: ['k', 'a'], rightFields: ['k', 'b'], open: [], ...more },
});
const joinNode = (more = {}) => ({
  kind: 'join',
  type: 'inner',
  strategy: 'hash',
  build: 'right',
  left: [field('k')],
  right: [field('k')],
  output: merge(),
  origins: ['orders.csv', 'customers.csv'],
  ...more,
});
const joined = async (more, lefts, rights, options) =>
  (await runDriver(join, joinNode(more), [lefts, rights], options)).records;

async function expectNaiveResult(strategy, type, build, lefts, rights, options) {
  const inputs = [lefts, rights].map((side) => (strategy === 'hash' ? side : sortedBy(side, 'k')));
  const run = await runDriver(join, joinNode({ strategy, type, build }), inputs, options);
  const merged = (row) =>
    Array.isArray(row) ? { k: (row[0] ?? row[1]).k, a: row[0]?.a ?? null, b: row[1]?.b ?? null } : row;
  expect(bag(run.records) === bag(naiveJoin(type, lefts, rights).map(merged)), `${type} join, ${build} held`).toBe(
    true,
  );
  return run;
}

function sides(seed, count, keys, spell = (key) => key) {
  const random = randomInts(seed);
  const key = () => (random(50) === 0 ? null : spell(random(keys)));
  return [times(count, (a) => ({ k: key(), a })), times(count, (i) => ({ k: key(), b: `b${i}` }))];
}

afterEach(() => vi.restoreAllMocks());

describe.each(['hash', 'sort-merge'])('a %s join', (strategy) => {
  test.each(EVERY_WAY)('gives the naive %s join with the %s side held', async (type, build) => {
    for (const [count, keys, batchRows] of [
      [12, 6, 1],
      // These make more pairs than a batch holds.
      [200, 4, 37],
      [2500, 2500, 2048],
    ]) {
      await expectNaiveResult(strategy, type, build, ...sides(count, count, keys), { batchRows });
    }
    const [lefts, rights] = sides(1, 5, 5);
    await expectNaiveResult(strategy, type, build, [], rights);
    await expectNaiveResult(strategy, type, build, lefts, []);
    const unique = (name) => times(100, (i) => ({ k: i * (name === 'a' ? 2 : 3), [name]: i }));
    await expectNaiveResult(strategy, type, build, unique('a'), unique('b'), { batchRows: 30 });
  });

  test.each(TYPES)('finishes the %s join whose hot key is over the budget', async (type) => {
    const hot = (name, text) => times(9000, (i) => ({ k: i % 100 === 0 ? i : 7, [name]: `${text}${i}` }));
    const few = (name) => [7, 7, 100, 8, null].map((k, i) => ({ k, [name]: i }));
    const padding = 'x'.repeat(80);
    const held = await expectNaiveResult(strategy, type, 'left', hot('a', padding), few('b'), TINY);
    expect(held.spilledBytes).toBeGreaterThan(0);
    await expectNaiveResult(strategy, type, 'right', few('a'), hot('b', padding), TINY);
  });

  test('matches nothing on a key with one null part, and tells parts apart', async () => {
    const key = [field('x'), field('y')];
    const rows = [
      { x: 'x', y: 'yz' },
      { x: 'x', y: null },
      { x: 'xy', y: 'z' },
      { x: null, y: null },
    ];
    const output = merge({ shared: ['x', 'y'] });
    expect(await joined({ strategy, left: key, right: key, output }, rows, rows)).toEqual([rows[0], rows[2]]);
  });

  test('refuses numbers against text, naming both sources', async () => {
    await expect(joined({ strategy }, [{ k: 1 }, { k: null }], [{ k: '1' }])).rejects.toMatchObject({
      code: 'KEY_TYPE_MISMATCH',
      message: expect.stringContaining("'k' is numbers in orders.csv, but 'k' is text in customers.csv"),
    });
    expect(await joined({ strategy }, [{ k: 1 }, { k: '1' }], [{ k: '1' }])).toEqual([{ k: '1' }]);
  });
});

describe('a hash join', () => {
  test.each(EVERY_WAY)('spills the %s join with the %s side held, and stays small', async (type, build) => {
    const run = await expectNaiveResult(
      'hash',
      type,
      build,
      ...sides(3, 16_000, 20_000, build === 'left' ? String : Number),
      TINY,
    );
    expect(run.spilledBytes).toBeGreaterThan(0);
    expect(run.peakHeap).toBeLessThan(3 * MiB);
  });

  test.each([0, 12, 30, 60])('keeps build rows whole whose text has up to %i bytes', async (widest) => {
    const rights = times(3000, (b) => ({ k: (b * 37) % 2500, b: 'abcdefg'.repeat(9).slice(0, b % (widest + 1)) }));
    const lefts = times(BATCH_ROWS + 500, (a) => ({ k: (a * 7) % 4000, a }));
    for (const build of [rights, rights.slice(0, 2500)]) await expectNaiveResult('hash', 'full', 'right', lefts, build);
  });

  test('splits partitions again when they are still too large', async () => {
    const rights = times(40 * BATCH_ROWS, (k) => ({ k, b: k }));
    const lefts = times(300, (a) => ({ k: a * 997, a }));
    const run = await expectNaiveResult('hash', 'inner', 'right', lefts, rights, { memory: '512KiB' });
    // A row takes 12 bytes in a block, so each must have been written more than once.
    expect(run.spilledBytes).toBeGreaterThan(rights.length * 12 * 1.5);
  });

  test.each(['full', 'semi', 'anti'])('finishes the %s join in which every key has the same hash', async (type) => {
    const { keys } = KeyEncoder.prototype;
    vi.spyOn(KeyEncoder.prototype, 'keys').mockImplementation(function (batch) {
      const encoded = keys.call(this, batch);
      encoded.hashes.fill(5);
      return encoded;
    });
    const [lefts, rights] = sides(4, 3000, 9000, String);
    const run = await expectNaiveResult('hash', type, 'right', lefts, rights, { memory: '512KiB', batchRows: 300 });
    expect(run.spilledBytes).toBeGreaterThan(0);
  });

  test.each(['64MiB', '1MiB'])('reads a broadcast side once for all tasks, within %s', async (memory) => {
    const [lefts, rights] = sides(5, 10_000, 10_000);
    let reads = 0;
    const twoTasks = async function* (node, _inputs, context) {
      let kept = null;
      const keep = (input, make) => (kept ??= context.keep(input, make));
      for (const half of [lefts.slice(0, 5000), lefts.slice(5000)]) {
        const counted = (async function* () {
          reads++;
          yield* context.batchesOf(rights);
        })();
        const exchangeInput = (input) => (input === 1 ? { broadcast: true, keyTypes: [] } : undefined);
        yield* join(node, [context.batchesOf(half), counted], { ...context, keep, exchangeInput });
      }
    };
    const lend = (context, batchesOf) => Object.assign(context, { batchesOf });
    const { records } = await runDriver(twoTasks, joinNode({ type: 'semi' }), [lend], { memory });
    expect(bag(records)).toBe(bag(naiveJoin('semi', lefts, rights)));
    expect(reads).toBe(1);
  });

  test('goes by the types of key that the exchanges saw, not by those in one partition', async () => {
    const knowing = (...kinds) => ({
      exchangeInput: (side) => ({ keyTypes: [{ kind: kinds[side] }] }),
      noteKeyKinds() {},
    });
    expect(await joined({}, [{ k: 1 }], [{ k: '1' }], knowing('any', 'string'))).toEqual([]);
    await expect(joined({}, [{ k: 1 }], [], knowing('integer', 'string'))).rejects.toMatchObject({
      code: 'KEY_TYPE_MISMATCH',
    });
  });

  test.each([
    ['negative', (key) => key - 150],
    ['far apart', (key) => key * 1000],
    ['at the ends of 32 bits', (key) => (key % 2 ? 2 ** 31 - key : key - 2 ** 31)],
    ['beyond 32 bits', (key) => key * 2 ** 32],
    ['whole but for a few', (key) => (key === 299 ? 0.5 : key)],
    ['text', (key) => `key ${key}`],
  ])('takes keys that are %s', async (_name, spell) => {
    for (const type of ['full', 'semi']) {
      await expectNaiveResult('hash', type, 'right', ...sides(8, 900, 300, spell), { batchRows: 20 });
    }
  });

  test('finds dense keys by value, and nothing near them', async () => {
    const rights = [0, 1, 2].map((k) => ({ k, b: k }));
    const keys = [-0, 1n, 2, -1, 3, 4, 0.5, 2 ** 32, Number.NaN, '1', true, new Date(1), null];
    for (const batchRows of [1, 100]) {
      const rows = await joined(
        {},
        keys.map((k) => ({ k })),
        rights,
        { batchRows },
      );
      expect(rows.map(({ b }) => b)).toEqual([0, 1, 2]);
    }
  });

  test('matches keys by value', async () => {
    const lefts = [5n, -0, Number.NaN, new Date(3), [1, 'a']].map((k, a) => ({ k, a }));
    const rights = [5, 0, Number.NaN, new Date(3), [1, 'a']].map((k, b) => ({ k, b }));
    expect(await joined({}, lefts, rights)).toEqual(lefts.map((left) => ({ ...left, b: left.a })));
  });

  test('does not put one large row into a batch thousands of times', async () => {
    const lengths = async function* (node, inputs, context) {
      for await (const batch of join(node, inputs, context)) {
        expect(batch.length).toBeLessThanOrEqual(2);
        yield { ...batch, shape: { kind: 'value' }, columns: [batch.columns[1]] };
      }
    };
    const inputs = [times(100, (a) => ({ k: 1, a })), [{ k: 1, b: 'x'.repeat(MiB) }]];
    expect((await runDriver(lengths, joinNode(), inputs)).records).toEqual(times(100, (a) => a));
  });
});

describe('merged rows', () => {
  test('suffix a field that both sides have', async () => {
    const rows = await joined({}, [{ v: 1, k: 1 }], [{ k: 1, v: 2, w: 3 }]);
    expect(JSON.stringify(rows)).toBe('[{"v":1,"k":1,"v_right":2,"w":3}]');
  });

  test('refuse a name that still clashes', async () => {
    await expect(joined({}, [{ k: 1, v: 1, v_right: 2 }], [{ k: 1, v: 3 }])).rejects.toMatchObject({
      code: 'FIELD_CLASH',
      place: { column: 'v' },
    });
  });

  test('may differ from each other, and have any field name', async () => {
    const lefts = [{ k: 1, v: 1 }, JSON.parse('{"k":2,"__proto__":5}')];
    const rights = [1, 2].map((k) => ({ k, v: 'r' }));
    expect(JSON.stringify(await joined({}, lefts, rights))).toBe(
      '[{"k":1,"v":1,"v_right":"r"},{"k":2,"__proto__":5,"v":"r"}]',
    );
  });

  test("take a missing side's fields from its exchange when the plan does not know them", async () => {
    const output = merge({ leftFields: [], rightFields: [], open: [0, 1] });
    const exchangeInput = (side) => ({ keyTypes: [], fields: side === 0 ? ['v', 'k'] : ['k', 'v', 'w'] });
    const rows = await joined({ type: 'full', output }, [{ v: 1, k: 1 }], [{ k: 2, v: 2 }], { exchangeInput });
    expect(JSON.stringify(rows)).toBe('[{"v":1,"k":1,"v_right":null,"w":null},{"v":null,"k":2,"v_right":2}]');
  });

  test('keep the text of their cells', async () => {
    const withText = (name, text) =>
      async function* ({ arena }, batchesOf) {
        for await (const batch of batchesOf([{ k: 1, [name]: Number(text) }])) {
          const spans = spansOf(new Scratch(arena), Buffer.from(text), [text.length]);
          yield { ...batch, columns: [batch.columns[0], { ...batch.columns[1], text: spans }] };
        }
      };
    const texts = [];
    const spy = async function* (node, inputs, context) {
      for await (const batch of join(node, inputs, context)) {
        texts.push(...batch.columns.slice(1).flatMap(({ text }) => decodeStrings(context.arena, text, 1)));
        yield batch;
      }
    };
    await runDriver(spy, joinNode(), [withText('a', '1.50'), withText('b', '2.00')]);
    expect(texts).toEqual(['1.50', '2.00']);
  });

  test('must be objects', async () => {
    const whole = [{ kind: 'record' }];
    await expect(joined({ left: whole, right: whole }, [1], [1])).rejects.toMatchObject({ code: 'BAD_VALUE' });
  });
});

describe("a join's function", () => {
  const output = { fn: called(0) };

  test('gets null for a missing side', async () => {
    const [lefts, rights] = sides(6, 300, 20);
    const rows = await joined({ type: 'full', output }, lefts, rights, { fns: [(left, right) => [left, right]] });
    expect(bag(rows)).toBe(bag(naiveJoin('full', lefts, rights)));
  });

  test('gets new records for each pair', async () => {
    const fns = [(_left, right) => ++right.b];
    expect(await joined({ output }, [{ k: 1 }, { k: 1 }], [{ k: 1, b: 0 }], { fns })).toEqual([1, 1]);
  });

  test('is named when it throws', async () => {
    await expect(joined({ output }, [{ k: 1 }], [{ k: 1 }], { fns: [(left) => left.no.such] })).rejects.toMatchObject({
      code: 'FUNCTION_FAILED',
      place: { operator: 'join at job.ts:1:1' },
    });
  });
});

describe('an index join', () => {
  /** Runs a round for each delta, and gives every round's result and how many rows of the log it read. */
  async function runRounds(type, segments, worksets, memory) {
    const rounds = [];
    const loop = async function* (_node, _inputs, context) {
      let kept = null;
      const keep = (input, make) => (kept ??= context.keep(input, make));
      for (const [round, workset] of worksets.entries()) {
        const result = { rows: [], read: 0 };
        const log = segments.slice(0, round + 1).map((rows, i) => ({
          round: i,
          read() {
            result.read += rows.length;
            return context.batchesOf(rows);
          },
        }));
        const exchangeInput = (input) => (input === 1 ? { log, keyTypes: [] } : undefined);
        const node = nodeOf(joinNode({ type, strategy: 'index', output: { fn: called(0) } }));
        for await (const batch of join(node, [context.batchesOf(workset)], { ...context, keep, exchangeInput })) {
          result.rows.push(...recordsOf(context.arena, batch));
        }
        rounds.push(result);
      }
      yield* [];
    };
    const lend = (context, batchesOf) => Object.assign(context, { batchesOf });
    await runDriver(loop, joinNode(), [lend], { memory, fns: [(left, right) => [left, right]] });
    for (const [round, { rows }] of rounds.entries()) {
      const latest = new Map(segments.slice(0, round + 1).flatMap((segment) => segment.map((row) => [row.k, row])));
      expect(bag(rows) === bag(naiveJoin(type, worksets[round], [...latest.values()])), `round ${round}`).toBe(true);
    }
    return rounds.map(({ read }) => read);
  }

  const random = randomInts(7);
  const changes = (count, keys, b) => times(count, (i) => ({ k: random(keys), b: `${b}.${i}` }));
  const worksets = (count, keys) => times(count, () => times(200, (a) => ({ k: a === 0 ? null : random(keys), a })));

  test.each(['inner', 'full', 'anti'])('reads only what is new in each round of the %s join', async (type) => {
    const segments = times(10, (round) => changes(900, 500, round));
    expect(await runRounds(type, segments, worksets(10, 600), '64MiB')).toEqual(times(10, () => 900));
  });

  test('gives the same when the solution does not fit', async () => {
    const segments = [changes(15_000, 30_000, 0), changes(3000, 1, 1), changes(500, 30_000, 2)];
    const reads = await runRounds('full', segments, worksets(3, 30_000), '1MiB');
    expect(reads[2]).toBe(18_500);
  });
});

describe('cross', () => {
  test.each(['left', 'right'])('gives every pair with the %s side held', async (build) => {
    const [lefts, rights] = [times(70, (a) => ({ a })), times(45, (b) => `b${b}`)];
    const { records } = await runDriver(cross, { kind: 'cross', build }, [lefts, rights]);
    expect(bag(records)).toBe(bag(lefts.flatMap((left) => rights.map((right) => [left, right]))));
  });

  test('spills a held side that is over the budget', async () => {
    const rights = times(8000, (b) => ({ b, padding: 'x'.repeat(100) }));
    const fns = [(left, right) => left + right.b];
    const run = await runDriver(cross, { kind: 'cross', build: 'right', fn: called(0) }, [[0, 8000], rights], {
      ...TINY,
      fns,
    });
    expect(run.records.sort((a, b) => a - b)).toEqual(times(16_000, (i) => i));
    expect(run.spilledBytes).toBeGreaterThan(0);
  });
});

test.each([
  ['only numbers', (i) => (i > 5000 && i % 7 === 0 ? null : i)],
  ['numbers, and then text', (i) => (i > 9000 ? `b${i}` : i % 7 === 0 ? null : i)],
])('a table of more than a batch keeps rows of %s', async (_, value) => {
  const rights = times(BATCH_ROWS + 2000, (i) => ({ k: (i * 31) % 4001, b: value(i) }));
  const lefts = times(60, (a) => ({ k: a * 71, a }));
  await expectNaiveResult('hash', 'full', 'right', lefts, rights, { batchRows: 1000 });
});
