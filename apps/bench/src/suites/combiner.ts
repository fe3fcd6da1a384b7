import { count, max, sum } from '@millrace/engine';
import { autoNearBest } from '../compare/goals.ts';
import { grid, type Suite } from '../compare/suite.ts';
import { BUDGETS, DISTRIBUTIONS } from './data.ts';
import { jobTrial, table, withPlugin } from './whole-job.ts';

const COMBINERS = ['auto', 'hash', 'sort', 'none'] as const;
const cells = grid({ keys: ['few keys', ...DISTRIBUTIONS], memory: BUDGETS });

/** A sum for each key. Among uniform keys few repeat, so a combiner has little to gain; with `few keys` there are 1,000. */
export const suite: Suite<(typeof cells)[number]> = {
  rows: 1_000_000,
  cells,
  implementations: (_plugin, paths) => withPlugin([...COMBINERS], paths),
  trial(implementation, { keys, memory }, setup) {
    const { rows } = setup;
    const input = keys === 'few keys' ? table(setup, 'uniform', rows, 1000) : table(setup, keys, rows, rows);
    const job = input
      .groupBy('key', { combine: COMBINERS.find((name) => name === implementation) ?? 'auto' })
      .aggregate({ total: sum('value') })
      .aggregate({ groups: count(), keys: sum('key'), total: sum('total'), largest: max('total') });
    return jobTrial(job, implementation, memory, setup);
  },
  goals: autoNearBest,
};
