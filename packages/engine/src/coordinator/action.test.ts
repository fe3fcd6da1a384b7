import { createApi, planOf } from '@millrace/api';
import { BlockSink } from '@millrace/runtime';
import { expect, it } from 'vitest';
import { runner } from '../runner.ts';
import { threadHeap } from '../this-thread.ts';
import { Action } from './action.ts';
import { settingsFrom } from './settings.ts';

const { range } = createApi(runner);
const rows = range(30_000).map((n) => ({ id: n, key: n % 9000, text: `row number ${n}` }));
const jobs = {
  'a sort': [rows.sortBy('text'), 30_000],
  'a limit that stops early': [rows.rebalance(9).limit(5), 5],
  'a broadcast join': [rows.join(rows.limit(10), { on: 'id', strategy: 'broadcast-right' }), 10],
  'a loop': [rows.iterate({ max: 3 }, (set) => set.distinct('key')), 9000],
  'a delta loop': [
    rows.iterateDelta(rows.limit(9), { key: 'id', max: 9 }, (all, work) => ({
      delta: all.join(work, { on: 'id', with: (row) => row }),
      workset: work,
    })),
    30_000,
  ],
  'a job that fails': [
    rows.sortBy('text').map((row) => (row.id === 29_000 ? row.text.no.such : row)),
    'FUNCTION_FAILED',
  ],
};

it.each(Object.keys(jobs).flatMap((name) => ['1MiB', '256MiB'].map((memory) => [name, memory])))(
  'gives back every page, file, reservation and heap byte of %s within %s',
  async (name, memory) => {
    const [set, expected] = jobs[name];
    const settings = await settingsFrom({ executor: 'inline', parallelism: 3, memory });
    await Action.perform([planOf(set)], settings, async (action) => {
      const outcome = await action
        .run((_plan, sinks) => sinks.push(new BlockSink(action.scope.host.environment, () => {})))
        .then(
          (report) => report.outputs[0].rows,
          (error) => error.code,
        );
      expect(outcome).toBe(expected);
      expect(action.scope.budget.leaks()).toEqual([]);
    });
    expect(threadHeap().used).toBe(0);
  },
);
