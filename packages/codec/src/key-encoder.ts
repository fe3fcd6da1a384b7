import {
  type Batch,
  type Column,
  compareStrings,
  type Keys,
  MISSING,
  type Order,
  type Ref,
  type Spans,
} from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { ByteWriter } from './byte-writer.ts';
import { type ColumnRecord, layOutColumns } from './column-records.ts';
import { KEY_TAG, keyBytes, writeKeyPart } from './key-bytes.ts';
import { columnValues } from './records.ts';
import { columnsAt } from './refs.ts';
import { spansOf } from './spans.ts';

const DESCENDING = 1;
const NESTED = 2;
const FIELD = 4;

export function ascending(refs: readonly Ref[]): Order<Ref> {
  return refs.map((by) => ({ by, descending: false }));
}

/** Turns a batch's keys into their canonical bytes. What it gives is lent until its next call. */
export class KeyEncoder {
  readonly #scratch: Scratch;
  readonly #order: Order<Ref>;
  readonly #fieldNames = new Map<string, Uint8Array>();

  constructor(arena: Arena, order: Order<Ref>) {
    this.#scratch = new Scratch(arena);
    this.#order = order;
  }

  bytes(batch: Batch): Spans {
    const scratch = this.#scratch;
    scratch.reset();
    const parts = this.#parts(batch).map((part) => ({
      ...part,
      column: part.column && this.#flat(part.column, batch.length),
    }));
    const { address, room } = layOutColumns(scratch, parts, batch.length);
    const keys = scratch.spans(batch.length);
    const out = scratch.allocate(room);
    scratch.arena.kernels.encodeKeys(
      address,
      parts.length,
      batch.length,
      out,
      keys.start.byteOffset,
      keys.end.byteOffset,
    );
    return keys;
  }

  /** The bytes and their hashes. */
  keys(batch: Batch): Keys {
    const bytes = this.bytes(batch);
    const hashes = this.#scratch.i32(batch.length);
    this.#scratch.arena.kernels.hashKeys(bytes.start.byteOffset, bytes.end.byteOffset, batch.length, hashes.byteOffset);
    return { length: batch.length, bytes, hashes };
  }

  #parts(batch: Batch): ColumnRecord[] {
    const { shape } = batch;
    const isWhole = (ref: Ref) =>
      shape.kind !== 'value' &&
      (ref.kind === 'record' ||
        (ref.kind === 'cells' && !batch.columns.some((column) => column.nulls?.includes(MISSING))));
    const selected = this.#order.map(({ by }) => by).filter((ref) => !isWhole(ref));
    const columns = columnsAt(this.#scratch, batch, selected);
    return this.#order.flatMap(({ by, descending }) => {
      const flags = descending ? DESCENDING : 0;
      return isWhole(by) ? this.#wholeRecord(batch, by, flags | NESTED) : [{ column: columns.shift(), flags }];
    });
  }

  /** The key of an array or object, straight from its columns. */
  #wholeRecord({ shape, columns }: Batch, ref: Ref, flags: number): ColumnRecord[] {
    const tag = (byte: number) => ({ prefix: Uint8Array.of(byte), flags });
    if (shape.kind !== 'object' || ref.kind === 'cells') {
      return [tag(KEY_TAG.array), ...columns.map((column) => ({ column, flags })), tag(KEY_TAG.end)];
    }
    const fields = shape.fields
      .map((name, i) => ({ name, column: columns[i], flags: flags | FIELD, prefix: this.#fieldName(name) }))
      .sort((a, b) => compareStrings(a.name, b.name));
    return [tag(KEY_TAG.object), ...fields, tag(KEY_TAG.end)];
  }

  #fieldName(name: string): Uint8Array {
    const bytes = this.#fieldNames.get(name) ?? keyBytes([name]);
    if (this.#fieldNames.size < 10_000) this.#fieldNames.set(name, bytes);
    return bytes;
  }

  /** The kernel encodes numbers and strings. Other values are encoded here, and it copies them. */
  #flat(column: Column, length: number): Column {
    if (column.kind !== 'encoded') return column;
    const values = columnValues(this.#scratch.arena, column, length);
    const out = new ByteWriter();
    const ends = new Int32Array(length);
    for (let i = 0; i < length; i++) {
      writeKeyPart(out, values[i]);
      ends[i] = out.length;
    }
    return { kind: 'encoded', values: spansOf(this.#scratch, out.view(), ends), nulls: column.nulls };
  }
}
