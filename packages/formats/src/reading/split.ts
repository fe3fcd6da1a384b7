import { type ErrorCode, type FileInfo, MillraceError, type Premise } from '@millrace/core';
import { excerpt, fileName, option } from '../messages.ts';
import type { ReadOptions } from './read-options.ts';

/** The records of a seekable file that start in `[from, to)`. */
export interface Range<FileSettings> {
  readonly kind: 'range';
  readonly file: FileInfo;
  readonly fileSettings: FileSettings;
  readonly from: number;
  readonly to: number;
  /** Set if `from` may not be a record's start. The task then assumes that the first line end ends a record. */
  readonly guess: boolean;
  /** On a file's first part: the lines above its first record. */
  readonly linesAbove?: number;
}

/** Whole records that the coordinator has cut from an input that is not seekable, sent along with the task. */
export interface Carried<FileSettings> {
  readonly kind: 'bytes';
  readonly file: FileInfo;
  readonly fileSettings: FileSettings;
  readonly bytes: Uint8Array;
  /** Where they start in the file's text. */
  readonly from: number;
  readonly last: boolean;
  readonly linesAbove: number;
}

export type Part<FileSettings> =
  { readonly kind: 'file'; readonly file: FileInfo } | Range<FileSettings> | Carried<FileSettings>;

export function endsFile(part: Part<unknown>): boolean {
  return part.kind === 'file' || (part.kind === 'bytes' ? part.last : part.to === part.file.size);
}

/** One part of a large file, many whole small ones, or the pieces of a sample. */
export interface Split<Settings = unknown, FileSettings = unknown> {
  readonly index: number;
  readonly options: ReadOptions;
  readonly settings: Settings;
  readonly parts: readonly Part<FileSettings>[];
  readonly premises?: readonly Premise[];
  /** Set for a sample, which may start anywhere, so its errors are ignored. */
  readonly sample?: boolean;
}

/** How many skipped rows a report shows. */
export const MOST_KEPT = 100;

export interface BadRow {
  /** From 1, within its part. */
  readonly line: number;
  /** Where it starts in the file's text. A line may hold many records, as in a JSON array, so only this tells them apart. */
  readonly position: number;
  readonly reason: string;
  readonly text: string;
  readonly code: ErrorCode;
  readonly column?: string;
  readonly fatal?: boolean;
  readonly guessed?: true;
}

/** What a task found in one part. */
export interface PartReceipt {
  /** For a range: where its first record starts. */
  start?: number;
  /** Once all of the part is read: where the record after it starts. */
  end?: number;
  lines: number;
  emptyRows: number;
  /** The position of every row that was skipped, and more about those that are kept. */
  readonly skippedAt: number[];
  readonly skipped: BadRow[];
  failure?: BadRow;
  /** The first line on which each decimal column has each currency's sign. */
  currencies?: { readonly line: number; readonly column: string; readonly sign: string }[];
  readonly notes: string[];
}

export type Receipt = readonly PartReceipt[];

/** `line` is undefined for a task in the middle of a file, which cannot know it. */
export function badRowError(file: string, line: number | undefined, row: BadRow): MillraceError {
  const place = `${fileName(file)}${line === undefined ? '' : `, line ${line}`}${row.column === undefined ? '' : `, column '${row.column}'`}`;
  const skipping =
    row.fatal || row.code === 'BAD_ENCODING' ? '' : ` To leave such rows out, set ${option('onBadRow', 'skip')}.`;
  const message = `${place}: ${row.reason}${skipping}\n  ${excerpt(row.text)}`;
  return new MillraceError(row.code, message, {
    file,
    line,
    column: row.column,
    ...(row.guessed && { guessed: true }),
  });
}
