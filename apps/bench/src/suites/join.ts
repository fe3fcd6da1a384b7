import { count, sum } from '@millrace/engine';
import { autoNearBest, autoScales } from '../compare/goals.ts';
import { grid, type Suite } from '../compare/suite.ts';
import { BUDGETS, DISTRIBUTIONS } from './data.ts';
import { jobTrial, table, withPlugin } from './whole-job.ts';

const STRATEGIES = ['auto', 'hash', 'sort-merge', 'broadcast-right'] as const;
const cells = grid({ keys: DISTRIBUTIONS, memory: BUDGETS });

/** Each row on the left matches one on the right, which is a quarter as long. So skew changes no result's size. */
export const suite: Suite<(typeof cells)[number]> = {
  rows: 1_000_000,
  cells,
  comparedAlong: 'keys',
  implementations: (_plugin, paths) => withPlugin([...STRATEGIES], paths),
  trial(implementation, { keys, memory }, setup) {
    const distinct = Math.ceil(setup.rows / 4);
    const right = table(setup, 'ascending', distinct, distinct).rename({ value: 'price' });
    const job = table(setup, keys, setup.rows, distinct)
      .join(right, { on: 'key', strategy: STRATEGIES.find((name) => name === implementation) ?? 'auto' })
      .aggregate({ rows: count(), values: sum('value'), prices: sum('price') });
    return jobTrial(job, implementation, memory, setup);
  },
  goals: (all) => [...autoNearBest(all), ...autoScales(all, { keys: 'hot key' }, { keys: 'uniform' }, 1.3)],
};
