import { type Batch, type Column, type Spans, sameShape, VALUE_SHAPE } from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { columnOf } from './column-builder.ts';
import { layOutColumns } from './column-records.ts';
import { gatherSpans } from './gather.ts';
import { type Layout, Layouts, layoutOf } from './layouts.ts';
import { columnValues, recordsOf } from './records.ts';
import { totalLength } from './spans.ts';
import { StoredBatch } from './stored-batch.ts';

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

  /**
   * With `place`, the rows lie end to end at the address that it gives for enough room. Otherwise they are lent until
   * the next call, and for no longer than the batch is.
   */
  encode(batch: Batch, place?: (room: number) => number): Spans {
    const scratch = this.#encoding;
    scratch.reset();
    const { length } = batch;
    const stored = batch instanceof StoredBatch ? batch.stored : undefined;
    const layout = this.layouts.numberOf(stored?.layout ?? layoutOf(batch));
    if (stored && layout >= 0) return this.#moved(stored.rows, length, layout, place);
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

  /** Rows that another codec wrote need only this one's number for their layout. */
  #moved(from: Spans, length: number, layout: number, place?: (room: number) => number): Spans {
    if (!place && from.data[from.start[0]] === layout) return from;
    const room = totalLength(this.#arena, from, length);
    const rows = this.#encoding.spans(length);
    this.#arena.kernels.copyRows(
      from.start.byteOffset,
      from.end.byteOffset,
      length,
      layout,
      place ? place(room) : this.#encoding.allocate(room),
      rows.start.byteOffset,
      rows.end.byteOffset,
    );
    return rows;
  }

  /** The batch's text stays in the rows, so it is lent for as long as they are, and until the next call. */
  decode(rows: Spans, length: number): Batch {
    return { ...this.open(rows, length) };
  }

  /** As `decode`, but it leaves the work until it is needed. The rows' spans, ends and all, must stay as they are. */
  open(rows: Spans, length: number): Batch {
    this.#decoding.reset();
    return this.#openAlike(rows, length) ?? this.#decodeOneShape(rows, length) ?? this.#decodeMixed(rows, length);
  }

  #openAlike(rows: Spans, length: number): Batch | undefined {
    const cursors = this.#decoding.i32(length);
    const layout: Layout | undefined =
      this.layouts.all[this.#arena.kernels.openRows(rows.start.byteOffset, length, cursors.byteOffset)];
    return layout && this.#openAt(rows, length, layout, { cursors });
  }

  /** `reached` follows where each row goes on, after the values that have been decoded. */
  #openAt(rows: Spans, length: number, layout: Layout, reached: { cursors: Int32Array }): Batch {
    return new StoredBatch(rows, length, layout, () => {
      const from = reached.cursors;
      reached.cursors = this.#decoding.i32(length);
      return this.#decodeColumn(from, reached.cursors, length);
    });
  }

  /**
   * Rows that differ only in which columns have kept text, since a reader keeps a string's only in batches where some
   * cell was padded or meant null. A string without any is its own text.
   */
  #decodeOneShape(rows: Spans, length: number): Batch | undefined {
    const scratch = this.#decoding;
    const layoutAt = (row: number) => this.layouts.all[rows.data[rows.start[row]]];
    const first = layoutAt(0);
    const starts = scratch.i32(length);
    const layouts = new Set<Layout>();
    for (let row = 0; row < length; row++) {
      layouts.add(layoutAt(row));
      starts[row] = rows.start[row] + 1;
    }
    if ([...layouts].some(({ shape, slots }) => slots !== first.slots || !sameShape(shape, first.shape)))
      return undefined;

    const reached = { cursors: starts };
    const batch = { ...this.#openAt(rows, length, { ...first, texts: [] }, reached) };
    // The last column's spans may end in these very cursors.
    const cursors = scratch.i32(length);
    cursors.set(reached.cursors.subarray(0, length));
    const [picks, from, next] = [scratch.i32(length), scratch.i32(length), scratch.i32(length)];
    const columns = batch.columns.map((column, i): Column => {
      const keeping = new Set([...layouts].filter(({ texts }) => texts.includes(i)));
      if (keeping.size === 0) return column;
      const text = scratch.spans(length);
      let count = 0;
      let complete = true;
      for (let row = 0; row < length; row++) {
        text.start[row] = text.end[row] = rows.start[row];
        if (keeping.has(layoutAt(row))) {
          picks[count] = row;
          from[count++] = cursors[row];
        } else if (column.nulls?.[row]) continue;
        else if (column.kind !== 'utf8') complete = false;
        else {
          text.start[row] = column.values.start[row];
          text.end[row] = column.values.end[row];
        }
      }
      const kept = this.#decodeColumn(from, next, count).values as Spans;
      for (let at = 0; at < count; at++) {
        text.start[picks[at]] = kept.start[at];
        text.end[picks[at]] = cursors[picks[at]] = kept.end[at];
      }
      return complete ? { ...column, text } : column;
    });
    return { ...batch, columns };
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
      const part = this.#openAlike(gatherSpans(scratch, rows, picks, picks.length), picks.length) as Batch;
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
