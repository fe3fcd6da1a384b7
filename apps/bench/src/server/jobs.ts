import { mkdirSync, writeFileSync } from 'node:fs';
import { from, loadJob, type RunOptions, range, read, readCsv, readParquet } from '@millrace/engine';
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
  spill: (input, output, options) => operator('sort')(input, output, { ...options, memory: '4MiB' }),
  join: operator('join'),
  cache: operator('cache'),
  parquet: operator('parquet'),
  'parquet-in': (input, _output, options) => () => readParquet(`${input}.parquet`).sortBy('text').count(options),
  arrow: (input, output, options) => () => readCsv(input).write(`${output}.arrow`, options),
  'arrow-in': (input, _output, options) => () => read(`${input}.arrow`).sortBy('text').count(options),
  gzip: (input, output, options) => () => read(`${input}.jsonl.gz`).write(`${output}.csv.gz`, options),
  folders: (input, output, options) => () =>
    readCsv(input).write(`${output}-by-value.csv/`, { ...options, partitionBy: 'value' }),
  files(_input, output, options) {
    mkdirSync(`${output}-in`, { recursive: true });
    for (let n = 0; n < 10_000; n++) writeFileSync(`${output}-in/${n}.csv`, `n\n${n}\n`);
    return () => readCsv(`${output}-in/*.csv`).sortBy('n').count(options);
  },
  module(input, output, options) {
    const job = 'export default ([path]: string[]) => readCsv(path).map((row) => row.text.length).distinct();';
    writeFileSync(`${output}.ts`, `import { readCsv } from 'millrace';\n${job}`);
    return async () => (await loadJob(`${output}.ts`, [input])).count(options);
  },
  loop: (_input, _output, options) => () =>
    range(1000)
      .iterate({ max: 100 }, (set) => set.map((n) => n + 1).distinct())
      .count(options),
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
