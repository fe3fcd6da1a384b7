import type { Member } from '@millrace/core';
import type { Grammar } from './cell-grid.ts';
import type { CellType, CsvOptions } from './csv-options.ts';
import type { NumberStyle } from './numbers.ts';

export interface CsvColumn {
  /** What the job calls it. */
  readonly member: Member;
  readonly type: CellType;
  readonly nullable: boolean;
  readonly trim: boolean;
  readonly style: NumberStyle;
  /** Its sample is text, but the job does arithmetic on it. */
  readonly forced?: boolean;
  /** The message for a job that uses it, if its sample could be read in two ways. */
  readonly unsettled?: string;
}

/** How one file's cells make the source's columns. */
export interface CsvLayout extends Grammar {
  /** The place in a row of each of the source's columns. */
  readonly places: readonly number[];
}

export interface CsvSettings {
  readonly options: CsvOptions;
  readonly columns: readonly CsvColumn[];
  readonly arrays: boolean;
  /** The file that the source was settled by. One that starts with the same bytes needs no settling of its own. */
  readonly first: { readonly path: string; readonly preamble: Uint8Array; readonly layout: CsvLayout };
}
