import { count, type DataSet, list, max, median, type RunOptions, readCsv, sum } from '@millrace/engine';

const columns = { id: 'number', group: 'number', hot: 'number', value: 'number', text: 'string' } as const;
const read = (path: string) => readCsv(path, { columns });

interface Operator {
  /** Runs the job, which may write to `output` with any extension, and gives a figure that sums up its result. */
  run(input: string, output: string, options: RunOptions): Promise<number>;
  /** The expected value of that figure. `rows` is a multiple of 1,000. */
  expected(rows: number): number;
}

function written(make: (input: ReturnType<typeof read>) => DataSet<unknown>, extension: string, share = 1): Operator {
  return {
    run: async (input, output, options) => (await make(read(input)).write(output + extension, options)).outputs[0].rows,
    expected: (rows) => rows * share,
  };
}

function figure(
  make: (input: ReturnType<typeof read>) => DataSet<number | null>,
  expected: Operator['expected'],
): Operator {
  return { run: async (input, _output, options) => Number((await make(read(input)).collect(options))[0]), expected };
}

/** Every operator that holds on to rows. Each job needs the long `text` field, or a key for every row. */
export const OPERATORS: Readonly<Record<string, Operator>> = {
  sort: written((rows) => rows.sortBy('text'), '.csv'),
  distinct: written((rows) => rows.distinct('text'), '.csv'),
  group: written((rows) => rows.groupBy('text').aggregate({ n: count(), total: sum('value') }), '.csv'),
  median: figure(
    (rows) =>
      rows
        .groupBy('hot')
        .aggregate({ middle: median('id') })
        .map((row) => row.middle),
    (rows) => (rows - 1) / 2,
  ),
  list: written((rows) => rows.groupBy('group').aggregate({ texts: list('text') }), '.jsonl', 1 / 4),
  'hot-group': figure(
    (rows) =>
      rows.groupBy('hot').mapGroup((records) => {
        let total = 0;
        for (const { text, value } of records) if (text[0] === 't') total += value;
        return total;
      }),
    (rows) => rows * 499.5,
  ),
  join: written((rows) => rows.join(rows.select('id', 'text'), { on: 'id' }), '.csv'),
  coGroup: written(
    (rows) =>
      rows.coGroup(rows.select('group', 'value'), {
        on: 'group',
        with: (lefts, rights) => [[...lefts].map(({ text }) => text).join('') + [...rights].length],
      }),
    '.txt',
    1 / 4,
  ),
  cache: figure(
    (rows) =>
      rows
        .cache()
        .aggregate({ last: max('text'), total: sum('value') })
        .map((row) => (row.last === null ? null : row.total)),
    (rows) => rows * 499.5,
  ),
  parquet: written((rows) => rows, '.parquet'),
};
