import type { Arena, Scratch } from '@millrace/columns';
import { type NumberCells, parseNumbers, type TextCells } from '../cells/number-cells.ts';
import { rowsInBatch } from '../reading/batch-size.ts';
import { ScanReport } from '../reading/scan-report.ts';
import type { CsvOptions } from './csv-options.ts';
import type { Grammar } from './dialect.ts';

/** Few enough for the marks and their text to stay in cache. */
const BATCH_CELLS = 64 * 1024;
/** The kernel marks a whole block of separators at a time. */
const SPARE_MARKS = 80;
// As in `assembly/csv-cells.ts`.
const FOUND_NULL = 1;
const FOUND_PADDING = 2;
// As in `assembly/csv-rows.ts`.
const FLAGS = { trailing: 1, keepEmpty: 2, shortRows: 4, doubledReturns: 8 };
const LF = 0x0a;
const CR = 0x0d;
const MINUS = 0x2d;
const NO_BYTE = 0xff;

/** With no quote, it is a byte that UTF-8 never has. */
export function quoteByte({ quote }: Grammar): number {
  return quote === '' ? NO_BYTE : quote.charCodeAt(0);
}

/** What comes before a quote that is text: the quote itself, unless the file has an escape. */
export function escapeByte(grammar: Grammar): number {
  return grammar.escape?.charCodeAt(0) ?? quoteByte(grammar);
}

export interface CsvCells extends TextCells {
  /** Whether some cell's value is not its text. */
  readonly altered: boolean;
}

/** Where the cells of one batch of rows lie, and the kernels that turn a column of them into values. */
export class CellGrid {
  rows = 0;
  readonly report: ScanReport;
  readonly #scratch: Scratch;
  readonly #arena: Arena;
  #marks: Int32Array;
  #stride = 0;
  #width = 0;
  #quote = 0;
  #escape = 0;
  #allQuoted = false;
  /** The offset from a cell to the place for its unescaped copy. Only the pages that get a copy are touched. */
  #mirror = 0;

  constructor(scratch: Scratch) {
    this.#scratch = scratch;
    this.#arena = scratch.arena;
    this.report = new ScanReport(this.#arena);
    this.#marks = this.#arena.i32(0);
  }

  /** Indexes the next batch of rows, and frees what was made of the last. */
  index(grammar: Grammar, { keepEmptyRows, shortRows }: CsvOptions, at: number, stop: number, end: number): void {
    const { kernels } = this.#arena;
    const { width } = grammar;
    const { address, faultsAddress } = this.report;
    const trailing = Number(grammar.trailing);
    const most = rowsInBatch(width, BATCH_CELLS);
    const delimiter = grammar.delimiter.charCodeAt(0);
    const quote = quoteByte(grammar);
    this.#scratch.reset();
    this.#marks = this.#arena.grown(this.#marks, most * (width + 1) + SPARE_MARKS);
    const marks = this.#marks.byteOffset;
    this.#stride = width + trailing;
    const escaper = escapeByte(grammar);
    const isOdd =
      grammar.doubledReturns || (escaper !== quote && this.#arena.heap.bytes.subarray(at, end).includes(escaper));
    this.rows = isOdd
      ? 0
      : kernels.csvIndexRegular(at, stop, end, delimiter, quote, this.#stride, trailing, most, marks, address);
    if (this.rows === 0) {
      const flags =
        (trailing && FLAGS.trailing) |
        (keepEmptyRows ? FLAGS.keepEmpty : 0) |
        (shortRows ? FLAGS.shortRows : 0) |
        (grammar.doubledReturns ? FLAGS.doubledReturns : 0);
      this.#stride = width + 1;
      this.rows = kernels.csvIndex(
        at,
        stop,
        end,
        delimiter,
        quote,
        escaper,
        width,
        flags,
        most,
        marks,
        faultsAddress,
        address,
      );
    }
    this.#width = width;
    this.#quote = quote;
    this.#escape = escaper;
    this.#allQuoted = grammar.allQuoted;
    this.#mirror = this.#scratch.allocate(this.report.next - at) - at;
  }

  rowStart(row: number): number {
    return this.#marks[row * this.#stride] + 1;
  }

  rowEnd(row: number): number {
    const { bytes } = this.#arena.heap;
    const first = row * this.#stride;
    // In a short row, the marks after its line end are made up.
    let last = first + 1;
    while (last < first + this.#width && bytes[this.#marks[last]] !== LF && bytes[this.#marks[last]] !== CR) last++;
    return this.#marks[last];
  }

  /** `nullWords` are on the heap. */
  text(column: number, trim: boolean, nullWords: readonly Uint8Array[]): CsvCells {
    const { kernels } = this.#arena;
    const { rows } = this;
    const spans = this.#scratch.spans(rows);
    const nulls = this.#scratch.u8(rows);
    const cells = [this.#marks.byteOffset + column * 4, this.#stride, rows] as const;
    const [starts, ends] = [spans.start.byteOffset, spans.end.byteOffset];
    const found = kernels.csvSpans(
      ...cells,
      this.#quote,
      this.#escape,
      Number(trim),
      starts,
      ends,
      nulls.byteOffset,
      this.#mirror,
    );
    // If every cell is quoted, quotes do not protect a cell from being a null word.
    const shield = this.#allQuoted ? NO_BYTE : this.#quote;
    let words = 0;
    for (const word of nullWords)
      words |= kernels.csvNullWord(...cells, shield, starts, ends, word.byteOffset, word.length, nulls.byteOffset);
    return { spans, nulls, hasNulls: (found & FOUND_NULL) + words > 0, altered: (found & FOUND_PADDING) + words > 0 };
  }

  /** A cell that the kernels leave is NaN, and then `hard` is true. An empty one is null, quoted or not. */
  numbers(column: number, trim: boolean, decimal: string, nullWords: readonly Uint8Array[]): NumberCells {
    const { kernels, heap } = this.#arena;
    const { rows } = this;
    const values = this.#scratch.f64(rows);
    const into = [rows, decimal.charCodeAt(0), values.byteOffset] as const;
    const marks = this.#marks.byteOffset + column * 4;
    // If the first cell has no quotes, padding or CR, the others are likely to have none, and need no spans.
    const bare =
      nullWords.length === 0 &&
      heap.bytes[this.#marks[column] + 1] >= MINUS &&
      heap.bytes[this.#marks[column + 1] - 1] >= MINUS;
    if (bare && !kernels.parsePlainNumbers(marks, marks + 4, this.#stride * 4, 1, ...into))
      return { values, places: kernels.placesParsed(), hard: false };
    return parseNumbers(this.#scratch, this.text(column, trim, nullWords), rows, decimal, bare ? values : undefined);
  }
}
