import { type Arena, Scratch } from '@millrace/columns';
import type { Member } from '@millrace/core';
import { declaredColumn } from '../cells/cell-type.ts';
import type { NumberCells, TextCells } from '../cells/number-cells.ts';
import type { NumberStyle } from '../cells/numbers.ts';
import { excerpt, fileName, option } from '../messages.ts';
import { CellGrid } from './cell-grid.ts';
import { ColumnStudy, type Tally } from './column-study.ts';
import type { CsvOptions } from './csv-options.ts';
import type { CsvColumn, CsvFileSettings, Guess } from './csv-settings.ts';

/** A sample of whole lines from one of the source's files. */
export interface Specimen {
  readonly path: string;
  readonly bytes: Uint8Array;
  readonly fileSettings: CsvFileSettings;
  /** Set if they may start inside a quoted cell. They then count only if every row is whole. */
  readonly guessed?: boolean;
}

export interface WantedColumn {
  readonly member: Member;
  readonly declared?: string;
}

export function heapWords(arena: Arena, words: readonly string[] = []): Uint8Array[] {
  return words.map((word) => {
    const copy = arena.u8(Buffer.byteLength(word));
    copy.set(Buffer.from(word));
    return copy;
  });
}

/** The ways in which a file's numbers may be written. */
function marksOf({ decimal, thousands }: CsvOptions, delimiter: string): Omit<NumberStyle, 'among'>[] {
  const given = decimal ?? (thousands === '.' ? ',' : thousands === ',' ? '.' : undefined);
  // Between commas, `"1,2"` is as likely a list as a number.
  if (given || delimiter === ',') return [{ decimal: given ?? '.', thousands }];
  const either = (['.', ','] as const).map((mark) => ({ decimal: mark, thousands }));
  return thousands === undefined ? [...either, { decimal: ',', thousands: '.' }] : either;
}

/** Gives each column its type and its marks, from the rows that it is shown. Only `number?` and `string?` are inferred. */
export class Inference {
  readonly #arena: Arena;
  readonly #scratch: Scratch;
  readonly #grid: CellGrid;
  readonly #nullWords: readonly Uint8Array[];
  readonly #wanted: readonly WantedColumn[];
  readonly #options: CsvOptions;
  readonly #delimiter: string;
  readonly #marks: readonly Omit<NumberStyle, 'among'>[];
  readonly #studies: readonly (ColumnStudy | undefined)[];
  /** The columns whose type may still change with more rows. */
  #open: number[];
  /** The columns of numbers in which a cell of text is a bad row to be skipped. */
  #forgiven = new Set<number>();

