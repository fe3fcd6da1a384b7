import type { WriteMode } from '@millrace/core';

type Input = string | URL | ArrayBufferView | ArrayBufferLike | Blob | AsyncIterable<Uint8Array | string> | WebStream;

/** The DOM's declarations do not always say that a web stream is iterable. */
interface WebStream {
  readonly locked: boolean;
  getReader(): unknown;
}

/** A path, a folder, a glob, a URL, `-` for standard input, a Node or web stream, bytes, or an array of those. */
export type Paths = Input | readonly Input[];

/** Options of every format. */
export interface FileOptions {
  /** A field to hold the name of each row's file. */
  readonly fileColumn?: string;
  /** Gives nulls where a file lacks a column that others have. */
  readonly unionByName?: boolean;
}

/** Options of every text format. */
export interface TextOptions extends FileOptions {
  /** A `TextDecoder` label. It is UTF-8 unless given, and never guessed. */
  readonly encoding?: string;
  /** `'skip'` counts bad rows and keeps the first hundred in the report; `{ writeTo }` keeps them all in a file. */
  readonly onBadRow?: 'fail' | 'skip' | { readonly writeTo: string };
  /** The longest record to accept, such as `'64MiB'`. It keeps an unclosed quote from swallowing a file. */
  readonly maxRecordSize?: string | number;
  /** About how much of a file one task reads. By default the engine chooses, and cuts even a small file. */
  readonly splitSize?: string | number;
  /** The types of some fields. A line of plain text is the field `line`. */
  readonly types?: Columns | 'string';
  /**
   * The pattern of dates that are not ISO 8601, such as `'DD/MM/YYYY HH:mm:ss'`. A column that is given its own is read
   * as dates.
   */
  readonly dateFormat?: string | { readonly [column: string]: string };
  /** Where the times of `date` columns are, if they have no offset, such as `'Europe/Oslo'`. The default is UTC. */
  readonly timeZone?: string;
}

/** How `readJsonl` reads its lines. */
export interface JsonOptions extends TextOptions {
  /** The deepest nesting to accept. */
  readonly maxDepth?: number;
}

interface CellTypes {
  string: string;
  number: number;
  bigint: bigint;
  boolean: boolean;
  /** An instant. */
  date: Date;
  /** A calendar date. */
  day: Date;
  /** A date and time with no zone. */
  timestamp: Date;
  int32: number;
  float32: number;
  json: string;
  [decimal: `decimal(${number},${number})`]: number;
}

/** With a `?`, an unquoted empty cell is null. */
export type ColumnType = keyof CellTypes | `${keyof CellTypes}?`;
/** The columns to read, each with its type, as in `{ city: 'string', temp: 'number?' }`. */
export type Columns = { readonly [name: string]: ColumnType };

/** The row that `columns` declares. */
export type RowOf<C extends Columns> = {
  -readonly [F in keyof C]: C[F] extends `${infer Type extends keyof CellTypes}?`
    ? CellTypes[Type] | null
    : CellTypes[C[F] & keyof CellTypes];
};

/** How `readCsv` finds cells and gives them types. */
export interface CsvOptions extends TextOptions {
  /** The default is whichever of `,`, `;`, tab and `|` fits the header. */
  readonly delimiter?: string;
  /** `false` reads quotes as ordinary text. */
  readonly quote?: string | false;
  /** What comes before a quote within quotes, if not another quote. Spark writes a backslash. */
  readonly escape?: string;
  /** The cells that a row lacks at its end are empty. */
  readonly shortRows?: boolean;
  readonly maxColumns?: number;
  /** `false` gives each row as an array; names are for a file that has no header. */
  readonly header?: boolean | readonly string[];
  /** The number of lines above the header. */
  readonly skip?: number;
  /** Drops spaces around unquoted cells. It is on, except in columns declared as `string`. */
  readonly trim?: boolean;
  readonly decimal?: string;
  readonly thousands?: string;
  /** Texts that mean null. Quotes shield them, unless the file quotes every cell. */
  readonly nulls?: readonly string[];
  /** In a file that quotes every cell, `""` is null. The file commands set it. */
  readonly quotedNulls?: boolean;
  readonly keepEmptyRows?: boolean;
  /** With `false`, numbers with markers among them order as text, and `3.1` and `3.10` are one key. */
  readonly strict?: boolean;
  /** A cell that only passes through to CSV or TSV is written as it was read. */
  readonly keepText?: boolean;
  /** Reads just these columns, as these types. */
  readonly columns?: Columns;
  /** Overrides the inferred type of some columns. `'string'` leaves every cell as text. */
  readonly types?: Columns | 'string';
}

