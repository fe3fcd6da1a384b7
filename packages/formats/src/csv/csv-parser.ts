import { type Arena, columnOf, columnValues, nullColumn, Scratch } from '@millrace/columns';
import { type Column, type Member, type Shape, type Spans, TYPES } from '@millrace/core';
import { CellReader, type OnMisfit } from '../cells/cell-reader.ts';
import { isPlainText } from '../cells/cell-type.ts';
import { MisfitRows, placesKept } from '../cells/misfit-rows.ts';
import { misfitReason } from '../cells/misfits.ts';
import { couldBeGrouped, isDigits } from '../cells/numbers.ts';
import { excerpt, option } from '../messages.ts';
import type { Parsed, Parser } from '../reading/syntax.ts';
import { badRow, swallowedRows } from './bad-rows.ts';
import { CellGrid, type CsvCells } from './cell-grid.ts';
import type { CsvColumn, CsvFileSettings, CsvSettings } from './csv-settings.ts';
import { refuseDrift } from './file-settings.ts';
import { breaksForms, skipsBadRows } from './guesses.ts';
import { heapWords } from './inference.ts';

/** The first row whose cell has text, or -1. */
function firstFilled({ spans, nulls }: CsvCells, rows: number): number {
  for (let row = 0; row < rows; row++) if (!nulls[row] && spans.end[row] > spans.start[row]) return row;
  return -1;
}

/**
 * Makes a column of each field that the job uses. The other cells are only counted, unless bad rows are skipped: which
 * rows those are must not depend on the fields that a job uses.
 */
export class CsvParser implements Parser<CsvFileSettings> {
  readonly #settings: CsvSettings;
  readonly #scratch: Scratch;
  readonly #grid: CellGrid;
  readonly #nullWords: readonly Uint8Array[];
  readonly #cells: CellReader;
  readonly #shape: Shape;
  /** For each column of a batch, the source's column, or -1 if it is not used. */
  readonly #used: readonly number[];
  /** The source's columns that the job does not use, but whose cells can make a row bad. */
  readonly #checked: readonly number[];
  /** Whether the job takes whole rows. */
  readonly #whole: boolean;
  #fileSettings: CsvFileSettings;
  readonly #misfits = new MisfitRows();
  /** The cells of the column being read that stay text among its numbers, by row. */
  readonly #strays = new Map<number, string>();