  /** `keys` are the indexes of the columns in which two spellings of one number are looked for. */
  constructor(
    parent: Arena,
    wanted: readonly WantedColumn[],
    options: CsvOptions,
    delimiter: string,
    keys: readonly number[],
  ) {
    this.#arena = parent.child();
    this.#scratch = new Scratch(this.#arena);
    this.#grid = new CellGrid(this.#scratch);
    this.#nullWords = heapWords(this.#arena, options.nulls);
    this.#wanted = wanted;
    this.#options = options;
    this.#delimiter = delimiter;
    this.#marks = marksOf(options, delimiter);
    this.#studies = wanted.map(({ declared }, i) => {
      if (declared ? !/^(number|float32|decimal)/.test(declared) : options.types === 'string') return undefined;
      const among = declared ? 'declared' : 'fractions';
      return new ColumnStudy(
        this.#marks.map((marks) => ({ ...marks, among })),
        keys.includes(i),
      );
    });
    this.#open = this.#studies.flatMap((study, i) => (study ? [i] : []));
  }

  close(): void {
    this.#arena.close();
  }

  addSpecimen({ path, bytes, fileSettings, guessed }: Specimen): void {
    const start = this.#arena.allocate(bytes.length);
    this.#arena.heap.bytes.set(bytes, start);
    this.addRows(fileSettings, path, start, start + bytes.length, guessed);
    this.#arena.free(start);
  }

  /** Ends the sample. From now on only these columns are studied. */
  narrowTo(columns: ReadonlySet<number>, skipsBadRows: boolean): void {
    this.#open = this.#open.filter((i) => columns.has(i));
    if (skipsBadRows)
      this.#forgiven = new Set(this.#open.filter((i) => this.#studies[i]?.tallies.some(({ fits }) => fits)));
  }

  /** Studies the whole rows from `at` on, and gives the address after them; or null if no row can change anything. */
  addRows(fileSettings: CsvFileSettings, path: string, at: number, end: number, guessed = false): number | null {
    const grid = this.#grid;
    const { trim = true } = this.#options;
    for (; at < end && this.#open.length > 0; at = grid.report.next) {
      grid.index(fileSettings, this.#options, at, end, end);
      if (grid.report.next === at || (guessed && grid.report.faultCount > 0)) break;
      for (const i of grid.rows > 0 ? this.#open : []) {
        const place = fileSettings.places[i];
        if (place < 0) continue;
        const parsed: Record<string, NumberCells> = {};
        const numbers = (decimal: string) => {
          parsed[decimal] ??= grid.numbers(place, trim, decimal, this.#nullWords);
          return parsed[decimal];
        };
        let spans: TextCells | undefined;
        const text = () => {
          spans ??= grid.text(place, trim, this.#nullWords);
          return spans;
        };
        const cells = { path, rows: grid.rows, text, numbers };
        this.#studies[i]?.add(this.#scratch, cells, this.#forgiven.has(i));
      }
      this.#open = this.#open.filter((i) => !this.#studies[i]?.isCodes);
    }
    return this.#open.length > 0 ? at : null;
  }

  placesIn(column: number): ReadonlyMap<number, number> {
    return this.#studies[column]?.tallies.find(({ fits }) => fits)?.places ?? new Map();
  }

  /** `isWhole` says of a column whether all its cells have been shown. */
  columns(isWhole: (column: number) => boolean): CsvColumn[] {
    const options = this.#options;
    const tallies = this.#studies.map((study) => study?.tallies ?? []);
    const settledBy = (mark: string) =>
      tallies.some((each) => each.some((tally) => tally.settled && tally.style.decimal === mark && !tally.ruledOut));
    const [commas, points] = [settledBy(','), settledBy('.')];
    const usual = commas && !points ? ',' : this.#marks[0].decimal;
    const isKnown = this.#marks.length === 1 || commas !== points;
    // Only a cell such as `1.250,5` shows that points group thousands.
    const groups = tallies.some(([, plain, grouped]) => grouped?.settled && !grouped.ruledOut && plain.ruledOut);

    return this.#wanted.map(({ member, declared }, i): CsvColumn => {
      const fitting = tallies[i].filter(
        (tally, at) => (tally.fits || (declared && tally.settled && (at < 2 || !tally.ruledOut))) && (at < 2 || groups),
      );
      const tally = fitting.find(({ settled }) => settled) ?? fitting.find(({ style }) => style.decimal === usual);
      const typed = declaredColumn(
        member,
        declared ?? (tally ? 'number?' : options.types === 'string' ? 'string' : 'string?'),
      );
      const isText = declared ? typed.typeName === 'string' : options.types === 'string';
      const among = declared ? 'declared' : tally?.fractions ? 'fractions' : 'integers';
      const study = declared ? undefined : this.#studies[i];
      const pointsMayGroup = !isKnown && this.#delimiter === ';';
      const guess: Guess | undefined = study && {
        isWhole: isWhole(i) || study.isCodes,
        ...(tally
          ? {
              kind: 'numbers',
              forms: tally.forms,
              pointsMayGroup: pointsMayGroup && !tally.fractions,
              respelt: respeltIn(tally, member),
            }
          : {
              kind: study.isEmpty ? 'empty' : study.isAmounts(!isWhole(i)) ? 'amounts' : 'text',
              spelled: study.spelled,
              examples: study.examples,
            }),
      };
      const isOpen = tally ? pointsMayGroup && !declared && !tally.settled && tally.hasUnmarked : !isKnown;
      return {
        ...typed,
        trim: options.trim ?? !isText,
        style: { ...(tally?.style ?? { decimal: usual, thousands: options.thousands }), among },
        guess,
        unsettled: isOpen ? doubtIn(tally ?? fitting[0], member) : undefined,
      };
    });
  }
}

function doubtIn(tally: Tally | undefined, member: Member): string | undefined {
  if (!tally?.doubtful) return undefined;
  const { doubtful, style } = tally;
  const mark = style.decimal === ',' ? 'comma' : 'point';
  return `${fileName(doubtful.path)}, column '${member}': '${excerpt(doubtful.text)}' may have a decimal ${mark} or a thousands mark, and no cell says which. Set ${option('decimal', style.decimal)} or ${option('thousands', style.decimal)}.`;
}

function respeltIn({ respelt }: Tally, member: Member): string | undefined {
  if (!respelt) return undefined;
  return `${fileName(respelt.path)}, column '${member}': '${respelt.other}' and '${respelt.text}' are one number, but may be different keys, as versions are. To keep them apart, set ${option('types', { [member]: 'string' })}. To make them one, set ${option('types', { [member]: 'number?' })}.`;
}
