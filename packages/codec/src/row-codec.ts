import {
  columnOf,
  columnValues,
  decodeValues,
  gatherSpans,
  layOutColumns,
  recordColumn,
  recordsOf,
  scalarColumn,
  totalLength,
} from '@millrace/columns';
import {
  type Batch,
  type Column,
  type ColumnOf,
  commonType,
  type DataType,
  type Spans,
  sameShape,
  TYPES,
  VALUE_SHAPE,
} from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { layoutOf, type RowLayout, RowLayouts } from './layouts.ts';
import { StoredBatch } from './stored-batch.ts';

const OPERATOR = 'A stored row';

/**
 * Turns batches into rows of bytes and back. Rows are what gets sorted, spilled and shuffled. They name no fields, only
 * a layout, so they can be read only by the codec that wrote them; a block carries its layouts with it.
 */
export class RowCodec {
  readonly layouts = new RowLayouts();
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
    if (layout < 0) {
      const whole = { ...recordColumn(scratch, batch), text: undefined };
      return this.#encodeColumns({ length, shape: VALUE_SHAPE, columns: [whole], slots: batch.slots }, place);
    }
    return this.#encodeColumns(batch, place, layout);
  }

  #encodeColumns(
    batch: Batch,
    place?: (room: number) => number,
    layout = this.layouts.numberOf(layoutOf(batch)),
  ): Spans {
    const scratch = this.#encoding;
    const { length, slots, columns } = batch;
    const texts = columns.flatMap(({ text }): Column[] =>
      text ? [{ kind: 'utf8', type: TYPES.string, values: text }] : [],
    );
    const records = [...slots, ...columns, ...texts].map((column) => ({
      column: scalarColumn(scratch, column, length),
    }));
    const { address, room } = layOutColumns(scratch, records, length);
    const rows = scratch.spans(length);
    const out = place ? place(room) : scratch.allocate(room);
    const { start, end } = rows;
    this.#arena.kernels.encodeRows(address, records.length, length, layout, out, start.byteOffset, end.byteOffset);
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
    const layout: RowLayout | undefined =
      this.layouts.all[this.#arena.kernels.openRows(rows.start.byteOffset, length, cursors.byteOffset)];
    return layout && this.#openAt(rows, length, layout, { cursors });
  }

  /** `reached` follows where each row goes on, after the values that have been decoded. */
  #openAt(rows: Spans, length: number, layout: RowLayout, reached: { cursors: Int32Array }): Batch {
    let column = 0;
    return new StoredBatch(rows, length, layout, () => {
      const from = reached.cursors;
      reached.cursors = this.#decoding.i32(length);
      return this.#decodeColumn(from, reached.cursors, length, layout.types[column++]);
    });
  }

  /**
   * Decodes rows whose layouts differ only in which columns have kept text. A reader keeps a string's text only in
   * batches where some cell was padded or null, and otherwise the string is its own text.
   */
  #decodeOneShape(rows: Spans, length: number): Batch | undefined {
    const scratch = this.#decoding;
    const layoutAt = (row: number) => this.layouts.all[rows.data[rows.start[row]]];
    const first = layoutAt(0);
    const starts = scratch.i32(length);
    const layouts = new Set<RowLayout>();
    for (let row = 0; row < length; row++) {
      layouts.add(layoutAt(row));
      starts[row] = rows.start[row] + 1;
    }
    if ([...layouts].some(({ shape, slots }) => slots !== first.slots || !sameShape(shape, first.shape)))
      return undefined;

    const types = first.types.map((_, i) => [...layouts].map((layout) => layout.types[i]).reduce(commonType));
    const reached = { cursors: starts };
    const batch = { ...this.#openAt(rows, length, { ...first, texts: [], types }, reached) };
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
      const kept = (this.#decodeColumn(from, next, count) as ColumnOf<'utf8'>).values;
      for (let at = 0; at < count; at++) {
        text.start[picks[at]] = kept.start[at];
        text.end[picks[at]] = cursors[picks[at]] = kept.end[at];
      }
      return complete ? { ...column, text } : column;
    });
    return { ...batch, columns };
  }

  /** Without a type, it is kept text. */
  #decodeColumn(at: Int32Array, next: Int32Array, length: number, type: DataType = TYPES.string): Column {
    return decodeValues(this.#decoding, { at, next, length }, type);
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
      scatter(recordsOf(this.#arena, part, 'exact'), records);
      part.slots.forEach((slot, i) => {
        slots[i] = scatter(columnValues(this.#arena, slot, part.length, 'exact'), slots[i] ?? new Array(length));
      });
    }
    const column = (values: unknown[]) => columnOf(scratch, values, OPERATOR);
    return { length, shape: VALUE_SHAPE, columns: [column(records)], slots: slots.map(column) };
  }
}
