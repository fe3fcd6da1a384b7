// What the sample of a column of text says that it holds.
import { type ColumnType, cellsOf } from '../analysis/columns.ts';
import { equatedAs, orderedAs, spelledBy, textsOf } from '../analysis/spellings.ts';
import type { Origin } from '../analysis/uses.ts';
import { NUMBER_TEXT, TRUTH_TEXT } from './columns-in-words.ts';

const SAYS_YES = /^(true|t|yes|y)$/i;
const SAYS_NO = /^(false|f|no|n)$/i;

export const isNoNumber = (cell: unknown): cell is string => typeof cell === 'string' && Number.isNaN(Number(cell));

/** Whether a column would be numbers but for markers or formatting. A survey may have found those beyond the sample. */
function isAmounts({ origin }: ColumnType): boolean {
  return origin?.source.guesses?.amounts.includes(origin.member) ?? false;
}

/** Whether a column would be numbers but for their length, or for some of its cells. */
function isMostly(column: ColumnType, isNumber: (cell: string) => boolean): boolean {
  if (spelledBy(column)?.kind === 'integer' || isAmounts(column)) return true;
  const cells = textsOf(column);
  return cells.length > 0 && cells.filter(isNumber).length * 2 >= cells.length;
}

/** It is mostly numbers, or digits such as `007`. */
export function hasNumbers(column: ColumnType): boolean {
  return isMostly(column, (cell) => !isNoNumber(cell));
}

/** Whether a column is mostly numbers, with no codes that have leading zeros. */
export function isNumbersAsText(column: ColumnType): boolean {
  return isMostly(column, (cell) => NUMBER_TEXT.test(cell)) && !textsOf(column).some((cell) => /^0\d/.test(cell));
}

/** Whether a column is short digits that zeros fill to one width, as zip codes and months are. */
export function isPaddedCodes(column: ColumnType): boolean {
  const cells = textsOf(column);
  const fits = (cell: string) => cell.length === cells[0].length && /^\d{2,15}$/.test(cell);
  return cells.every(fits) && cells.some((cell) => cell.startsWith('0'));
}

/** Whether a column holds numbers or times that sort differently as text. */
export function isMisordered(column: ColumnType): boolean {
  const type = orderedAs(column);
  if (!type) return isAmounts(column);
  if (type.kind !== 'integer') return type.kind === 'timestamp' && equatedAs([column]) !== undefined;
  // Integers of one length have the order of their text.
  const cells = textsOf(column);
  return cells.some((cell) => cell.length !== cells[0].length || cell.length < 16 || cell.startsWith('-'));
}

/**
 * The words that a column uses for yes and no, if it has no others. A column of only a mark or nothing has none, since
 * testing its truth is right.
 */
export function truthWords(column: ColumnType): { yes: string; no: string } | undefined {
  const { source, member } = column.origin as Origin;
  // A Parquet file has no sample, but where its text runs from `false` to `true` it will hardly hold anything else.
  const bounds = source.statistics?.(member)?.texts ?? [];
  const cells =
    bounds.length > 0 && bounds.every((text) => TRUTH_TEXT.test(text))
      ? bounds.filter((text) => SAYS_NO.test(text))
      : cellsOf(column);
  const words = [...new Set(cells)].filter((cell) => typeof cell === 'string').filter((word) => word !== '');
  if (words.length === 0 && spelledBy(column)?.kind === 'boolean') return { yes: 'true', no: 'false' };
  const [yes, no] = [SAYS_YES, SAYS_NO].map((pattern) => words.find((word) => pattern.test(word)));
  if (!words.every((word) => SAYS_YES.test(word) || SAYS_NO.test(word))) return undefined;
  const isPlain = /^false$/i.test(no ?? '') || (/^true$/i.test(yes ?? '') && cells.every(Boolean));
  return (yes && no) || isPlain ? { yes: yes ?? 'true', no: no ?? 'false' } : undefined;
}
