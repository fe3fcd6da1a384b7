import { type Arena, Scratch } from '@millrace/codec';
import { excerpt, option } from '../options.ts';
import { CellGrid } from './cell-grid.ts';
import type { CellType, ColumnType, CsvOptions } from './csv-options.ts';
import type { CsvColumn, CsvLayout } from './csv-settings.ts';
import { couldBeGrouped, type NumberStyle, readNumber } from './numbers.ts';

/** Whole lines of some file of the source. */
export interface Specimen {
  readonly path: string;
  readonly bytes: Uint8Array;
  readonly layout: CsvLayout;
  /** They may start inside a quoted cell, so they count only if every row is whole. */
  readonly guessed?: boolean;
}

export interface WantedColumn {
  readonly member: string | number;
  readonly declared?: ColumnType;
}

/** What the sample of one column says, if it is read with one decimal mark. */
class Tally {
  numbers = 0;
  /** Some cell is no number. */
  ruledOut = false;
  /** Some cell is a number only where `1e3` is. */
  bareExponents = false;
  fractions = false;
  /** A cell with the mark that can only be a decimal, as in `19,99`. */
  settled = false;
  /** A cell whose mark could also group thousands. */
  doubtful: { readonly text: string; readonly path: string } | undefined;
  readonly style: NumberStyle;

  constructor(style: NumberStyle) {
    this.style = style;
  }

  get fits(): boolean {
    return !this.ruledOut && this.numbers > 0 && (this.fractions || !this.bareExponents);
  }

  add(
    grid: CellGrid,
    bytes: Buffer,
    place: number,
    trim: boolean,
    nullWords: readonly Uint8Array[],
    path: string,
  ): void {
    const { style } = this;
    const { values, nulls: empty, hard, hasNulls } = grid.numbers(place, trim, style.decimal);
    const { spans, nulls } = grid.text(place, trim, nullWords);
    const mark = style.decimal.charCodeAt(0);
    // The usual column needs no look at its cells: it is all plain numbers, and what its mark means is known or moot.
    if (
      !hard &&
      !hasNulls &&
      nullWords.length === 0 &&
      (this.settled || (style.decimal === '.' && values.every(Number.isInteger)))
    ) {
      this.numbers += grid.rows;
      return;
    }
    for (let row = 0; row < grid.rows; row++) {
      if (empty[row] || nulls[row]) continue;
      const left = Number.isNaN(values[row]);
      if (left || (!this.settled && bytes.subarray(spans.start[row], spans.end[row]).includes(mark))) {
        const text = bytes.toString('utf8', spans.start[row], spans.end[row]);
        if (left && readNumber(text, style) === undefined) {
          this.ruledOut = true;
          if (style.among === 'declared') continue;
          return;
        }
        this.bareExponents ||= left && readNumber(text, { ...style, among: 'integers' }) === undefined;
        if (text.includes(style.decimal)) {
          this.fractions = true;
          if (couldBeGrouped(text)) this.doubtful ??= { text, path };
          else this.settled = true;
        }
      }
      this.numbers++;
    }
  }
}

export function heapWords(arena: Arena, words: readonly string[] = []): Uint8Array[] {
  return words.map((word) => {
    const copy = arena.u8(Buffer.byteLength(word));
    copy.set(Buffer.from(word));
    return copy;
  });
}

/** Gives each column its type and its decimal mark. Only `number?` and `string?` are ever inferred. */
export function inferColumns(
  parent: Arena,
  wanted: readonly WantedColumn[],
  specimens: readonly Specimen[],
  options: CsvOptions,
): CsvColumn[] {
  const { thousands } = options;
  const given = options.decimal ?? (thousands === '.' ? ',' : thousands === ',' ? '.' : undefined);
  // Between commas, `"1,2"` is as likely a list as a number.
  const marks = given ? [given] : specimens[0].layout.delimiter === ',' ? (['.'] as const) : (['.', ','] as const);
  const tallies = wanted.map(({ declared }) => {
    if (declared ? !declared.startsWith('number') : options.types === 'string') return [];
    return marks.map((decimal) => new Tally({ decimal, thousands, among: declared ? 'declared' : 'fractions' }));
  });

  const arena = parent.child();
  const grid = new CellGrid(new Scratch(arena));
  const nullWords = heapWords(arena, options.nulls);
  const { bytes: heap } = arena.heap;
  for (const { path, bytes, layout, guessed } of specimens) {
    const start = arena.allocate(bytes.length);
    const end = start + bytes.length;
    heap.set(bytes, start);
    for (let at = start; at < end; at = grid.report.next) {
      grid.index(layout, false, at, end, end);
      if (grid.report.next === at || (guessed && grid.report.faultCount > 0)) break;
      for (const [column, ofColumn] of tallies.entries()) {
        for (const tally of ofColumn) {
          if (!tally.ruledOut) tally.add(grid, heap, layout.places[column], options.trim ?? true, nullWords, path);
        }
      }
    }
    arena.free(start);
  }
  arena.close();

  const settledBy = (mark: string) =>
    tallies.some((each) => each.some((tally) => tally.settled && tally.style.decimal === mark && !tally.ruledOut));
  const usual = given ?? (settledBy(',') && !settledBy('.') ? ',' : '.');
  const isKnown = given !== undefined || settledBy(',') !== settledBy('.');
  return wanted.map(({ member, declared }, column): CsvColumn => {
    const fitting = tallies[column].filter((tally) => tally.fits || (declared && tally.settled));
    const tally = fitting.find(({ settled }) => settled) ?? fitting.find(({ style }) => style.decimal === usual);
    const doubtful = tally || isKnown ? undefined : fitting[0]?.doubtful;
    const type = (declared?.replace('?', '') ?? (tally ? 'number' : 'string')) as CellType;
    const isText = declared ? type === 'string' : options.types === 'string';
    const among = declared ? 'declared' : tally?.fractions ? 'fractions' : 'integers';
    return {
      member,
      type,
      nullable: declared ? declared.endsWith('?') : options.types !== 'string',
      trim: options.trim ?? !isText,
      style: { decimal: tally?.style.decimal ?? usual, thousands, among },
      unsettled:
        doubtful &&
        `${doubtful.path}, column '${member}': '${excerpt(doubtful.text)}' may have a decimal comma or a thousands mark, and no cell says which. Set ${option('decimal', ',')} or ${option('thousands', ',')}.`,
    };
  });
}
