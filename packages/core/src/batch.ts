/** Awaited once a batch or block, and only when it is a promise. */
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

interface ColumnExtras {
  /** 0, `NULL` or `MISSING` for each row; absent when all are 0. A null's value is arbitrary, but its span is valid. */
  readonly nulls?: Uint8Array;
  /** Each cell as it was read, for `keepText`. */
  readonly text?: Spans;
}

/**
 * One value for each row. `utf8` is valid UTF-8, with lone surrogates as in WTF-8. `encoded` holds any value in the
 * codec's form. No column holds a user's object.
 */
export type Column = ColumnExtras &
  (
    | { readonly kind: 'f64'; readonly values: Float64Array }
    | { readonly kind: 'utf8' | 'encoded'; readonly values: Spans }
  );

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
 * Shape and column kinds may change from one batch to the next.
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

/** Canonical keys: equal keys have equal bytes, and no key's bytes begin another's. */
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
