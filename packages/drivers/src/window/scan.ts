import type { Scratch } from '@millrace/columns';
import type { Batch, Column } from '@millrace/core';

/** A batch of rows in which each group's follow each other. */
export interface GroupedRows {
  readonly batch: Batch;
  /** Each row's index in its group. */
  readonly places: Float64Array;
  /** Where results go. */
  readonly scratch: Scratch;
}

/** Gives each row a value that depends on the rows of its group up to it. It is called for each batch in turn. */
export type Scan = (rows: GroupedRows) => Column;
