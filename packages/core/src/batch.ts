import type { DataType } from './data-type.ts';

/** A value or a promise of one. Hot paths await it only if it is a promise. */
export type Soon<T> = T | Promise<T>;

/** Item `i` is `data[start[i], end[i])`. Items may lie anywhere in `data`, in any order, and overlap. */
export interface Spans {
  readonly data: Uint8Array;
  readonly start: Int32Array;
  readonly end: Int32Array;
}

/**
 * Whole rows as bytes, opaque to whoever stores or moves them. They may lie in shared memory, which `fetch` refuses and
 * `structuredClone` does not copy. `new Uint8Array(block)` makes a private copy.
 */
export type Block = Uint8Array;

/** In a column's `nulls`: the value is null. */
export const NULL = 1;
/** In a column's `nulls`: the record lacks this field. As a key it is null; a function sees no such field. */
export const MISSING = 2;
/** In a column's `nulls`: a function gave `undefined`. Later functions see that, and everything else sees null. */
export const UNDEFINED = 3;

/**
 * How a column's values lie in memory. One type may have several forms, and change between them from batch to batch.
 *
 *   type                        storage
 *   null, float                 f64
 *   integer                     f64 if every value is a safe integer and the type is not `bigint`; i64; i128
 *   boolean, date               i53
 *   decimal, timestamp          i53, i64, or for a decimal i128
 *   string, time                utf8
 *   bytes, struct, list, map    the kind of that name (a map is a list of `{ key, value }`)
 *   every type                  encoded, dictionary
 */
type Storage =
  /** Each value is the very number that a function sees. */
  | { readonly kind: 'f64'; readonly values: Float64Array }
  /** Safe integers whose meaning depends on the type: booleans, days or ticks since 1970, or unscaled decimals. */
  | { readonly kind: 'i53'; readonly values: Float64Array }
  /** The same, for larger ones. */
  | { readonly kind: 'i64'; readonly values: BigInt64Array }
  /** Two items for each value, the low half first. */
  | { readonly kind: 'i128'; readonly values: BigInt64Array }
  /** Valid UTF-8, with lone surrogates as in WTF-8. */
  | { readonly kind: 'utf8'; readonly values: Spans }
  | { readonly kind: 'bytes'; readonly values: Spans }
  /** A column for each of the type's fields. Where the struct is null, its fields are null too. */
  | { readonly kind: 'struct'; readonly fields: readonly Column[] }
  /** Row `i` is the items from `start[i]` up to `end[i]`. Rows may lie anywhere among the items, and overlap. */
  | { readonly kind: 'list'; readonly start: Int32Array; readonly end: Int32Array; readonly items: Column }
  /** Each value as tagged bytes that say what it is. */
  | { readonly kind: 'encoded'; readonly values: Spans }
  /**
   * Row `i` is the entry `codes[i]`, of `size` entries. It is a file's dictionary, a constant, or the selection vector
   * of a filter. Batches that have the same `entries` object have the same entries, so work on them can be kept.
   */
  | { readonly kind: 'dictionary'; readonly codes: Int32Array; readonly entries: FlatColumn; readonly size: number };

interface ColumnCommon {
  readonly type: DataType;
  /**
   * The null mask: 0, `NULL`, `MISSING` or `UNDEFINED` for each row, also in a dictionary column. It is absent when all
   * are 0. A null's value is arbitrary, but its span or code is valid.
   */
  readonly nulls?: Uint8Array;
  /** Each cell as it was read, for `keepText`. */
  readonly text?: Spans;
}

/** One value for each row: a logical type, and a storage. No column holds a user's object. */
export type Column = ColumnCommon & Storage;

/** The columns that have one of these storages. */
export type ColumnOf<Kind extends Storage['kind']> = ColumnCommon & Extract<Storage, { readonly kind: Kind }>;

/** A column that holds its own values, and not codes. */
export type FlatColumn = ColumnCommon & Exclude<Storage, { readonly kind: 'dictionary' }>;

/** A field's name, or an index into an array record. */
export type Member = string | number;

/** How columns make records: an object's fields, an array's elements, or one column of whole records of any kind. */
export type Shape =
  | { readonly kind: 'object'; readonly fields: readonly string[] }
  | { readonly kind: 'array'; readonly length: number }
  | { readonly kind: 'value' };

/** The shape of records that are kept whole, in one column. */
export const VALUE_SHAPE: Shape = { kind: 'value' };

/** The most rows in a batch: enough to hide the JavaScript that runs for each, and few enough to stay in cache. */
export const BATCH_ROWS = 8192;

/** A longer array is more likely a list than a tuple, and is stored as one value and not as columns. */
export const WIDEST_TUPLE = 64;

/**
 * From 1 to `BATCH_ROWS` records, by column. Every array is a view on the thread's heap and may be longer than
 * `length`. A batch is lent: it is valid until its producer is asked for the next, and nobody else writes to it.
 * Shape, types and storage may change from one batch to the next.
 */
export interface Batch {
  readonly length: number;
  readonly shape: Shape;
  readonly columns: readonly Column[];
  /** Values that travel beside the records, such as computed keys. All batches of a stream have equally many. */
  readonly slots: readonly Column[];
}

/** The rows of a task, in order. This is what passes from one operator to the next. */
export type Batches = AsyncIterable<Batch>;

/** Encoded keys. Equal keys have equal bytes, and no key's bytes are a prefix of another's. */
export interface Keys {
  readonly length: number;
  readonly bytes: Spans;
  readonly hashes: Int32Array;
}

/** The fields or indexes that records of a shape have. */
export function membersOf(shape: Shape): readonly Member[] {
  if (shape.kind === 'array') return Array.from({ length: shape.length }, (_, index) => index);
  return shape.kind === 'object' ? shape.fields : [];
}

/** Whether two shapes have the same members, in the same order. */
export function sameShape(a: Shape, b: Shape): boolean {
  if (a === b) return true;
  if (a.kind === 'object' && b.kind === 'object') {
    return a.fields.length === b.fields.length && a.fields.every((field, i) => field === b.fields[i]);
  }
  return a.kind === 'array' && b.kind === 'array' ? a.length === b.length : a.kind === b.kind;
}

/** Whether any of the first `length` records lacks the field that a column holds. */
export function hasMissing({ nulls }: Pick<Column, 'nulls'>, length: number): boolean {
  return nulls?.subarray(0, length).includes(MISSING) ?? false;
}

/** Whether a function that reads a column would get `undefined` from any of the first `length` records. */
export function hasUndefined(column: Pick<Column, 'nulls'>, length: number): boolean {
  return hasMissing(column, length) || (column.nulls?.subarray(0, length).includes(UNDEFINED) ?? false);
}
