import { BATCH_ROWS, type Batch, isPlainObject, KiB, type Shape, VALUE_SHAPE, WIDEST_TUPLE } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { ColumnBuilder } from './column-builder.ts';
import { recordsOf } from './records.ts';
import { Unstorable } from './unstorable.ts';

/** A batch of large records is cut short at about this size. */
const BATCH_BYTES = 256 * KiB;

function shapeOf(record: unknown): Shape {
  if (Array.isArray(record))
    return record.length <= WIDEST_TUPLE ? { kind: 'array', length: record.length } : VALUE_SHAPE;
  return isPlainObject(record) ? { kind: 'object', fields: Object.keys(record) } : VALUE_SHAPE;
}

function fits(record: unknown, shape: Shape): boolean {
  if (shape.kind === 'value') return true;
  if (shape.kind === 'array') return Array.isArray(record) && record.length === shape.length;
  if (!isPlainObject(record)) return false;
  let count = 0;
  for (const field in record) if (field !== shape.fields[count++]) return false;
  return count === shape.fields.length;
}

/**
 * Copies records into batches. A batch takes its shape from its first record; if a later one has another, the batch
 * becomes one column of whole records.
 */
export class BatchBuilder {
  length = 0;
  /** Set when the caller should call `finish`. */
  full = false;
  /** The shape of the batch so far, and a builder for each of its columns. */
  shape: Shape = VALUE_SHAPE;
  columns: ColumnBuilder[] = [];
  readonly #scratch: Scratch;
  readonly #operator: string;

  /** `operator` is named in the error for a value that cannot be stored. */
  constructor(arena: Arena, operator: string) {
    this.#scratch = new Scratch(arena);
    this.#operator = operator;
    this.#start(VALUE_SHAPE);
  }

  push(record: unknown): void {
    if (record === undefined) throw Unstorable.from(Unstorable.of(record), this.#operator);
    if (this.length === 0 && this.shape.kind === 'value') {
      if (typeof record === 'object') this.#start(shapeOf(record));
    } else if (!fits(record, this.shape)) {
      if (this.length === 0) this.#start(shapeOf(record));
      else this.#widen();
    }
    const { shape, columns } = this;
    let bytes = 0;
    for (let i = 0; i < columns.length; i++) {
      if (shape.kind === 'value') columns[i].push(record);
      else columns[i].push((record as Record<string, unknown>)[shape.kind === 'array' ? i : shape.fields[i]]);
      bytes += columns[i].bytes;
    }
    this.added(bytes);
  }

  /** Counts a row whose values went straight to `columns`, which now hold `bytes` in all. */
  added(bytes: number): void {
    this.full = ++this.length >= BATCH_ROWS || bytes >= BATCH_BYTES;
  }

  /** Gives the batch, which is lent until the builder is next used. */
  finish(): Batch {
    this.#scratch.reset();
    const { length, shape } = this;
    this.length = 0;
    this.full = false;
    return { length, shape, columns: this.columns.map((column) => column.finish(this.#scratch)), slots: [] };
  }

  /** All of `records`, in batches. */
  *batches(records: Iterable<unknown>): Generator<Batch> {
    for (const record of records) {
      this.push(record);
      if (this.full) yield this.finish();
    }
    if (this.length > 0) yield this.finish();
  }

  #start(shape: Shape): void {
    this.shape = shape;
    const members =
      shape.kind === 'object' ? shape.fields : shape.kind === 'array' ? [...Array(shape.length).keys()] : [undefined];
    this.columns = members.map((member) => new ColumnBuilder(this.#operator, member));
  }

  #widen(): void {
    const earlier = recordsOf(this.#scratch.arena, this.finish(), 'exact');
    this.#start(VALUE_SHAPE);
    for (const record of earlier) this.columns[0].push(record);
    this.length = earlier.length;
  }
}
