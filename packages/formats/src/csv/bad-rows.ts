// What is wrong with a row whose cells cannot be told apart, and the options that would mend it.
import type { Arena } from '@millrace/columns';
import { option } from '../messages.ts';
import type { Fault } from '../reading/syntax.ts';
import type { CellGrid } from './cell-grid.ts';
import type { Grammar } from './dialect.ts';

const TEXT_AFTER_QUOTE = -1;
const LF = 0x0a;
const ORDINARY_QUOTES = `If quotes are ordinary text in this file, set ${option('quote', false)}.`;

/** Describes what `csvIndex` has found: a row with so many cells, or with text after a closing quote. */
export function badRow({ heap, kernels }: Arena, grammar: Grammar, start: number, end: number, cells: number): Fault {
  const { width, delimiter, quote } = grammar;
  const mayBeEscaped = quote !== '' && !grammar.escape && heap.bytes.subarray(start, end).includes(`\\${quote}`);
  const escaped = mayBeEscaped
    ? ` If it is written \\${quote} in this file, as Spark does, set ${option('escape', '\\')}.`
    : '';
  if (cells === TEXT_AFTER_QUOTE) {
    const reason = `A cell has text after its closing quote, or a quote is never closed. Within quotes, a quote is written twice.${escaped} ${ORDINARY_QUOTES}`;
    // A stray quote swallows the rows up to the next quote. Skipping this row would lose those too, so the fault is
    // fatal.
    return { start, end, reason, fatal: kernels.countLineEnds(start, end, LF, 1) > 0 };
  }
  const count = cells === 1 ? '1 cell' : `${cells} cells`;
  const cure =
    cells > width
      ? `If a title was taken for the header, set ${option('skip')}.`
      : `If its last cells are left out because they are empty, set ${option('shortRows', true)}.`;
  const quotes = escaped && ` Within quotes, a quote is written twice.${escaped}`;
  return {
    start,
    end,
    reason: `The row has ${count} where ${width} ${width === 1 ? 'is' : 'are'} expected, with ${option('delimiter', delimiter)}. ${cure}${quotes}`,
  };
}

/**
 * Finds the first row from `at` in which quotes join lines that would each be a whole row without them. Many writers of
 * TSV never quote, so such a row is ambiguous.
 */
export function swallowedRows(
  { heap, kernels }: Arena,
  grid: CellGrid,
  { width, delimiter }: Grammar,
  at: number,
): Fault | undefined {
  const { lines, next } = grid.report;
  if (lines >= 0 || width === 1 || kernels.countLineEnds(at, next, LF, 1) === grid.rows) return undefined;
  for (let row = 0; row < grid.rows; row++) {
    const [start, end] = [grid.rowStart(row), grid.rowEnd(row)];
    const breaks = kernels.countLineEnds(start, end, LF, 0);
    if (breaks === 0 || kernels.countLineEnds(start, end, delimiter.charCodeAt(0), 0) !== (breaks + 1) * (width - 1))
      continue;
    const taken = heap.bytes.toString('latin1', start, end).split('\n');
    if (taken.some((line) => line.split(delimiter).length !== width)) continue;
    const reason = `A quote here takes in ${taken.length} lines, each of which is a whole row without it. ${ORDINARY_QUOTES} If they are one row, set ${option('quote', '"')}.`;
    return { start, end, reason, code: 'AMBIGUOUS_INPUT', fatal: true };
  }
  return undefined;
}