/** How `readParquet` reads its files. */
export interface ParquetOptions extends FileOptions {
  /** Reads just these columns. */
  readonly columns?: readonly string[];
  /** Reads some columns as other types, such as `{ id: 'bigint' }`. */
  readonly types?: Columns | 'string';
}

/** The options of whichever format it turns out to be, a plug-in's included. */
export interface ReadOptions extends Omit<CsvOptions, 'columns'>, JsonOptions {
  /** Overrides the extension. */
  readonly format?: string;
  readonly columns?: Columns | readonly string[];
  readonly [option: string]: unknown;
}

/** The format and layout of what `write` and `writeAll` make. */
export interface WriteOptions {
  /** `csv`, `tsv`, `jsonl`, `text`, `parquet`, `arrow`, or a plug-in's. The default goes by the extension. */
  readonly format?: string;
  /** For a path that ends in `/`: a folder for each value of this field, or of each of these in turn. */
  readonly partitionBy?: string | readonly string[];
  /**
   * What to delete in a folder that holds data. `'append'` deletes nothing, `'replace-partitions'` the partitions that
   * get rows, and `'replace'` all of it. With no mode, an earlier result is replaced if neither is partitioned, and any
   * other write is refused.
   */
  readonly mode?: WriteMode;
  /** For a path that ends in `/`: what follows the number in each part's name. The default is the format's. */
  readonly partExtension?: string;
  /** For a path that ends in `/`: every part has this many rows, but for the last one of each folder. */
  readonly rowsPerFile?: number;
  readonly delimiter?: string;
  /** `false` leaves the header out, and names replace it. */
  readonly header?: boolean | readonly string[];
  /** The columns to write, in this order. */
  readonly columns?: readonly string[];
  readonly decimal?: string;
  /** The number of digits after the decimal mark, by column. */
  readonly decimals?: { readonly [column: string]: number };
  /** For text formats: how to write dates, or those of some columns. The default is ISO 8601. */
  readonly dateFormat?: string | { readonly [column: string]: string };
  /** For text formats: the zone to write instants in. The default is UTC. */
  readonly timeZone?: string;
  /** For JSON and JSON Lines: how to write NaN and infinities. By default NaN is null, and an infinity is an error. */
  readonly nonFinite?: 'null' | 'literal';
  /** For Parquet and Arrow: the type to write a column as. */
  readonly types?: { readonly [column: string]: keyof CellTypes };
  /** For Parquet, where the default is `snappy`. Arrow takes `zstd`, and `none`, its default. */
  readonly compression?: 'snappy' | 'zstd' | 'gzip' | 'brotli' | 'none';
  /** Starts the file with a byte order mark, which Excel needs to see that it is UTF-8. */
  readonly bom?: boolean;
  /** Keeps a spreadsheet from running a cell that looks like a formula. It is on with `bom`. */
  readonly escapeFormulas?: boolean;
}

/** The options of `write` that lay out a folder. */
export const FOLDER_OPTIONS = ['partitionBy', 'mode', 'partExtension', 'rowsPerFile'] as const;

/** The format of what `toReadable` gives. */
export interface ReadableOptions extends Omit<WriteOptions, (typeof FOLDER_OPTIONS)[number]> {
  readonly format: string;
}
