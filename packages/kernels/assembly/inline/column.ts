// How a kernel that walks row by row is told about a batch's columns: an array of these records.

export const NUMBERS = 0;
export const STRINGS = 1;
/** Bytes that are in their final form already. */
export const VERBATIM = 2;
/** Nothing but the prefix. */
export const CONSTANT = 3;

export const COLUMN_BYTES = 32;

@unmanaged
export class ColumnRecord {
  kind: i32;
  /** The numbers, or the starts of the spans. */
  values: usize;
  ends: usize;
  /** 0 when no value is null. */
  nulls: usize;
  flags: i32;
  prefix: usize;
  prefixLength: i32;
}
