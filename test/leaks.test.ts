// The budget's books are not public, so this drives the engine's own sources, on this thread.

import { planOf } from '@millrace/api';
import { BlockSink } from '@millrace/runtime';
import { model } from '@millrace/testkit';
import { randomPlan, withPlan } from '@millrace/testkit/internal';
import { expect, test } from 'vitest';
import { Action } from '../packages/engine/src/coordinator/action.ts';
import { settingsFrom } from '../packages/engine/src/coordinator/settings.ts';
import { threadHeap } from '../packages/engine/src/this-thread.ts';
import { cases } from './seeds.fixture.ts';

const CASES = cases(20);
// A cache holds on to memory on purpose.
const seeds = [...Array(CASES).keys()].filter((seed) => !randomPlan(seed).code.includes('cached('));

test.each(seeds)('random plan %i gives back every page, file, reservation and heap byte', async (seed) => {
  const settings = await settingsFrom({
    executor: 'inline',
    parallelism: 2,
    memory: seed % 2 === 0 ? '512KiB' : '64MiB',
  });
  await withPlan(randomPlan(seed, { rows: 800, padding: 500 }), model, (set) =>
    Action.perform([planOf(set)], settings, async (action) => {
      await action.run((_plan, sinks) => sinks.push(new BlockSink(action.scope.host.environment, () => {})));
      expect(action.scope.budget.leaks()).toEqual([]);
    }),
  );
  expect(threadHeap().used).toBe(0);
});
