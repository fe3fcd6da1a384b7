import { readdirSync } from 'node:fs';
import { BATCH_ROWS } from '@millrace/core';
import { checkRandomPlan, randomPlan } from '@millrace/testkit/internal';
import * as millrace from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from './files.fixture.ts';
import { expectWithinBudget, spilledBytes } from './runs.fixture.ts';
import { cases, FIRST_SEED } from './seeds.fixture.ts';
import { ALL_THREAD_COUNTS, tightBudget } from './threads.fixture.ts';

const CASES = cases(6);
const MOST_SPARE_PLANS = 30;
let nextSeed = FIRST_SEED;

/** Checks one plan, and gives the bytes that it spilled. */
async function checkPlan(seed, options) {
  const tempDir = scratchFolder();
  const reports = [];
  await checkRandomPlan(millrace, seed, { ...options, tempDir, onReport: (report) => reports.push(report) });
  reports.forEach(expectWithinBudget);
  expect(readdirSync(tempDir)).toEqual([]);
  return reports.reduce((total, report) => total + spilledBytes(report), 0);
}

/** A test of `count` plans that no other setting gets. */
function plans(count, options) {
  const first = nextSeed;
  nextSeed += count;
  return async () => {
    for (let seed = first; seed < first + count; seed++) await checkPlan(seed, options);
  };
}

const timeout = 10_000 * Math.max(CASES, 12);

describe('random plans agree with the model', { timeout }, () => {
  const settings = [
    ...ALL_THREAD_COUNTS.map((parallelism) => ({ parallelism })),
    // A task's share of these is more than a batch.
    { parallelism: 1, rows: BATCH_ROWS * 1.25 },
    ...[2, 3, 7].map((parallelism) => ({ parallelism, rows: 2500 })),
    { parallelism: 3, optimize: false },
    { parallelism: 3, compile: false },
    { parallelism: 2, optimize: false, compile: false, rows: 300 },
    { parallelism: 2, executor: 'inline' },
    ...['memory', 'bypass', 'sort', 'push'].map((shuffle) => ({ parallelism: 3, shuffle, rows: 300 })),
    ...['radix', 'merge'].map((sorter) => ({ parallelism: 2, sorter, rows: 300 })),
  ];
  for (const options of settings) {
    test(JSON.stringify(options), plans(options.rows > 1000 ? cases(2) : CASES, options));
  }
});

test('random plans meet runtime filters, and are planned again', { timeout }, async () => {
  const seen = new Set();
  const onReport = ({ stages }) => {
    for (const { kind } of stages.flatMap((stage) => stage.decisions)) seen.add(kind);
    const filters = stages.flatMap((stage) => stage.operators).filter(({ name }) => name.startsWith('runtimeFilter'));
    if (filters.some(({ rowsIn, rowsOut }) => rowsOut < rowsIn)) seen.add('rows removed');
  };
  const wanted = ['filter', 'rows removed', 'broadcast', 'single'];
  // Few plans are changed to a broadcast, so the search begins just before one that is.
  for (let seed = 140; seed < 1000 && !wanted.every((kind) => seen.has(kind)); seed++) {
    await checkRandomPlan(millrace, seed, { parallelism: 2, executor: 'inline', onReport });
  }
  expect([...seen]).toEqual(expect.arrayContaining(wanted));
});

test('random plans aggregate a side before it is joined', { timeout }, async () => {
  let early = 0;
  const onReport = ({ stages }) => {
    const names = stages.flatMap((stage) => stage.operators).map(({ name }) => name);
    const folds = names.filter((name) => name.startsWith('fold for aggregate'));
    if (new Set(folds).size < folds.length) early++;
  };
  const mayFold = (seed) => /\]\)\.select\('f\d+', 'f\d+'\)/.test(randomPlan(seed, { rows: 100 }).code);
  for (let seed = 0; seed < 3000 && early < cases(8); seed++)
    if (mayFold(seed))
      await checkRandomPlan(millrace, seed, { parallelism: 2, executor: 'inline', rows: 100, onReport });
  expect(early).toBeGreaterThanOrEqual(cases(8));
});

test('random plans that share a state folder agree with the model, also when they are reused', {
  timeout,
}, async () => {
  const state = scratchFolder();
  let reused = 0;
  const onReport = ({ reuse }) => {
    for (const stage of reuse) reused += stage.reused;
  };
  for (let run = 0; run < CASES; run++) {
    await checkRandomPlan(millrace, nextSeed + (run >> 1), { parallelism: 2, state, onReport });
  }
  expect(reused).toBeGreaterThan(0);
});

describe('random plans agree with the model while they spill', { timeout }, () => {
  const others = [{ sorter: 'merge' }, { shuffle: 'sort', compress: true }, { optimize: false }, {}];
  for (const [i, parallelism] of ALL_THREAD_COUNTS.entries()) {
    const memory = tightBudget(parallelism);
    // Each source is half as large again as the budget.
    const options = { parallelism, memory, rows: 1500, padding: Math.ceil(memory / 1000), ...others[i] };
    const [first, count] = [nextSeed, cases(2)];
    nextSeed += count;
    test(JSON.stringify(options), async () => {
      let spilled = 0;
      // A plan that drops its wide column has nothing to spill, so more are tried until one has.
      for (let tried = 0; tried < count + (spilled > 0 ? 0 : MOST_SPARE_PLANS); tried++)
        spilled += await checkPlan(first + tried, options);
      expect(spilled).toBeGreaterThan(0);
    });
  }
});
