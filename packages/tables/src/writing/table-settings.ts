import { Misfit } from '@millrace/columns';
import { type DataType, declaredType, MillraceError, suggestNames } from '@millrace/core';
import type { Columns, TableEncoding } from './encoding.ts';

/** What a task needs to know of the file that it writes pieces of. It is cloneable. */
export interface TableSettings {
  readonly path: string;
  readonly compression: string;
  /** The columns so far, with their settled types. */
  readonly columns: Columns;
  /** Set if the user named the columns to write, so other fields are left out. */
  readonly chosen: boolean;
  /** The types that the user gave. */
  readonly declared: Columns;
  readonly infersIntegers: boolean;
}

interface TableOptions {
  readonly columns?: readonly string[];
  readonly types: Columns;
  readonly compression: string;
}

const OPTIONS = ['format', 'mode', 'partitionBy', 'columns', 'types', 'compression'];

/** Checks the options of `write`. `fields` are the records' fields, if the plan knows them. */
export function tableOptions(
  { name: format, compressions }: TableEncoding,
  path: string,
  options: object,
  fields: readonly string[] | null,
): TableOptions {
  const refuse = (message: string) => new MillraceError('BAD_OPTION', message, { file: path });
  for (const [name, value] of Object.entries(options)) {
    if (OPTIONS.includes(name) || value === undefined) continue;
    throw refuse(`\`${name}\` is not an option for writing ${format}. ${suggestNames(name, OPTIONS, 'options')}`);
  }
  const { columns, types = {}, compression = compressions[0] } = options as Record<string, unknown>;
  if (typeof compression !== 'string' || !compressions.includes(compression)) {
    const cure = suggestNames(String(compression), compressions, 'choices');
    throw refuse(`The \`compression\` of ${format} cannot be '${compression}'. ${cure}`);
  }
  if (columns !== undefined && !(Array.isArray(columns) && columns.every((name) => typeof name === 'string')))
    throw refuse('`columns` must be a list of names.');
  if (typeof types !== 'object' || types === null || Array.isArray(types))
    throw refuse("`types` must give a type for each column that it names, as in `{ id: 'bigint' }`.");
  const declared = new Map<string, DataType>(
    Object.entries(types).map(([name, type]) => [name, declaredType(type, name)]),
  );
  const known = new Set(fields);
  const column = [...(columns ?? []), ...declared.keys()].find((name) => !known.has(name));
  if (fields && column !== undefined) {
    const message = `There is no field '${column}' to write to ${path}. ${suggestNames(column, fields, 'fields')}`;
    throw new MillraceError('UNKNOWN_FIELD', message, { file: path, column });
  }
  return { columns, types: declared, compression };
}

/** Runs `work` on a column, and words any `Misfit` for the user. */
export function inColumn<Result>(column: string, { path, declared }: TableSettings, work: () => Result): Result {
  try {
    return work();
  } catch (error) {
    if (!(error instanceof Misfit)) throw error;
    const problem = `The field '${column}${error.path}' ${error.message}, so it cannot be written to ${path}.`;
    const cure = `Change the value, or give the column ${declared.has(column) ? 'another' : 'a'} type in \`types\`.`;
    throw new MillraceError('BAD_VALUE', `${problem} ${cure}`, { file: path, column });
  }
}
