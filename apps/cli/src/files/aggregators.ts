import {
  count,
  countDistinct,
  first,
  last,
  list,
  max,
  mean,
  median,
  min,
  quantile,
  stddev,
  sum,
} from '@millrace/engine';
import { suggestNames } from '@millrace/engine/internal';
import { UsageError } from '../failure.ts';
import type { Columns } from './columns.ts';

const OF_ONE_COLUMN = { count, countDistinct, sum, mean, min, max, median, stddev, first, last, list };
export const AGGREGATORS = [...Object.keys(OF_ONE_COLUMN), 'quantile'];

/** Reads `total=sum(price)`, `n=count()` or `p90=quantile(ms, 0.9)`. Without a name, `sum(price)` is `sum_price`. */
export function parseAggregator(text: string, columns: Columns) {
  const [, name, kind, inside] = /^\s*(?:([^=]+?)\s*=\s*)?(\w+)\s*\(\s*(.*?)\s*\)\s*$/s.exec(text) ?? [];
  const refusal = (advice: string) => new UsageError(`--agg has '${text}'. ${advice}`);
  if (kind === undefined) throw refusal("Write it like --agg 'total=sum(price)', with an --agg for each.");
  if (!AGGREGATORS.includes(kind)) throw refusal(suggestNames(kind, AGGREGATORS, 'aggregators'));
  if (kind === 'count' && (inside === '' || inside === '*')) return [name ?? kind, count()] as const;

  const columnOf = (written: string) => {
    if (written === '') throw refusal(`${kind} needs a column.`);
    return columns.resolve(columns.find(written) ?? written.replace(/^(['"])(.*)\1$/s, '$2'), '--agg');
  };
  if (kind === 'quantile') {
    const [, written, q] = /^(.*?)\s*,\s*(0?\.\d+|[01](?:\.0+)?)$/s.exec(inside) ?? [];
    if (written === undefined) throw refusal('Write it like quantile(price, 0.9), with a number from 0 to 1.');
    const column = columnOf(written);
    return [name ?? `${kind}_${column}`, quantile(column, Number(q))] as const;
  }
  const column = columnOf(inside);
  const make = OF_ONE_COLUMN[kind as keyof typeof OF_ONE_COLUMN] as (column: string) => ReturnType<typeof count>;
  return [name ?? `${kind}_${column}`, make(column)] as const;
}
