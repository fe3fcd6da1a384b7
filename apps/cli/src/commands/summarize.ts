import type { DataSet, Row } from '@millrace/engine';
import { count, countDistinct, list, max, mean, min } from '@millrace/engine';
import { Command } from 'commander';
import { runOptions } from '../engine-flags.ts';
import { UsageError } from '../failure.ts';
import { columnsNamed } from '../files/columns.ts';
import { FILES, fileCommand } from '../files/command.ts';
import type { Input } from '../files/input.ts';
import { type Path, pathCode, readerOf } from '../files/nesting.ts';
import { refine } from '../files/refine.ts';
import { drawHistogram, measureOf } from '../look/histogram.ts';
import { leavesIn, structureOf } from '../look/structure.ts';
import { declaredStructure, structureFound } from '../look/survey.ts';
import { showsTable } from '../output/deliver.ts';

/** A histogram is drawn from a random sample of about this many rows. */
const HISTOGRAM_ROWS = 10_000;

export function summarizeCommand(): Command {
  const command = new Command('summarize')
    .description("give each column's type, nulls, distinct count, range and mean")
    .addArgument(FILES)
    .addHelpText('after', '\nExample:\n  millrace summarize orders.csv --where "country == \'NO\'"');

  return fileCommand(command, async (open, flags) => {
    const input = await open(command.args, { strict: false });
    const table = await refine(input, flags);
    const drawsHistograms = showsTable(flags);
    const isRagged = input.source.schema === null || flags.derive !== undefined;
    // A pipe can be read only once.
    const rows = input.source.once && (isRagged || drawsHistograms) ? table.rows.cache() : table.rows;
    const structure = isRagged ? await structureFound(rows, flags, 'silently') : declaredStructure(input, table);
    const leaves = structure?.fields?.size ? leavesIn(structure) : undefined;
    const paths = leaves?.map(({ path }) => path) ?? table.columns.names.map((name) => [name]);
    if (paths.length === 0) throw new UsageError('The input is empty, or has no columns to summarize.');

    const guessed = guessedColumns(input);
    const ifEmpty = input.source.guesses ? 'string' : 'null';
    const columns = paths.map((path, at): Summarized => {
      const known = path.length === 1 && !guessed.has(path[0]) ? table.columns.types.get(path[0]) : undefined;
      const declared = path.length === 1 ? table.columns.details.get(path[0])?.type : undefined;
      const mayBeLong = (leaves?.[at].structure ?? (declared && structureOf(declared)))?.mayBeLong ?? false;
      return { at, column: path.join('.'), type: known ?? 'unknown', ifEmpty, mayBeLong };
    });
    // The range of JSON's numbers and text is shown, though the planner refuses that of the field itself.
    const rangeOf = (path: Path) =>
      isRagged ? selectorOf(`${pathCode(path)} === undefined ? null : ${pathCode(path)}`) : readerOf(path);
    const aggregators = paths.flatMap((path, i) => [
      [`count${i}`, count(readerOf(path))],
      [`distinct${i}`, countDistinct(readerOf(path))],
      [`min${i}`, min(rangeOf(path))],
      [`max${i}`, max(rangeOf(path))],
      ...(columns[i].type === 'number' ? [[`mean${i}`, mean(readerOf(path))]] : []),
      ...(columns[i].type === 'unknown' ? [[`mean${i}`, mean(numbersAt(path))]] : []),
    ]);
    const totals = rows.aggregate({ rows: count(), ...Object.fromEntries(aggregators) });
    const names = ['column', 'type', 'nulls', 'distinct', 'min', 'max', 'mean'];
    const summary = { columns: columnsNamed(names), isSummary: true, mixed: ['min', 'max'] };
    const figures = rowsOfColumns(totals, columns);
    if (!drawsHistograms) return { ...summary, rows: figures };

    const size =
      flags.where || !input.source.rows ? await rows.count({ ...runOptions(flags), onReport() {} }) : input.source.rows;
    const samples = rows
      .sample(Math.min(1, HISTOGRAM_ROWS / (size || 1)), { seed: 1 })
      .aggregate(
        Object.fromEntries(paths.map((path, i) => [i, list(columns[i].mayBeLong ? roundedAt(path) : readerOf(path))])),
      );
    const places = new Map(columns.map(({ column, at }) => [column, at]));
    const drawn = figures.map(
      (row, sets): Row => {
        const values = sets.samples[0][places.get(row.column) as number] ?? [];
        const least = measureOf(row.min);
        const most = measureOf(row.max);
        const histogram = drawHistogram(values, least, most);
        const { column, type, nulls, distinct, min, max, mean } = row;
        return { column, type, histogram, nulls, distinct, min, max, mean };
      },
      { broadcast: { samples } },
    );
    return { ...summary, rows: drawn, columns: columnsNamed(names.toSpliced(2, 0, 'histogram')) };
  });
}