  constructor(arena: Arena, settings: CsvSettings, members: readonly Member[] | null) {
    const { columns, arrays, options } = settings;
    this.#settings = settings;
    this.#fileSettings = settings.first.fileSettings;
    this.#whole = members === null;
    this.#scratch = new Scratch(arena);
    this.#grid = new CellGrid(this.#scratch);
    this.#nullWords = heapWords(arena, options.nulls);
    this.#cells = new CellReader(this.#scratch, options, this.#onMisfit, this.#misfits.addCurrency);
    const all = columns.map(({ member }) => member);
    const wanted = members && new Set(members.map(String));
    const used = all.map((member, i) => ((wanted?.has(String(arrays ? i : member)) ?? true) ? i : -1));
    this.#used = arrays ? used : used.filter((i) => i >= 0);
    this.#checked = skipsBadRows(settings)
      ? columns.flatMap(({ type }, i) => (used[i] < 0 && !isPlainText(type) ? [i] : []))
      : [];
    this.#shape = arrays
      ? { kind: 'array', length: all.length }
      : { kind: 'object', fields: this.#used.map((i) => String(all[i])) };
  }

  begin(fileSettings: CsvFileSettings, path: string): void {
    refuseDrift(this.#settings, fileSettings, path, this.#used, this.#whole);
    this.#fileSettings = fileSettings;
  }

  parse(at: number, stop: number, end: number): Parsed {
    const grid = this.#grid;
    const { arena } = this.#scratch;
    const { options } = this.#settings;
    grid.index(this.#fileSettings, options, at, stop, end);
    const { next, lines, detail: emptyRows } = grid.report;
    const faults = grid.report.faults((start, last, cells) => badRow(arena, this.#fileSettings, start, last, cells));
    const swallowed =
      this.#fileSettings.delimiter === '\t' &&
      options.quote === undefined &&
      swallowedRows(arena, grid, this.#fileSettings, at);
    if (swallowed) faults.splice(faults.findLastIndex(({ start }) => start < swallowed.start) + 1, 0, swallowed);
    if (grid.rows === 0) return { batch: null, next, lines, faults, emptyRows };
    const batch = { length: grid.rows, shape: this.#shape, columns: this.#columns(), slots: [] };
    for (const i of this.#checked) this.#column(this.#settings.columns[i], this.#fileSettings.places[i]);
    return this.#misfits.takeOut(this.#scratch, { batch, next, lines, faults, emptyRows }, () => this.#placeOf);
  }

  locate(_at: number, parsed: Parsed): { start: number; end: number }[] {
    return placesKept(this.#grid.rows, this.#placeOf, parsed);
  }

  readonly #placeOf = (row: number) => ({ start: this.#grid.rowStart(row), end: this.#grid.rowEnd(row) });

  #columns(): Column[] {
    const { columns } = this.#settings;
    let unused: Column | undefined;
    return this.#used.map((i) => {
      if (i >= 0) return this.#column(columns[i], this.#fileSettings.places[i]);
      unused ??= nullColumn(this.#scratch, this.#grid.rows);
      return unused;
    });
  }

  #column(column: CsvColumn, place: number): Column {
    const grid = this.#grid;
    const { type, trim, style } = column;
    if (place < 0) return nullColumn(this.#scratch, grid.rows);
    const asRead = () => (this.#settings.options.keepText ? grid.text(place, false, []).spans : undefined);
    const withText = (read: Column): Column => (this.#settings.options.keepText ? { ...read, text: asRead() } : read);
    if (type.kind === 'float' && type.bits === 64) return withText(this.#numbers(column, place));
    const cells = grid.text(place, trim, this.#nullWords);
    const first = column.late ? firstFilled(cells, grid.rows) : -1;
    if (first >= 0 && column.late === 'text') {
      const numbers = { ...column, type: TYPES.float64, style: { ...style, among: 'fractions' } } as const;
      return withText(this.#numbers(numbers, place));
    }
    if (first >= 0)
      this.#surprise(column, cells.spans, first, 'is the first value in a column that was empty in the sample');
    if (!isPlainText(type)) return withText(this.#cells.read(column, cells, grid.rows));
    let nulls = cells.hasNulls ? cells.nulls : undefined;
    if (this.#fileSettings.allQuoted && this.#settings.options.quotedNulls && column.nullable) {
      const where = [cells.spans.start.byteOffset, cells.spans.end.byteOffset, grid.rows] as const;
      if (this.#scratch.arena.kernels.markEmptySpans(...where, cells.nulls.byteOffset)) nulls = cells.nulls;
    }
    if (nulls && !column.nullable) {
      // An empty cell is then the empty string, and only a word in `nulls` is null.
      const { start, end } = cells.spans;
      nulls = cells.altered ? nulls : undefined;
      if (nulls) for (let row = 0; row < nulls.length; row++) if (start[row] === end[row]) nulls[row] = 0;
    }
    return { kind: 'utf8', type: TYPES.string, values: cells.spans, nulls, text: cells.altered ? asRead() : undefined };
  }

  #numbers(column: CsvColumn, place: number): Column {
    const { rows } = this.#grid;
    const cells = this.#grid.numbers(place, column.trim, column.style.decimal, this.#nullWords);
    if (column.late === 'survey' && cells.places > 0) this.#checkFractions(column, place, cells.places);
    const numbers = this.#cells.numbers(column, cells);
    if (this.#strays.size === 0) return numbers;
    const values = columnValues(this.#scratch.arena, numbers, rows, 'exact');
    const mixed = Array.from({ length: rows }, (_, row) => this.#strays.get(row) ?? values[row]);
    this.#strays.clear();
    return columnOf(this.#scratch, mixed, 'Reading CSV');
  }

  /** Checks for fractions that are valid numbers but contradict what the sample showed, such as a new spelling. */
  #checkFractions(column: CsvColumn, place: number, places: number): void {
    const { guess, isKey, style } = column;
    if (guess?.kind !== 'numbers' || !(isKey || (guess.pointsMayGroup && places === 3))) return;
    const { rows } = this.#grid;
    const { spans } = this.#grid.text(place, column.trim, this.#nullWords);
    const isRespelt = (from: number, count: number) => {
      const [starts, ends] = [spans.start.byteOffset + from * 4, spans.end.byteOffset + from * 4];
      const forms = this.#scratch.arena.kernels.fractionForms(starts, ends, count, style.decimal.charCodeAt(0));
      return isKey && breaksForms(guess.forms, forms);
    };
    if (!guess.pointsMayGroup && !isRespelt(0, rows)) return;
    for (let row = 0; row < rows; row++) {
      if (!isRespelt(row, 1) && !(guess.pointsMayGroup && couldBeGrouped(this.#textAt(spans, row)))) continue;
      this.#surprise(column, spans, row, 'is not written as the numbers in the sample are');
      return;
    }
  }

  #textAt({ start, end }: Spans, row: number): string {
    return this.#scratch.arena.heap.bytes.toString('utf8', start[row], end[row]);
  }

  #surprise(column: CsvColumn, spans: Spans, row: number, what: string): void {
    const cure = `Declare the column in ${option('types')}.`;
    this.#misfits.addSurprise(row, column, `'${excerpt(this.#textAt(spans, row), 80)}' ${what}. ${cure}`);
  }

  readonly #onMisfit: OnMisfit = (row, given, text) => {
    const column = given as CsvColumn;
    const { late, needed, guess } = column;
    // Where bad rows are skipped, a word among numbers is taken for one.
    const isBad = text === null || (guess?.kind === 'numbers' && skipsBadRows(this.#settings) && !isDigits(text));
    // Nothing but a decimal comma or a long integer can come to be summed.
    const isHopeless = needed === 'sum' && !skipsBadRows(this.#settings) && !/,|^-?\d{16,}$/.test(text ?? '');
    if (!late || isBad || isHopeless) this.#misfits.add(row, column, text);
    else if (late === 'text') this.#strays.set(row, text);
    else this.#misfits.addSurprise(row, column, misfitReason(text, column));
  };
}
