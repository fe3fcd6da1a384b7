import { type Batch, type Column, type Spans, VALUE_SHAPE } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { columnOf } from './column-builder.ts';
import { layOutColumns } from './column-records.ts';
import { gatherSpans } from './gather.ts';
import { type Layout, Layouts, layoutOf } from './layouts.ts';
import { columnValues, recordsOf } from './records.ts';

const OPERATOR = 'A stored row';

/**
 * Turns batches into rows of bytes and back. Rows are what gets sorted, spilled and shuffled. They name no fields, only
 * a layout, so they can be read only by the codec that wrote them; a block carries its layouts with it.
 */
export class RowCodec {
  readonly layouts = new Layouts();
  readonly #arena: Arena;
  readonly #encoding: Scratch;
  readonly #decoding: Scratch;

  constructor(arena: Arena) {
    this.#arena = arena;
    this.#encoding = new Scratch(arena);
    this.#decoding = new Scratch(arena);
  }

  /** The rows lie end to end, at the address that `place` gives for enough room, or else lent until the next call. */
  encode(batch: Batch, place?: (room: number) => number): Spans {
    const scratch = this.#encoding;
    scratch.reset();
    const { length } = batch;
    const layout = this.layouts.numberOf(layoutOf(batch));
    const columns = layout < 0 ? [columnOf(scratch, recordsOf(this.#arena, batch), OPERATOR)] : batch.columns;
    const texts = columns.flatMap(({ text }): Column[] => (text ? [{ kind: 'utf8', values: text }] : []));
    const records = [...batch.slots, ...columns, ...texts].map((column) => ({ column }));
    const { address, room } = layOutColumns(scratch, records, length);
    const rows = scratch.spans(length);
    const out = place ? place(room) : scratch.allocate(room);
    const { start, end } = rows;
    this.#arena.kernels.encodeRows(
      address,
      records.length,
      length,
      Math.max(layout, 0),
      out,
      start.byteOffset,
      end.byteOffset,
    );
    return rows;
  }

  /** The batch's text stays in the rows, so it is lent for as long as they are, and until the next call. */
  decode(rows: Spans, length: number): Batch {
    this.#decoding.reset();
    return this.#decodeAlike(rows, length) ?? this.#decodeMixed(rows, length);
  }

  #decodeAlike(rows: Spans, length: number): Batch | undefined {
    let cursors = this.#decoding.i32(length);
    const layout: Layout | undefined =
      this.layouts.all[this.#arena.kernels.openRows(rows.start.byteOffset, length, cursors.byteOffset)];
    if (!layout) return undefined;
    const { shape, texts } = layout;
    const nextColumn = (): Column => {
      const from = cursors;
      cursors = this.#decoding.i32(length);
      return this.#decodeColumn(from, cursors, length);
    };
    const slots = Array.from({ length: layout.slots }, nextColumn);
    const width = shape.kind === 'object' ? shape.fields.length : shape.kind === 'array' ? shape.length : 1;
    const columns = Array.from({ length: width }, nextColumn);
    for (const i of texts) columns[i] = { ...columns[i], text: nextColumn().values as Spans };
    return { length, shape, columns, slots };
  }

  /** Tries the narrow kinds first. A kernel that meets a value of another kind stops there, most often at once. */
  #decodeColumn(cursors: Int32Array, next: Int32Array, length: number): Column {
    const { kernels, heap } = this.#arena;
    const from = cursors.byteOffset;
    const states = this.#decoding.u8(length);
    const out = this.#decoding.allocate(length * 8);
    let anyNull = kernels.decodeNumbers(from, length, out, states.byteOffset, next.byteOffset);
    if (anyNull >= 0) {
      return { kind: 'f64', values: new Float64Array(heap.buffer, out, length), nulls: anyNull ? states : undefined };
    }
    anyNull = kernels.decodeStrings(from, length, out, states.byteOffset, next.byteOffset);
    if (anyNull >= 0) {
      const values = { data: heap.bytes, start: new Int32Array(heap.buffer, out, length), end: next };
      return { kind: 'utf8', values, nulls: anyNull ? states : undefined };
    }
    anyNull = kernels.skipValues(from, length, states.byteOffset, next.byteOffset);
    return {
      kind: 'encoded',
      values: { data: heap.bytes, start: cursors, end: next },
      nulls: anyNull ? states : undefined,
    };
  }

  /** Rows of several layouts become one column of whole records. */
  #decodeMixed(rows: Spans, length: number): Batch {
    const scratch = this.#decoding;
    const byLayout: number[][] = [];
    for (let row = 0; row < length; row++) {
      const layout = rows.data[rows.start[row]];
      byLayout[layout] ??= [];
      byLayout[layout].push(row);
    }
    const records = new Array<unknown>(length);
    const slots: unknown[][] = [];
    for (const members of byLayout.filter(Boolean)) {
      const picks = scratch.i32(members.length);
      picks.set(members);
      const part = this.#decodeAlike(gatherSpans(scratch, rows, picks, picks.length), picks.length) as Batch;
      const scatter = (values: ArrayLike<unknown>, into: unknown[]) => {
        for (let i = 0; i < members.length; i++) into[members[i]] = values[i];
        return into;
      };
      scatter(recordsOf(this.#arena, part), records);
      part.slots.forEach((slot, i) => {
        slots[i] = scatter(columnValues(this.#arena, slot, part.length), slots[i] ?? new Array(length));
      });
    }
    const column = (values: unknown[]) => columnOf(scratch, values, OPERATOR);
    return { length, shape: VALUE_SHAPE, columns: [column(records)], slots: slots.map(column) };
  }
}
