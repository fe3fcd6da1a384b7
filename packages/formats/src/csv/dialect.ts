import { isUtf8 } from 'node:buffer';
import { type ErrorCode, MillraceError } from '@millrace/core';
import { excerpt, fileName, option } from '../messages.ts';
import type { Head } from '../reading/syntax.ts';
import { distinctNames } from './column-names.ts';
import type { CsvOptions } from './csv-options.ts';
import { afterLines, type HeadRow, headRows, type Marks } from './head-rows.ts';
import { countTitles, hasSecondHeader, looksLikeData, usualWidth } from './header.ts';

/** How a file's bytes make cells. */
export interface Grammar extends Marks {
  readonly width: number;
  /** A row may end in a delimiter that starts no cell. */
  readonly trailing: boolean;
  /** Whether its writer puts quotes around every cell. */
  readonly allQuoted: boolean;
  /** Whether it has one column, and its lines end in CR CR LF. */
  readonly doubledReturns: boolean;
}

/** How one file is written. This is the only place where that is decided. */
export interface Dialect {
  readonly grammar: Grammar;
  /** Null for a file whose rows are arrays. */
  readonly names: readonly string[] | null;
  /** The bytes above the first record. */
  readonly bytes: number;
  readonly notes: readonly string[];
}

const DELIMITERS = [',', ';', '\t', '|'];
const JUDGED_ROWS = 40;
const ENOUGH_BYTES = 2 ** 20;

/** How the file would parse with one candidate delimiter. */
interface Reading {
  readonly delimiter: string;
  readonly titles: number;
  /** From the header on. */
  readonly rows: readonly HeadRow[];
  readonly width: number;
  readonly trailing: boolean;
  /** The share of the rows that have that width. */
  readonly fit: number;
}

function readingOf(
  all: readonly HeadRow[],
  delimiter: string,
  { header = true, skip, shortRows }: CsvOptions,
): Reading {
  const titles = skip === undefined ? countTitles(all, header === true, shortRows) : 0;
  const rows = all.slice(titles);
  const data = header === true ? rows.slice(1) : rows;
  let width =
    header === true
      ? (rows[0]?.cells.length ?? 0)
      : header === false
        ? shortRows
          ? Math.max(0, ...rows.map(({ cells }) => cells.length))
          : usualWidth(rows)
        : header.length;
  const endsEmpty = (cells: number) => {
    const such = data.filter((row) => row.cells.length === cells);
    return such.length * 2 > data.length && such.every((row) => row.cells[cells - 1] === '');
  };
  const unnamedLast = header === true && width > 1 && rows[0].cells[width - 1] === '';
  if (unnamedLast && data.every(({ cells }) => !cells[width - 1])) width--;
  const trailing =
    header !== false && (width < (rows[0]?.cells.length ?? 0) && header === true ? true : endsEmpty(width + 1));
  const fits = ({ cells, malformed }: HeadRow) =>
    !malformed &&
    (cells.length === width || (shortRows && cells.length < width) || (trailing && cells.length === width + 1));
  const fit =
    header === true && rows[0]?.malformed ? 0 : data.length === 0 ? 1 : data.filter(fits).length / data.length;
  return { delimiter, titles, rows, width, trailing, fit };
}

/** The readings that could be meant, which is one unless the file is ambiguous. */
function likeliest(readings: readonly Reading[]): readonly Reading[] {
  const split = readings.filter(({ rows }) => rows[0]?.cells.length > 1 && !rows[0].malformed);
  const fitting = split.filter(({ fit }) => fit > 0.5);
  if (fitting.length === 0) return [split.toSorted((a, b) => b.fit - a.fit || b.width - a.width)[0] ?? readings[0]];
  const fewestTitles = Math.min(...fitting.map(({ titles }) => titles));
  const best = fitting.filter(({ titles }) => titles === fewestTitles);
  // A header with no rows below it has nothing to misread.
  if (best.length > 1 && best.every(({ rows }) => rows.length === 1))
    return best.toSorted((a, b) => b.width - a.width).slice(0, 1);
  return best;
}

/** For a file whose name promises a delimiter that it lacks: the only other one that fits every row, if there is one. */
export function delimiterInPlaceOf(promised: string, { bytes }: Head, options: CsvOptions): string | undefined {
  if (bytes.includes(promised) || (options.header ?? true) !== true) return undefined;
  const text = bytes.toString('latin1');
  const start = Math.max(0, afterLines(text, 0, options.skip ?? 0));
  const quote = options.quote === undefined ? '"' : options.quote || '';
  const fitting = DELIMITERS.filter((each) => {
    const { width, fit, titles, rows } = readingOf(
      headRows(text, start, { delimiter: each, quote, escape: options.escape }, JUDGED_ROWS),
      each,
      options,
    );
    return each !== quote && width > 1 && fit === 1 && titles === 0 && rows.length > 1;
  });
  return fitting.length === 1 ? fitting[0] : undefined;
}

