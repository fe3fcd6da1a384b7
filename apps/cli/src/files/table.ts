import type { DataSet, Row } from '@millrace/engine';
import type { Columns } from './columns.ts';

/** Rows still to be computed, and what is already known of their columns. */
export interface Table {
  readonly rows: DataSet<Row>;
  readonly columns: Columns;
}

/** Finds what a flag names, and makes a column of each nested field among them. */
export function withNamed(
  { rows, columns }: Table,
  names: readonly string[],
  flag: string,
): Table & { names: string[] } {
  const named = names.map((name) => columns.named(name, flag));
  const nested = named.filter(({ by }) => typeof by !== 'string');
  return {
    rows:
      nested.length === 0 ? rows : rows.derive(Object.fromEntries(nested.map(({ name, by }) => [name, by]))).name(flag),
    columns: nested.reduce((all, { name }) => all.with(name, 'unknown'), columns),
    names: named.map(({ name }) => name),
  };
}

export interface Result extends Table {
  /** Whether its rows are about the input's rows, rather than those rows themselves. */
  readonly isSummary?: boolean;
  /** The columns that hold values of several types, which Parquet and Arrow can only take as text. */
  readonly mixed?: readonly string[];
}
