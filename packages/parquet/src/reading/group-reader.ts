import { gatherColumn, nullColumn, sliceBatch, sliceColumn } from '@millrace/columns';
import {
  BATCH_ROWS,
  type Batch,
  type Column,
  KiB,
  MiB,
  type ReadContext,
  type RowFilter,
  type Shape,
  type SpillFile,
} from '@millrace/core';
import { type Arena, Scratch } from '@millrace/kernels';
import { asDeclared, type RangeReader, unreadable } from '@millrace/tables';
import { readColumn } from './assembly.ts';
import { ChunkPages } from './chunk-pages.ts';
import type { ValueTest } from './conditions.ts';
import { type FileWindow, openWindows } from './file-windows.ts';
import { LeafReader } from './leaf-reader.ts';
import { RowTest } from './row-test.ts';
import { leavesOf } from './schema.ts';
import { firstSafeDate } from './spark-dates.ts';
import type { FieldPart, GroupPart } from './splits.ts';

/** When more rows than this pass, picking them out costs more than it saves. */
const DENSE = 0.75;
/** After a dense window, this many are read without tests. */
const UNTESTED_WINDOWS = 3;
/**
 * Rows are decoded several batches at a time, since each step costs some JavaScript for every column. With thousands of
 * columns they are fewer, to fit the budget.
 */
const WINDOW_ROWS = { least: 1024, most: 16 * BATCH_ROWS };
/** What a fixed-width value takes in a batch, on its way from the page. */
const VALUE_BYTES = 16;

const clamp = (value: number, least: number, most: number) => Math.max(least, Math.min(Math.floor(value), most));

interface Field extends FieldPart {
  readonly readers: readonly LeafReader[];
  readonly rowTest: RowTest | undefined;
  /** Statistics have been consulted up to this row. */
  consulted: number;
}

/** One test of a field: a runtime filter, or without one the job's conditions on it. */
interface Step {
  readonly field: Field;
  readonly filter?: RowFilter;
}

/** The picks that pass, where `passed` counts among them. */
function narrowed(scratch: Scratch, picks: Int32Array | undefined, passed: Int32Array): Int32Array {
  const { heap, kernels } = scratch.arena;
  const rows = scratch.i32(passed.length);
  if (picks) kernels.gatherInts(picks.byteOffset, passed.byteOffset, passed.length, rows.byteOffset);
  else heap.move(rows.byteOffset, passed.byteOffset, passed.byteLength);
  return rows;
}

/** Rows that have been through the tests. */
interface Window {
  readonly rows: number;
  /** Those that passed, counted from the first. Without it, all are wanted. */
  readonly picks: Int32Array | undefined;
  /** The columns that the tests read, with a value for each row that is wanted. */
  readonly columns: ReadonlyMap<Field, Column>;
}

/**
 * Reads a part of a row group. The columns that the job's filter tests are read first, each only for the rows that have
 * passed so far, and the others only for the rows that are left.
 */
export class GroupReader {
  readonly #part: GroupPart;
  readonly #arena: Arena;
  readonly #windowScratch: Scratch;
  readonly #scratch: Scratch;
  readonly #fields: Field[] = [];
  readonly #spillFiles: SpillFile[] = [];
  #tested: Field[] = [];
  #steps: Step[] = [];
  #windowRows = BATCH_ROWS;
  /** How many windows are still to go untested. */
  #untested = 0;
  /** The field that is being worked on, for errors. */
  #current: string | undefined;

  constructor(part: GroupPart, arena: Arena) {
    this.#part = part;
    this.#arena = arena;
    this.#windowScratch = new Scratch(arena);
    this.#scratch = new Scratch(arena);
  }

