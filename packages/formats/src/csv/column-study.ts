import { type Arena, firstUnlike, type Scratch } from '@millrace/columns';
import { type DataType, type Spans, TYPES } from '@millrace/core';
import { CELL, kindOfText } from '../cells/cell-kinds.ts';
import type { NumberCells, TextCells } from '../cells/number-cells.ts';
import { couldBeGrouped, isDigits, type NumberStyle, readNumber } from '../cells/numbers.ts';

/** One column of a batch of rows, in the forms that a study may ask for. */
export interface StudiedCells {
  readonly path: string;
  readonly rows: number;
  text(): TextCells;
  numbers(decimal: string): NumberCells;
}

/** An example cell, for an error message. */
export interface Witness {
  readonly text: string;
  readonly path: string;
}

/** A column with more different fractions holds measurements, and not versions or codes. */
const MOST_FRACTIONS = 2 ** 20;
const NUMBERS = CELL.integer | CELL.fraction | CELL.longInteger;
const DATES = CELL.day | CELL.time | CELL.instant;
const AMOUNTS = NUMBERS | CELL.marker | CELL.amount | CELL.spaced;

const textAt = ({ heap }: Arena, { start, end }: Spans, row: number) =>
  heap.bytes.toString('utf8', start[row], end[row]);

const caseOf = (word: string) => word.slice(0, 2).replace(/[a-z]/g, 'a').replace(/[A-Z]/g, 'A');

/** Evidence for reading one column's cells as numbers in one style. */
export class Tally {
  hasValues = false;
  /** Whether some cell is no number. */
  ruledOut = false;
  /** Whether some cell is a number only where `1e3` is. */
  bareExponents = false;
  fractions = false;
  /** Whether some cell's mark can only be a decimal mark, as in `19,99`. */
  settled = false;
  /** A cell whose mark could also group thousands. */
  doubtful: Witness | undefined;
  /** A cell has no mark. It is known only while the mark is not settled. */
  hasUnmarked = false;
  /** What `fractionForms` has found. */
  forms = 0;
  /** With `tracksPlaces`: how many places each fraction has, and a second spelling of one of them. */
  readonly places = new Map<number, number>();
  respelt: (Witness & { readonly other: string }) | undefined;
  readonly style: NumberStyle;
  readonly #mayGroup: boolean;
  readonly #tracksPlaces: boolean;

  /** With `mayGroup`, the style's decimal mark might really be a thousands separator. */
  constructor(style: NumberStyle, mayGroup: boolean, tracksPlaces: boolean) {
    this.style = style;
    this.#mayGroup = mayGroup;
    this.#tracksPlaces = tracksPlaces;
  }

  get fits(): boolean {
    return !this.ruledOut && this.hasValues && (this.fractions || !this.bareExponents);
  }

  /** With `forgives`, a cell that is no number is a bad row and proves nothing, unless it is all digits. */
  add(arena: Arena, cells: StudiedCells, forgives: boolean): void {
    const { style } = this;
    const { rows, path } = cells;
    const { values, nulls, hard, places } = cells.numbers(style.decimal);
    const isFilled = nulls?.includes(0) ?? true;
    this.hasValues ||= isFilled;
    if (places === 0 && !hard) {
      this.hasUnmarked ||= isFilled;
      return;
    }
    const text = cells.text();
    const [starts, ends] = [text.spans.start.byteOffset, text.spans.end.byteOffset];
    const mark = style.decimal.charCodeAt(0);
    for (let row = 0; hard && row < rows; row++) {
      if (!Number.isNaN(values[row]) || nulls?.[row]) continue;
      const cell = textAt(arena, text.spans, row);
      if (readNumber(cell, style) !== undefined)
        this.bareExponents ||= !forgives && readNumber(cell, { ...style, among: 'integers' }) === undefined;
      else this.ruledOut = !forgives || isDigits(cell);
      if (this.ruledOut) return;
    }
    this.forms |= arena.kernels.fractionForms(starts, ends, rows, mark);
    if (this.#tracksPlaces) this.#addPlaces(arena, cells, values);
    for (let row = 0; row < rows && !this.settled; row++) {
      if (this.fractions && !this.#mayGroup) return;
      if (nulls?.[row]) continue;
      if (arena.kernels.findSpanWith(starts, ends, row, row + 1, mark) > row) {
        this.hasUnmarked = true;
        continue;
      }
      this.fractions = true;
      const cell = textAt(arena, text.spans, row);
      if (couldBeGrouped(cell)) this.doubtful ??= { text: cell, path };
      else this.settled = true;
    }
  }

  #addPlaces(arena: Arena, { rows, path, text }: StudiedCells, values: Float64Array): void {
    const { spans } = text();
    const mark = this.style.decimal.charCodeAt(0);
    for (let row = 0; row < rows && !this.respelt; row++) {
      const value = values[row];
      if (!(Math.abs(value % 1) > 0)) continue;
      let at = spans.end[row] - 1;
      while (at > spans.start[row] && spans.data[at] >= 0x30 && spans.data[at] <= 0x39) at--;
      if (spans.data[at] !== mark) continue;
      const [places, known] = [spans.end[row] - at - 1, this.places.get(value)];
      if (known === undefined && this.places.size < MOST_FRACTIONS) this.places.set(value, places);
      if (known === undefined || known === places) continue;
      const cell = textAt(arena, spans, row);
      this.respelt = {
        path,
        text: cell,
        other: known < places ? cell.slice(0, known - places) : cell + '0'.repeat(known - places),
      };
    }
  }
}

/** What the cells of one column have shown so far: which styles of number they fit, and what else they spell. */
export class ColumnStudy {
  readonly tallies: readonly Tally[];
  /** Of booleans or dates: the first, and the first that differs from it in case, layout or offset. Of numbers: the first that is formatted. */
  readonly examples: string[] = [];
  /** The `CELL` bits of its cells. */
  #kinds = 0;
  readonly #style: NumberStyle;

