import { statSync } from 'node:fs';
import { type DataSet, type ReadOptions, type Row, read } from '@millrace/engine';
import { describeSource, listFiles, normalPath, type SourceDescription, schemeOf } from '@millrace/engine/internal';
import { runOptions } from '../engine-flags.ts';
import { UsageError } from '../failure.ts';
import { printNote } from '../output/print.ts';
import { type ColumnDetails, Columns, typeName } from './columns.ts';
import { datesToRewrite } from './date-columns.ts';
import { type FileFlags, readOptions } from './flags.ts';
import { extensionOf } from './output-form.ts';
import type { Table } from './table.ts';

/** Files whose first rows have been looked at. */
export interface Input extends Table {
  readonly source: SourceDescription;
  /** As the reader gives them: for text, strings rather than rows. */
  readonly records: DataSet<Row>;
  /** The same files, with those of these columns that were inferred as numbers left as text. */
  withText(names: readonly string[]): Input;
}

const TEXT_TABLES = ['csv', 'tsv', 'json', 'jsonl'];

export const isDelimited = (format: string | undefined): boolean => format === 'csv' || format === 'tsv';

/** Rows are objects in every format: a line of text is `{ line }`, and CSV without a header has `c1`, `c2` and so on. */
export async function openInput(paths: readonly string[], flags: FileFlags, strict?: boolean): Promise<Input> {
  if (paths.includes('-') && process.stdin.isTTY && flags.from === undefined) {
    throw new UsageError('Name a file to read, or pipe one in.');
  }
  let options = readOptions(flags) as ReadOptions;
  if (flags.from === undefined && (await areNameless(paths, flags))) {
    options = { ...options, format: await formatByContents(paths[0], flags) };
  }
  // Looking must not write the file of bad rows.
  const harmless = flags.badRows === undefined ? {} : { onBadRow: 'skip' as const };
  const look = (how: ReadOptions) => describeSource(read(paths, { ...how, ...harmless }), runOptions(flags));

  if (flags.header === false) {
    const { schema } = await look({ ...options, columns: undefined, types: 'string', fileColumn: undefined });
    if (schema !== null) options = { ...options, header: schema.types.map((_, i) => `c${i + 1}`) };
  }
  let source = await look(options);
  // With a pattern for reading, ISO 8601 is not what a date column is expected to hold.
  if (
    TEXT_TABLES.includes(source.format ?? '') &&
    options.types !== 'string' &&
    !options.columns &&
    !options.dateFormat
  ) {
    const dates = datesToRewrite(source, flags);
    if (Object.keys(dates).length > 0) {
      options = { ...options, types: { ...dates, ...options.types } };
      source = await look(options);
    }
  }
  if (isDelimited(source.format)) options = { ...options, keepText: flags.keepText, quotedNulls: true, strict };
  return inputOf(paths, options, source, columnsOf(source, flags));
}

function inputOf(paths: readonly string[], options: ReadOptions, source: SourceDescription, columns: Columns): Input {
  const records: DataSet<Row> = read(paths, options);
  return {
    source,
    records,
    columns,
    rows:
      source.format === 'text' && options.fileColumn === undefined ? records.map((line): Row => ({ line })) : records,
    withText(names) {
      const declared = { ...options.columns, ...(options.types === 'string' ? {} : options.types) };
      const numbers = names.filter((name) => columns.types.get(name) === 'number' && !Object.hasOwn(declared, name));
      if (numbers.length === 0 || !isDelimited(source.format)) return this;
      const types = { ...declared, ...Object.fromEntries(numbers.map((name) => [name, 'string?' as const])) };
      const retyped = numbers.reduce((all, name) => all.with(name, 'string'), columns);
      // A column that is declared as text is not trimmed by default, but these were not declared by the user.
      const trim = options.trim ?? (Object.keys(declared).length === 0 || undefined);
      return inputOf(paths, { ...options, types, trim }, source, retyped);
    },
  };
}

/** Whether each is standard input, or a file, an object or a pipe with no extension, such as the shell's `<(…)` gives. */
async function areNameless(paths: readonly string[], flags: FileFlags): Promise<boolean> {
  for (const path of paths.filter((path) => path !== '-').map(normalPath)) {
    if (extensionOf(path) !== '' || !(await isOneFile(path, flags))) return false;
  }
  return true;
}

async function isOneFile(path: string, flags: FileFlags): Promise<boolean> {
  if (schemeOf(path) === undefined) return statSync(path, { throwIfNoEntry: false })?.isDirectory() === false;
  return (await listFiles(path, runOptions(flags)))[0]?.path === path;
}

/** Parquet and Arrow by their first bytes, JSON if it begins as an object or an array of them does, and else CSV. */
async function formatByContents(path: string, flags: FileFlags): Promise<string> {
  // Every byte is a character in Latin-1, where a byte order mark is three of them.
  const lines = read(path, { format: 'text', encoding: flags.encoding ?? 'latin1', onBadRow: 'skip' });
  const { sample } = await describeSource(lines, runOptions(flags));
  const start = sample.slice(0, 10).join('').replace(/^ï»¿/, '');
  if (start.startsWith('PAR1\x15')) return 'parquet';
  if (start.startsWith('ARROW1\0') || start.startsWith('\xff\xff\xff\xff')) return 'arrow';
  if (/^\s*\{\s*["}]/.test(start)) return 'jsonl';
  return /^\s*\[\s*[{\]]/.test(start) ? 'json' : 'csv';
}

function columnsOf(
  { format, schema, sample, sampleIsAll, fieldOrder = [], guesses, statistics }: SourceDescription,
  flags: FileFlags,
): Columns {
  if (format === 'text' && flags.fileColumn === undefined) return new Columns([['line', 'string']]);
  const detailsOf = (name: string, i: number): [string, ColumnDetails] => {
    const cells = () => sample.map((record) => (record as Row | null)?.[name]);
    const isLong = () => {
      const { least = 0, greatest = 0 } = statistics?.(name) ?? {};
      return Math.max(-least, greatest) > Number.MAX_SAFE_INTEGER;
    };
    const isGuess = !sampleIsAll && (guesses?.members.includes(name) ?? false);
    return [name, { type: schema?.types[i], isGuess, spelled: guesses?.spelled.get(name), isLong, cells }];
  };
  if (schema?.shape.kind === 'object') {
    const { fields } = schema.shape;
    return new Columns(
      fields.map((name, i) => [name, typeName(schema.types[i])]),
      undefined,
      fields.map(detailsOf),
    );
  }

  const keys = sample.flatMap((record) => (typeof record === 'object' && record !== null ? Object.keys(record) : []));
  const sampled = new Set(keys);
  const names = [...fieldOrder.filter((name) => sampled.has(name)), ...sampled];
  // The reader says that an input is empty, which is all there is to say.
  const onUnseen = flags.quiet || (sampleIsAll && sample.length === 0) ? () => {} : printNote;
  const isCertain = sampleIsAll && sample.length > 0;
  return new Columns(
    [...new Set(names)].map((name) => [name, 'unknown']),
    isCertain ? undefined : onUnseen,
    [...new Set(names)].map(detailsOf),
  );
}
