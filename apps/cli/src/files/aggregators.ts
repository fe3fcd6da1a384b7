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
import type { Columns, Named } from './columns.ts';

const OF_ONE_COLUMN = { count, countDistinct, sum, mean, min, max, median, stddev, first, last, list };
export const AGGREGATORS = [...Object.keys(OF_ONE_COLUMN), 'quantile'];

const QUOTED = /^(['"])((?:(?!\1).)*)\1$/s;
/** Matches text that can only be a column or a dotted path. One that ends in `.length` is an expression. */
const NAME = /^(?!\d+(\.\d+)?$|.*\.length$|row\.|typeof )[\p{L}\p{N}_. ]+$/u;

/** Whether a parenthesis, outside of quotes, ends the call that `inside` was taken to be all of. */
function closesEarly(inside: string): boolean {
  let depth = 0;
  for (const [token] of inside.matchAll(/(['"`/])(?:\\.|(?!\1).)*\1|[()]/gs)) {
    if (token === '(') depth++;
    else if (token === ')' && --depth < 0) return true;
  }
  return false;
}

/** Reads `total=sum(qty * price)`, `n=count()` or `p90=quantile(ms, 0.9)`. Without a name, `sum(price)` is `sum_price`. */
export async function parseAggregator(text: string, columns: Columns) {
  const [, name, kind, inside] = /^\s*(?:([^=]+?)\s*=\s*)?(\w+)\s*\(\s*(.*?)\s*\)\s*$/s.exec(text) ?? [];
  const refusal = (advice: string) => new UsageError(`--agg has '${text}'. ${advice}`);
  if (kind === undefined) throw refusal("Write it like --agg 'total=sum(price)', with an --agg for each.");
  if (!AGGREGATORS.includes(kind)) throw refusal(suggestNames(kind, AGGREGATORS, 'aggregators'));
  if (columns.find(inside) === undefined && closesEarly(inside))
    throw refusal("It takes one aggregator. Give an --agg for each, as in --agg 'n=count()' --agg 'total=sum(price)'.");
  if (kind === 'count' && (inside === '' || inside === '*')) return [name ?? kind, count()] as const;

  const inputOf = async (written: string): Promise<Named> => {
    if (written === '') throw refusal(`${kind} needs a column or an expression.`);
    const column = columns.find(written) ?? QUOTED.exec(written)?.[2] ?? NAME.exec(written)?.[0];
    if (column !== undefined) return columns.named(column, '--agg');
    const { rowFunction } = await import('./expression.ts');
    return { name: written, by: rowFunction(written, columns, '--agg').call };
  };
  if (kind === 'quantile') {
    const [, written, q] = /^(.*?)\s*,\s*(0?\.\d+|[01](?:\.0+)?)$/s.exec(inside) ?? [];
    if (written === undefined) throw refusal('Write it like quantile(price, 0.9), with a number from 0 to 1.');
    const input = await inputOf(written);
    return [name ?? `${kind}_${input.name}`, quantile(input.by, Number(q))] as const;
  }
  const input = await inputOf(inside);
  const make = OF_ONE_COLUMN[kind as keyof typeof OF_ONE_COLUMN] as (by: Named['by']) => ReturnType<typeof count>;
  return [name ?? `${kind}_${input.name}`, make(input.by)] as const;
}