/** Gives null if the head is too short to tell. A file with nothing in it has a width of 0. */
export function settleDialect({ path: file, bytes, isAll }: Head, options: CsvOptions): Dialect | null {
  const { header = true, skip, maxColumns = 100_000 } = options;
  const quote = options.quote === undefined ? '"' : options.quote || '';
  const text = bytes.toString('latin1');
  const lineAt = (at: number) => text.slice(0, at).split(/\r\n?|\n/).length;
  const show = ({ start, end }: HeadRow) =>
    excerpt(bytes.toString('utf8', start, Math.min(end, start + 800)).trimEnd());
  const refuse = (code: ErrorCode, at: number, reason: string, rows: readonly HeadRow[] = []) => {
    const message = [`${fileName(file)}, line ${lineAt(at)}: ${reason}`, ...rows.map(show)].join('\n  ');
    return new MillraceError(code, message, { file, line: lineAt(at) });
  };

  const [hintLine = '', hinted] = /^"?sep=([^\r\n\x80-\xff])"?[,;\t ]*(?:\r\n?|\n)/i.exec(text) ?? [];
  const skipped = afterLines(text, 0, skip ?? 0);
  if (skipped < 0 && !isAll) return null;
  const start = skipped < 0 ? text.length : Math.max(skipped, hintLine.length);
  const given = options.delimiter ?? hinted;
  const candidates = given
    ? [given]
    : DELIMITERS.filter((each) => each !== quote && (each === ',' || text.includes(each, start)));
  const readings = candidates.map((each) =>
    readingOf(headRows(text, start, { delimiter: each, quote, escape: options.escape }, JUDGED_ROWS), each, options),
  );
  const [reading, rival] = likeliest(readings);
  const { delimiter, titles, rows, width, trailing } = reading;
  const grammar = {
    delimiter,
    quote,
    escape: quote === '' ? undefined : options.escape,
    width,
    trailing,
    allQuoted: rows.length > 1 && rows.every((row) => row.allQuoted),
    doubledReturns: width === 1 && rows.length > 0 && text.startsWith('\r\r\n', rows[0].end - 1),
  };
  const isComment = rows.at(-1)?.hashed && rows.length === 1;
  if (!isAll && (rows.length === 0 || ((rows.length < 3 || isComment) && bytes.length < ENOUGH_BYTES))) return null;
  if (rows.length === 0) {
    const opening = text.indexOf(quote, start);
    if (quote !== '' && opening >= 0)
      throw refuse(
        'BAD_ROW',
        opening,
        `A quote is never closed. If quotes are ordinary text in this file, set ${option('quote', false)}.`,
      );
    return { grammar: { ...grammar, width: 0 }, names: null, bytes: text.length, notes: [] };
  }

  const [first] = rows;
  if (rival) {
    const choices = [reading, rival].map((each) => option('delimiter', each.delimiter)).join(' or ');
    throw refuse(
      'AMBIGUOUS_INPUT',
      first.start,
      `More than one delimiter fits this file. Set ${choices}.`,
      rows.slice(0, 2),
    );
  }
  if (width > maxColumns) {
    throw refuse(
      'LIMIT_EXCEEDED',
      first.start,
      `There are ${width} columns, and the limit is ${maxColumns}. Raise ${option('maxColumns')}.`,
    );
  }
  const notes: string[] = [];
  if (titles > 0) {
    const what = header === true ? 'header' : 'first row';
    notes.push(
      `${fileName(file)}: took line ${lineAt(first.start)} as the ${what}, and left out what is above it. If that is wrong, set ${option('skip')}.`,
    );
  }
  if (header !== true) {
    const names = header === false ? null : header;
    return { grammar, names, bytes: titles > 0 ? first.start : start, notes };
  }

  if (!isUtf8(bytes.subarray(first.start, first.end))) {
    throw refuse(
      'BAD_ENCODING',
      first.start,
      `The header is not UTF-8. Name the file's encoding, such as ${option('encoding', 'windows-1252')}.`,
    );
  }
  if (first.malformed) {
    throw refuse(
      'BAD_ROW',
      first.start,
      `The header has text after a closing quote. Set ${option('delimiter')}, or ${option('quote', false)}.`,
      [first],
    );
  }
  if (skip === undefined && options.types !== 'string' && hasSecondHeader(rows)) {
    const line = lineAt(rows[1].start);
    const cure = `If the second row has the names, set ${option('skip', line - 1)}. If it has units, set ${option('skip', line)} and give the names in ${option('header')}. If it is data, set ${option('skip', lineAt(first.start) - 1)}.`;
    throw refuse('AMBIGUOUS_INPUT', first.start, `The header seems to have two rows. ${cure}`, rows.slice(0, 3));
  }
  if (looksLikeData(rows))
    notes.push(`${fileName(file)}: the header has numbers for names. If it is data, set ${option('header', false)}.`);
  const { names, renamed } = distinctNames(
    first.cells.slice(0, width).map((cell) => Buffer.from(cell, 'latin1').toString()),
  );
  if (renamed.length > 0)
    notes.push(`${fileName(file)}: the header repeats a name, so the later ones are ${excerpt(renamed.join(', '))}.`);
  return { grammar, names, bytes: first.end, notes };
}
