import { KeyEncoder } from '@millrace/codec';
import { type Arena, columnAt, flatten, Scratch, sliceColumn } from '@millrace/columns';
import {
  BATCH_ROWS,
  type Batch,
  type Column,
  type ColumnTest,
  type DataType,
  type Extent,
  type Order,
  type Ref,
  sameType,
  VALUE_SHAPE,
} from '@millrace/core';

/** A top-k's cut-off: the last of the best rows so far. It tests only the first part of the order, and ties pass. */
export class Bound implements ColumnTest {
  readonly #first: Order<Ref>[number];
  readonly #encoder: KeyEncoder;
  readonly #scratch: Scratch;
  readonly #keyMemory: Scratch;
  /** The bytes of that part and one more, so that equal keys sort before them. */
  #key: Uint8Array | undefined;
  /** The stored value, if it is a number, which is compared without making keys. */
  #number: { readonly kind: Column['kind']; readonly type: DataType; readonly value: number } | undefined;

  constructor(arena: Arena, [first]: Order<Ref>) {
    this.#first = first;
    this.#encoder = new KeyEncoder(arena, [{ ...first, by: { kind: 'slot', slot: 0 } }]);
    this.#scratch = new Scratch(arena);
    this.#keyMemory = new Scratch(arena);
  }

  /** Moves to the last row of a batch. */
  tighten(batch: Batch): void {
    const scratch = this.#scratch;
    scratch.reset();
    const all = columnAt(scratch, batch, this.#first.by);
    const column = flatten(scratch, sliceColumn(all, batch.length - 1, batch.length), 1);
    const isNumber = (column.kind === 'f64' || column.kind === 'i53') && !column.nulls?.[0];
    this.#number = isNumber ? { kind: column.kind, type: column.type, value: column.values[0] } : undefined;
    const { data, start, end } = this.#keys(column, 1);
    this.#keyMemory.reset();
    this.#key = this.#keyMemory.u8(end[0] - start[0] + 1);
    this.#key.set(data.subarray(start[0], end[0]));
  }

  picks(given: Column, length: number): Int32Array | undefined {
    const [scratch, key, number] = [this.#scratch, this.#key, this.#number];
    if (!key) return undefined;
    const { kernels } = scratch.arena;
    scratch.reset();
    const column = flatten(scratch, given, length);
    const picks = scratch.i32(length);
    if ((column.kind === 'f64' || column.kind === 'i53') && column.kind === number?.kind) {
      if (column.kind === 'f64' || sameType(column.type, number.type)) {
        const rows = [column.values.byteOffset, column.nulls?.byteOffset ?? 0, length] as const;
        const sign = this.#first.descending ? -1 : 1;
        return picks.subarray(0, kernels.pickUpToBound(...rows, sign, number.value, picks.byteOffset));
      }
    }
    let picked = 0;
    for (let from = 0; from < length; from += BATCH_ROWS) {
      const count = Math.min(BATCH_ROWS, length - from);
      const { start, end } = this.#keys(sliceColumn(column, from, from + count), count);
      const out = picks.byteOffset + picked * 4;
      const found = kernels.rowsBelowKey(start.byteOffset, end.byteOffset, count, key.byteOffset, key.length, out);
      for (const last = picked + found; picked < last; picked++) picks[picked] += from;
    }
    return picks.subarray(0, picked);
  }

  rulesOut({ type, least, greatest, mayHoldOthers }: Extent): boolean {
    const number = this.#number;
    if (!number || mayHoldOthers || !(number.kind === 'f64' ? type.kind === 'integer' : sameType(type, number.type)))
      return false;
    return this.#first.descending ? greatest < number.value : least > number.value;
  }

  #keys(column: Column, length: number) {
    return this.#encoder.bytes({ length, shape: VALUE_SHAPE, columns: [], slots: [column] });
  }
}
