import { FILTER_STEPS } from './filter-steps.ts';
import { GROUP_STEPS } from './group-steps.ts';
import { aggregateOfJoin, PAIR_STEPS } from './pair-steps.ts';
import { RAGGED_STEPS } from './ragged-steps.ts';
import { seededRandom } from './random.ts';
import { RECORD_STEPS } from './record-steps.ts';
import { SHAPE_STEPS } from './shape-steps.ts';
import { randomSource } from './sources.ts';
import type { Context, Table } from './table.ts';

export interface PlanOptions {
  /** The most rows in a source. The default is 40. */
  readonly rows?: number;
  /** The length of a text column that makes rows heavy enough to spill. The default is none. */
  readonly padding?: number;
}

/** A job as source text, so that a failure can be read, and pasted into a test. */
export interface RandomPlan {
  /** Statements that use the API's names, `folder` and `cached(set)`, and end by returning a `DataSet`. */
  readonly code: string;
  /** The text of the files that it reads from `folder`, by name. */
  readonly files: ReadonlyMap<string, string>;
  /** Whether the order of the result is specified. */
  readonly ordered: boolean;
  /** Equal values that can be told apart, such as `0` and `-0`, must come out as they do in the model. */
  readonly exact: boolean;
  /** The same job, cut short after each of its earlier steps, shortest first. */
  readonly prefixes: readonly RandomPlan[];
}

// Joins and aggregates have the most variants, so they are drawn more often.
const STEPS = [
  ...Object.values({
    ...RECORD_STEPS,
    ...SHAPE_STEPS,
    ...GROUP_STEPS,
    ...PAIR_STEPS,
    ...RAGGED_STEPS,
    ...FILTER_STEPS,
  }),
  ...Array(5).fill(PAIR_STEPS.join),
  aggregateOfJoin,
  ...Array(4).fill(GROUP_STEPS.aggregate),
  ...Array(3).fill(FILTER_STEPS.filterOfJoin),
  RECORD_STEPS.filter,
  RECORD_STEPS.partition,
];

/** The same seed always gives the same plan. Its result is fully specified, but for what `ordered` and `exact` say. */
export function randomPlan(seed: number, { rows = 40, padding = 0 }: PlanOptions = {}): RandomPlan {
  const random = seededRandom(seed);
  const files = new Map<string, string>();
  const tables: Table[] = [];
  const plans: RandomPlan[] = [];
  let statements = '';
  let names = 0;

  function declare(table: Table): Table {
    const variable = `t${tables.length}`;
    statements += `const ${variable} = ${table.code};\n`;
    const { ordered, exact } = table;
    plans.push({ code: `${statements}return ${variable};`, files, ordered, exact, prefixes: [...plans] });
    tables.push({ ...table, code: variable });
    return tables[tables.length - 1];
  }
  const source = () => declare(randomSource(random, { rows, padding }, files));
  const context: Context = {
    random,
    fresh: () => `f${names++}`,
    other: () => (random.chance(0.5) ? source() : random.pick(tables)),
  };

  let table = source();
  const mostRows = Math.max(rows * 4, padding > 0 ? 0 : 50_000);
  for (let steps = 1 + random.below(6); steps > 0; ) {
    const next: Table | undefined = random.pick(STEPS)(table, context);
    if (next === undefined || next.rows > Math.max(mostRows, table.rows)) continue;
    table = declare(next);
    steps--;
  }
  return plans[plans.length - 1];
}
