import type { HeadRow } from './head-rows.ts';
import { looksNumeric } from './numbers.ts';

// Tells a header from the title above it, and from the data below.

const MOST_TITLES = 12;
const NULL_WORD = /^(n\/?a|nan|null|none|nil|unknown|-+|\?|\\N|#.*)$/i;

/** The number of cells that most rows have. A tie goes to the earlier. */
export function usualWidth(rows: readonly HeadRow[]): number {
  const counts = new Map<number, number>();
  for (const { cells } of rows) counts.set(cells.length, (counts.get(cells.length) ?? 0) + 1);
  return [...counts].reduce((best, entry) => (entry[1] > best[1] ? entry : best), [1, 0])[0];
}

function filled({ cells }: HeadRow): number {
  return cells.filter((cell) => cell !== '').length;
}

function hasNumbers({ cells }: HeadRow): boolean {
  return cells.some(looksNumeric);
}

/** The columns in which `rows` have numbers and nothing else. */
function numberColumns(rows: readonly HeadRow[], width: number): number[] {
  const whole = rows.filter(({ cells }) => cells.length === width);
  return [...Array(width).keys()].filter((column) => {
    const cells = whole.map((row) => row.cells[column]).filter((cell) => cell !== '' && !NULL_WORD.test(cell));
    return cells.length > 0 && cells.every(looksNumeric);
  });
}

/** Whether `rows[0]` has words above every column of numbers, and how many such columns there are. */
function namedNumberColumns([row, ...below]: readonly HeadRow[]): number {
  const columns = numberColumns(below, row.cells.length).map((column) => row.cells[column]);
  return columns.some(looksNumeric) ? 0 : columns.filter((cell) => cell !== '' && !NULL_WORD.test(cell)).length;
}

/** How many of `rows` are comments or titles. With `named`, a header follows them; without, data does. */
export function countTitles(rows: readonly HeadRow[], named: boolean): number {
  let comments = 0;
  while (comments < rows.length - 1 && rows[comments].hashed) comments++;
  const body = rows.slice(comments);
  if (body.length === 0) return 0;
  const firstWide = body.findIndex((row) => filled(row) > 1);
  const wide = body.slice(Math.max(0, firstWide));
  const width = usualWidth(wide.length > 2 ? wide.slice(1) : wide);

  if (comments > 0) {
    // `#id,name` is a header, and `#fff,white` is data.
    const last = rows[comments - 1];
    const isProse = /^#(#|\s)/.test(last.cells[0]);
    const fits = last.cells.length === width && filled(last) >= Math.min(2, width);
    if (!named) return fits && !isProse ? rows.findIndex((row) => row.cells.length === width) : comments;
    if (fits && namedNumberColumns(body) === 0 && (!isProse || hasNumbers(body[0]))) {
      return rows.findIndex((row) => row === last || (row.cells.length === width && !/^#(#|\s)/.test(row.cells[0])));
    }
  }
  if (!named || width === 1 || firstWide < 0) return comments;

  const header = body.findIndex(
    (row) =>
      Math.abs(row.cells.length - width) <= Number(row.cells.at(-1) === '') &&
      filled(row) > Math.max(1, (width - 1) / 2),
  );
  if (header <= 0 || header > MOST_TITLES) return comments;
  const titles = body.slice(0, header);
  const table = body.slice(header);
  const lone = titles.every((row) => filled(row) === 1 && (row.cells[0] !== '' || row.cells.length > 2));
  if (lone && namedNumberColumns(table) > 0) return comments + header;
  const isTable = table.length > 1 && table.filter((row) => row.cells.length === width).length * 2 > table.length;
  // Years are names too, but only a file with more than one number to a row has decimal commas ruled out.
  if (
    lone &&
    isTable &&
    (!hasNumbers(table[0]) ||
      (width > 2 && !looksNumeric(table[0].cells[0]) && titles[0].cells.length === 1 && / /.test(titles[0].cells[0])))
  )
    return comments + header;
  const sparse = titles.every((row) => row.cells.length !== width || filled(row) * 2 <= width);
  return isTable &&
    sparse &&
    titles.every((row) => row.cells.length !== width || row.cells.at(-1) === '') &&
    namedNumberColumns(table) > 0
    ? comments + header
    : comments;
}

/** Whether the row below the header is more header: words above numbers, such as units. */
export function hasSecondHeader([header, ...rest]: readonly HeadRow[]): boolean {
  if (rest.length < 2 || rest[0].cells.length !== header.cells.length || hasNumbers(rest[0])) return false;
  const named = namedNumberColumns(rest);
  const gaps = [header, rest[0]].some(({ cells }) => cells.slice(0, -1).includes(''));
  const units = rest[0].cells.some((cell) => /^[[(].*[)\]]$/.test(cell));
  return named > 1 || (named === 1 && (gaps || units));
}

/** Whether the header has only numbers where the data has, and so may be data itself. */
export function looksLikeData([header, ...rest]: readonly HeadRow[]): boolean {
  const columns = numberColumns(rest, header.cells.length);
  return columns.length > 0 && columns.every((column) => looksNumeric(header.cells[column]));
}
