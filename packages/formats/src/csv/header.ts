import { looksNumeric } from '../cells/numbers.ts';
import type { HeadRow } from './head-rows.ts';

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

/** The width of the table, ignoring titles of one cell. */
function tableWidth(rows: readonly HeadRow[]): number {
  const firstWide = rows.findIndex((row) => filled(row) > 1);
  const wide = rows.slice(Math.max(0, firstWide));
  return usualWidth(wide.length > 2 ? wide.slice(1) : wide);
}

/** `# made by Ann` is a comment, but `#id,name` is a header, and `#fff,white` is data. */
function countComments(rows: readonly HeadRow[], named: boolean): number {
  let hashed = 0;
  while (hashed < rows.length - 1 && rows[hashed].hashed) hashed++;
  if (hashed === 0) return 0;
  const body = rows.slice(hashed);
  const width = tableWidth(body);
  const isProse = (row: HeadRow) => /^#[#\s]/.test(row.cells[0]);
  const fits = (row: HeadRow) => row.cells.length === width && filled(row) >= Math.min(2, width);
  const lacksHeader = !named || namedNumberColumns(body) === 0;
  const firstKept = rows.slice(0, hashed).findIndex((row) => fits(row) && !isProse(row));
  if (lacksHeader && firstKept >= 0) return firstKept;
  // NumPy writes its header as `# a,b`.
  return named && lacksHeader && fits(rows[hashed - 1]) && hasNumbers(body[0]) ? hashed - 1 : hashed;
}

/** A title fills the first few cells of its row, and a header most of them. */
function countTitleRows(rows: readonly HeadRow[]): number {
  const width = tableWidth(rows);
  const fits = ({ cells }: HeadRow) => Math.abs(cells.length - width) <= Number(cells.at(-1) === '');
  const count = rows.findIndex((row) => fits(row) && filled(row) > Math.max(1, width / 2));
  if (count <= 0 || count > MOST_TITLES) return 0;
  const [titles, table] = [rows.slice(0, count), rows.slice(count)];
  if (titles.some((row) => row.cells.slice(0, filled(row)).includes(''))) return 0;
  if (table.length < 2 || table.filter(fits).length * 2 <= table.length) return 0;
  if (namedNumberColumns(table) > 0) return count;
  // With no words above numbers to go by, this may be a one-column file, or a header above bad rows.
  if (titles.some((row) => filled(row) > 1)) return 0;
  const last = titles[count - 1];
  // A header may leave names empty, as in `name,,`, but it has no numbers where the rows below it have.
  if (last.cells.length === width && looksLikeData(table)) return 0;
  const standsApart = last.end < table[0].start || last.cells.length > 2;
  return standsApart || (!hasNumbers(table[0]) && width > 2 && last.cells[0].includes(' ')) ? count : 0;
}

/** How many of `rows` are comments or titles. With `named`, a header follows them; without, data does. Among
 * `shortRows` a title cannot be told from a header. */
export function countTitles(rows: readonly HeadRow[], named: boolean, shortRows = false): number {
  const comments = countComments(rows, named);
  return named && !shortRows ? comments + countTitleRows(rows.slice(comments)) : comments;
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
  if (rest.length === 0) return header.cells.some((cell) => looksNumeric(cell) || /^\d{4}-\d\d-\d\d/.test(cell));
  const columns = numberColumns(rest, header.cells.length);
  return columns.length > 0 && columns.every((column) => looksNumeric(header.cells[column]));
}
