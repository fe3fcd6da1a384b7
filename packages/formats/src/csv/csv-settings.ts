import type { DataType } from '@millrace/core';
import type { CellColumn } from '../cells/cell-type.ts';
import type { CsvOptions } from './csv-options.ts';
import type { Grammar } from './dialect.ts';

/** What inference has seen of a column. */
export type Guess = { /** No cell that it has not seen can change it. */ readonly isWhole: boolean } & (
  | {
      readonly kind: 'numbers';
      /** How its fractions are written, as `fractionForms` says it. */
      readonly forms: number;
      /** Whether it has only integers, in a file where a later `1.250` may be one too. */
      readonly pointsMayGroup: boolean;
      /** The message for a job that takes it as a key, if it has one number in two spellings. */
      readonly respelt?: string;
    }
  /** `amounts` are numbers with markers or formats among them, and are read as text. */
  | { readonly kind: 'empty' | 'amounts' | 'text'; readonly spelled?: DataType; readonly examples: readonly string[] }
);

export interface CsvColumn extends CellColumn {
  readonly guess?: Guess;
  /**
   * What a scan does with a cell that contradicts the guess. `survey`: it fails, so that the column is surveyed.
   * `text`: the cell stays text among numbers. Otherwise it is a bad row.
   */
  readonly late?: 'survey' | 'text';
  /** In a scan: the column is a key, so its fractions must be written in the known `forms`. */
  readonly isKey?: boolean;
  readonly trim: boolean;
  /** The message for a job that uses it, if its sample could be read in two ways. */
  readonly unsettled?: string;
}

/** How one file's cells make the source's columns. */
export interface CsvFileSettings extends Grammar {
  /** The place in a row of each of the source's columns, or -1 for one that the file lacks. */
  readonly places: readonly number[];
  /** A column that the file has, and the source does not. */
  readonly extra?: string;
}

export interface CsvSettings {
  readonly options: CsvOptions;
  readonly columns: readonly CsvColumn[];
  readonly arrays: boolean;
  /** Whether the source can still be bound again, with a survey. */
  readonly maySurvey: boolean;
  /** A cell that only passes through is written as it was read, whatever its type. */
  readonly passesText: boolean;
  /** The file that the dialect was detected from. Any file that starts with the same bytes needs no detection. */
  readonly first: { readonly path: string; readonly preamble: Uint8Array; readonly fileSettings: CsvFileSettings };
}
