import type { DataSet, Row } from '@millrace/engine';
import type { Columns } from './columns.ts';

/** Rows still to be computed, and what is already known of their columns. */
export interface Table {
  readonly rows: DataSet<Row>;
  readonly columns: Columns;
}

export interface Result extends Table {
  /** Its rows are about the input's rows, rather than those rows themselves. */
  readonly isSummary?: boolean;
  /** The columns that hold values of several types, which Parquet and Arrow can only take as text. */
  readonly mixed?: readonly string[];
}