/** The columns of a CSV file whose type the rest of it may change. */
function guessedColumns({ source }: Input): Set<unknown> {
  return new Set(source.guesses?.doubts(null, { summed: [], ordered: [], parsed: [], keys: [], inspected: null }));
}

const selectorOf = (code: string) => new Function(`'use strict'; return (row) => (${code});`)();

function numbersAt(path: Path): (row: Row) => number | null {
  const value = pathCode(path);
  return selectorOf(`typeof ${value} === 'number' ? ${value} : typeof ${value} === 'bigint' ? Number(${value}) : null`);
}

/** A long decimal as the nearest number, which will do for a histogram. */
function roundedAt(path: Path): (row: Row) => number | null {
  return selectorOf(`['number', 'bigint'].includes(typeof ${pathCode(path)}) ? Number(${pathCode(path)}) : null`);
}

interface Summarized {
  /** The number that the names of its totals end in. */
  readonly at: number;
  readonly column: string;
  readonly type: string;
  /** Its type, if that is `unknown` and it has no values. */
  readonly ifEmpty: string;
  readonly mayBeLong: boolean;
}

/** A type that was not known is told from the range. */
function typeName({ type, ifEmpty }: Summarized, least: unknown, most: unknown): string {
  const typeOf = (value: unknown) =>
    value === null ? ifEmpty : value instanceof Date ? 'date' : Array.isArray(value) ? 'array' : typeof value;
  const [low, high] = [typeOf(least), typeOf(most)];
  if (type !== 'unknown' || low === high) return type !== 'unknown' ? type : low;
  return [low, high].every((each) => each === 'number' || each === 'bigint') ? 'number' : 'mixed';
}

const totalsOf = ({ at, type }: Summarized) =>
  ['count', 'distinct', 'min', 'max', ...(type === 'number' || type === 'unknown' ? ['mean'] : [])].map(
    (name) => [`${name}${at}`, name] as const,
  );

/**
 * Turns the one row of totals into a row for each column. A long decimal keeps its digits only through a function that
 * names its field, so such a column has a function of its own.
 */
function rowsOfColumns(totals: DataSet<Row>, columns: readonly Summarized[]): DataSet<Row> {
  const runs: Summarized[][] = [];
  for (const column of columns) {
    const last = runs.at(-1);
    if (last && !last[0].mayBeLong && !column.mayBeLong) last.push(column);
    else runs.push([column]);
  }
  const [first, ...others] = runs.map((run) => {
    const own: DataSet<Row> =
      runs.length === 1 ? totals : totals.select('rows', ...run.flatMap(totalsOf).map(([field]) => field));
    if (!run[0].mayBeLong) return own.flatMap((row) => run.map((column) => rowOfColumn(row, column)));
    const [column] = run;
    return own.rename(Object.fromEntries(totalsOf(column))).map(
      (row): Row => ({
        column: column.column,
        type: typeName(column, row.min, row.max),
        nulls: row.rows - row.count,
        distinct: row.distinct,
        min: row.min,
        max: row.max,
        mean: row.mean ?? null,
      }),
    );
  });
  return others.length > 0 ? first.union(...others) : first;
}

function rowOfColumn(totals: Row, column: Summarized): Row {
  const [least, most] = [totals[`min${column.at}`], totals[`max${column.at}`]];
  return {
    column: column.column,
    type: typeName(column, least, most),
    nulls: totals.rows - totals[`count${column.at}`],
    distinct: totals[`distinct${column.at}`],
    min: least,
    max: most,
    mean: totals[`mean${column.at}`] ?? null,
  };
}