  constructor(styles: readonly NumberStyle[], tracksPlaces: boolean) {
    this.tallies = styles.map((style) => new Tally(style, styles.length > 1, tracksPlaces));
    this.#style = styles[0];
  }

  /** Whether the column is certainly text, so that no further cell can change its type. */
  get isCodes(): boolean {
    return this.#areCodes && this.tallies.every(({ ruledOut }) => ruledOut);
  }

  get isEmpty(): boolean {
    return !this.tallies[0].hasValues;
  }

  get #areCodes(): boolean {
    return !this.#only(AMOUNTS) && !this.#only(DATES) && !this.#only(CELL.boolean);
  }

  /** The type that all its cells spell, if they are not plain numbers. */
  get spelled(): DataType | undefined {
    if (this.#kinds & CELL.longInteger && this.#only(CELL.integer | CELL.longInteger)) return TYPES.int64;
    if (this.#kinds === CELL.boolean) return TYPES.boolean;
    if (this.#kinds === CELL.day) return TYPES.date;
    if (this.#kinds === 0 || !this.#only(DATES)) return undefined;
    return { ...TYPES.timestamp, zoned: (this.#kinds & CELL.instant) !== 0 };
  }

  /** Whether it is numbers with markers or formats among them. Markers alone count for as long as numbers `mayFollow`. */
  isAmounts(mayFollow: boolean): boolean {
    const numbers = NUMBERS | CELL.amount | (mayFollow ? CELL.marker : 0);
    return (this.#kinds & numbers) !== 0 && this.#only(AMOUNTS) && !this.spelled;
  }

  #only(kinds: number): boolean {
    return (this.#kinds & ~kinds) === 0;
  }

  add(scratch: Scratch, cells: StudiedCells, forgives: boolean): void {
    for (const tally of this.tallies) if (!tally.ruledOut) tally.add(scratch.arena, cells, forgives);
    if (this.#areCodes) return;
    if (this.tallies[0].ruledOut && this.#only(DATES) && this.#addDates(scratch, cells)) return;
    const { values, nulls, hard, places } = cells.numbers(this.#style.decimal);
    if (places > 0) this.#kinds |= CELL.fraction;
    for (let row = 0; row < cells.rows && !this.#areCodes; row++) {
      if (nulls?.[row]) continue;
      this.#kinds |= Number.isNaN(values[row])
        ? this.#kindOf(textAt(scratch.arena, cells.text().spans, row))
        : CELL.integer;
      if (!hard) return;
    }
  }

  #kindOf(text: string): number {
    const kind = kindOfText(text);
    if (kind === CELL.boolean && this.examples.length < 2 && caseOf(text) !== caseOf(this.examples[0] ?? ''))
      this.examples.push(text);
    if (kind === CELL.amount && this.examples.length === 0) this.examples.push(text);
    if (kind !== CELL.code) return kind;
    if (readNumber(text, { ...this.#style, among: 'fractions' }) === undefined) return kind;
    // Among integers, `1e3` may be an id or a number, so it stays text that has no order.
    const isPlain = this.tallies[0].fractions || readNumber(text, { ...this.#style, among: 'integers' }) !== undefined;
    return isPlain ? CELL.fraction : CELL.amount;
  }

  /** Gives false unless every cell is ISO 8601. */
  #addDates(scratch: Scratch, { rows, text }: StudiedCells): boolean {
    const { spans, nulls } = text();
    const { kernels } = scratch.arena;
    const cells = [spans.start.byteOffset, spans.end.byteOffset] as const;
    kernels.markEmptySpans(...cells, rows, nulls.byteOffset);
    const into = [scratch.allocate(rows * 8), scratch.allocate(rows * 4), scratch.allocate(rows * 4)] as const;
    if (kernels.parseDates(...cells, nulls.byteOffset, rows, 0, 0, 0, ...into, 0) > 0) return false;
    const { examples } = this;
    const filled = nulls.subarray(0, rows).indexOf(0);
    if (examples.length === 0 && filled >= 0) examples.push(textAt(scratch.arena, spans, filled));
    let other = examples.length === 1 ? -1 : rows;
    while (other < 0 || (other < rows && nulls[other]))
      other = firstUnlike(scratch.arena, spans, other + 1, rows, examples[0]);
    if (other < rows) examples.push(textAt(scratch.arena, spans, other));
    for (let row = 0, length = 0; row < rows; row++) {
      // A cell as long as the one before is taken to be of its kind.
      if (nulls[row] || spans.end[row] - spans.start[row] === length) continue;
      length = spans.end[row] - spans.start[row];
      const cell = textAt(scratch.arena, spans, row);
      this.#kinds |= !cell.includes(':') ? CELL.day : /:.*[z+-]/i.test(cell) ? CELL.instant : CELL.time;
      if (this.#kinds & CELL.instant) break;
    }
    return true;
  }
}