  async *batches(reader: RangeReader, context: ReadContext<never, Arena>): AsyncGenerator<Batch> {
    const { file, from, to, names } = this.#part;
    const shape: Shape = { kind: 'object', fields: names };
    try {
      await this.#open(reader, context);
      for (let row = await this.#firstCandidate(from); row < to; row = await this.#firstCandidate(row)) {
        const window = await this.#test(row);
        for (let done = 0; done < (window.picks?.length ?? window.rows); ) {
          const { length, columns } = await this.#read(row, window, done);
          const whole = { length, shape, columns, slots: [] };
          for (let at = 0; at < length; at += BATCH_ROWS)
            yield sliceBatch(whole, at, Math.min(length, at + BATCH_ROWS));
          done += length;
        }
        row += window.rows;
      }
    } catch (error) {
      throw unreadable(file.name, 'Parquet', error, this.#current);
    } finally {
      for (const spilled of this.#spillFiles) spilled.close();
    }
  }

  async #open(reader: RangeReader, { files, memory, takeFilters }: ReadContext<never, Arena>): Promise<void> {
    const { file, rows, fields, spark, runs } = this.#part;
    const arena = this.#arena;
    const chunks = fields.flatMap((field) => field.chunks);
    const perLeaf = memory.share / 4 / chunks.length;
    const windows = await openWindows(arena, { files, file, reader }, chunks, memory.share / 2);
    const group = {
      arena,
      reader,
      rows,
      spare: new Scratch(arena),
      allowance: clamp(perLeaf, 64 * KiB, 2 * MiB),
      largestDictionary: Math.max(4 * MiB, memory.share / 4),
      spillFile: () => this.#spillFiles[this.#spillFiles.push(memory.spillFile()) - 1],
    };
    // A sample may want only the start of a page.
    const longestWhole = runs ? 64 * KiB : clamp(perLeaf, 1.5 * MiB, 4 * MiB);
    for (const field of fields) {
      this.#current = field.name;
      const readers = leavesOf(field.node).map((leaf, i) => {
        const chunk = field.chunks[i];
        const pages = new ChunkPages(arena, chunk, windows.get(chunk) as FileWindow, longestWhole);
        return new LeafReader(group, { leaf, firstSafeDate: firstSafeDate(leaf, spark) }, chunk, pages);
      });
      this.#fields.push({ readers, rowTest: field.test && new RowTest(arena, field.test), consulted: 0, ...field });
    }
    this.#tested = this.#fields.filter(({ test }) => test).sort((a, b) => a.rank - b.rank);
    // A declared type could make other keys of the values.
    const plain = new Map(this.#fields.flatMap((field) => (field.declared ? [] : [[field.name, field]])));
    const filters = (takeFilters?.([...plain.keys()]) ?? []).map(({ field, filter }) => ({
      field: plain.get(field) as Field,
      filter,
    }));
    const conditions = this.#tested.map((field) => ({ field }));
    // The conditions on a filtered field are mostly the range of the filter's keys, which adds nothing row by row.
    const isFiltered = (step: Step) => filters.some(({ field }) => field === step.field);
    this.#steps = [...conditions.filter((step) => !isFiltered(step)), ...filters, ...conditions.filter(isFiltered)];
    this.#windowRows = 2 ** Math.floor(Math.log2(clamp(perLeaf / VALUE_BYTES, WINDOW_ROWS.least, WINDOW_ROWS.most)));
  }

  /** Steps over the pages whose statistics rule out all their rows, and the rows between a sample's runs. */
  async #firstCandidate(from: number): Promise<number> {
    const { runs } = this.#part;
    let row = from;
    for (let before = -1; row > before; ) {
      before = row;
      if (runs && row % runs.every >= runs.length) row += runs.every - (row % runs.every);
      for (const field of this.#tested) {
        if (row < field.consulted || row >= this.#part.to) continue;
        this.#current = field.name;
        const { end, isRuledOut } = await field.readers[0].stretchAt(row, field.test as ValueTest);
        field.consulted = end;
        if (isRuledOut) row = end;
      }
    }
    return row;
  }

  /** How many of so many rows from `row` on fit in a batch of these fields. */
  async #fitting(fields: readonly Field[], row: number, rows: number): Promise<number> {
    let fit = rows;
    for (const { name, readers } of fields) {
      this.#current = name;
      for (const reader of readers) if (reader.varies) fit = Math.min(fit, await reader.fitting(row, fit));
    }
    return fit;
  }

  async #test(row: number): Promise<Window> {
    const { to, runs } = this.#part;
    const scratch = this.#windowScratch;
    scratch.reset();
    const usesConditions = this.#untested-- <= 0;
    const last = runs ? Math.min(to, row - (row % runs.every) + runs.length) : to;
    const end = this.#tested.reduce((least, { consulted }) => Math.min(least, consulted), last);
    let rows = Math.min(end - row, this.#windowRows);
    let picks: Int32Array | undefined;
    let conditionsPaid = false;
    const columns = new Map<Field, Column>();
    for (const { field, filter } of this.#steps) {
      if (picks?.length === 0) break;
      if (!(filter ? filter.wants(picks?.length ?? rows) : usesConditions)) continue;
      if (!columns.has(field)) {
        const fit = await this.#fitting([field], row, rows);
        // A column that could not give this many rows at once is left to later operators.
        if (columns.size > 0 && fit < rows) continue;
        rows = fit;
        columns.set(field, await this.#column(scratch, field, row, rows, picks));
      }
      const [column, length] = [columns.get(field) as Column, picks?.length ?? rows];
      const passed = filter ? filter.picks(column, length) : field.rowTest?.picks(scratch, column, length);
      if (!passed || (!filter && passed.length > length * DENSE)) continue;
      conditionsPaid ||= !filter;
      for (const [other, values] of columns) columns.set(other, gatherColumn(scratch, values, passed, passed.length));
      picks = narrowed(scratch, picks, passed);
    }
    if (usesConditions && !conditionsPaid) this.#untested = UNTESTED_WINDOWS;
    return { rows, picks, columns };
  }

  /** All fields for as many wanted rows of a window as fit, after `done` of them. The window begins at `start`. */
  async #read(start: number, window: Window, done: number): Promise<{ length: number; columns: Column[] }> {
    const scratch = this.#scratch;
    scratch.reset();
    const wanted = window.picks?.subarray(done);
    const first = wanted ? wanted[0] : done;
    const spanned = wanted ? wanted[wanted.length - 1] + 1 - first : window.rows - done;
    const unread =
      window.columns.size === 0 ? this.#fields : this.#fields.filter((field) => !window.columns.has(field));
    const rows = await this.#fitting(unread, start + first, spanned);
    let picks: Int32Array | undefined;
    if (wanted && wanted.length < spanned) {
      const room = scratch.i32(wanted.length);
      picks = room.subarray(
        0,
        scratch.arena.kernels.rebasePicks(wanted.byteOffset, wanted.length, first, rows, room.byteOffset),
      );
    }
    const length = picks?.length ?? rows;
    const { file, names } = this.#part;
    const columns: Column[] = [];
    let next = 0;
    for (const name of names) {
      if (this.#fields[next]?.name !== name) {
        columns.push(nullColumn(scratch, length));
        continue;
      }
      const field = this.#fields[next++];
      const tested = window.columns.get(field);
      const column = tested
        ? sliceColumn(tested, done, done + length)
        : await this.#column(scratch, field, start + first, rows, picks);
      columns.push(asDeclared(scratch, column, length, field.declared, { file: file.name, column: name }));
    }
    return { length, columns };
  }

  #column(
    scratch: Scratch,
    { name, node, readers }: Field,
    row: number,
    rows: number,
    picks?: Int32Array,
  ): Promise<Column> {
    this.#current = name;
    return readColumn(scratch, node, readers, row, rows, picks);
  }
}
