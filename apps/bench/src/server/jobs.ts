import { from, type RunOptions, range, readCsv, readParquet } from '@millrace/engine';
import { OPERATORS } from '../budget/operators.ts';

/** Gets ready, which is not measured, and gives the work that is. */
type Job = (input: string, output: string, options: RunOptions) => () => Promise<unknown>;

const operator =
  (name: string): Job =>
  (...given) =>
  () =>
    OPERATORS[name].run(...given);

const objects = (length: number) => Array.from({ length }, (_, id) => ({ id, text: `row ${(id * 7919) % length}` }));

/** Each way in which work lands on the calling thread. */
export const JOBS: Readonly<Record<string, Job>> = {
  sort: operator('sort'),
  join: operator('join'),
  cache: operator('cache'),
  parquet: operator('parquet'),
  'parquet-in': (input, _output, options) => () => readParquet(`${input}.parquet`).sortBy('text').count(options),
  arrow: (input, output, options) => () => readCsv(input).write(`${output}.arrow`, options),
  collect: (input, _output, options) => () => readCsv(input).limit(300_000).collect(options),
  array(_input, _output, options) {
    const records = objects(1_000_000);
    return () => from(records).groupBy('text').count().count(options);
  },
  small(_input, _output, options) {
    const records = objects(20_000);
    return () => from(records).sortBy('text').collect(options);
  },
  closure(input, _output, options) {
    const seen = { rows: 0 };
    return () =>
      readCsv(input)
        .sortBy('text')
        .filter(() => seen.rows++ % 2 === 0)
        .count(options);
  },
  twenty: (_input, _output, options) => () =>
    Promise.all(
      Array.from({ length: 20 }, () =>
        range(200_000)
          .groupBy((n) => n % 1000)
          .count()
          .collect(options),
      ),
    ),
};
