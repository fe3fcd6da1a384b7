import { decodeColumn, encodeStrings, type Scratch, totalLength } from '@millrace/columns';
import type { Block, Column, Spans } from '@millrace/core';
import { isNumberType, printRounded, printValues } from '../writing/print-values.ts';
import { joinCells, printRest } from '../writing/printing.ts';

export interface CellStyle {
  readonly delimiter: string;
  /** Where it is given, it also holds for numbers that have kept their text. */
  readonly decimal?: '.' | ',';
  readonly escapeFormulas?: boolean;
  /** Set if the file has one column, so its header cannot show a reader which delimiter it has. */
  readonly alone?: boolean;
}

/** What a spreadsheet would run, which a signed number is not. The kernel `csvQuote` has the same test. */
const FORMULA = /^(?:[=@\t\r]|[+-](?![.,]*\d[\d.,]*(?:e[+-]?\d+)?$))/i;

function quoted(
  scratch: Scratch,
  column: Column,
  text: Spans,
  length: number,
  { delimiter, escapeFormulas, alone = false }: CellStyle,
): Spans {
  const { arena } = scratch;
  const cells = scratch.spans(length);
  const value = column.kind === 'utf8' ? column.values : text === column.text ? undefined : text;
  arena.kernels.csvQuote(
    text.start.byteOffset,
    text.end.byteOffset,
    column.nulls?.byteOffset ?? 0,
    length,
    delimiter.charCodeAt(0),
    Number(alone),
    Number(escapeFormulas === true && (column.kind === 'utf8' || column.type.kind === 'any')),
    Number(text === column.text),
    value?.start.byteOffset ?? 0,
    value?.end.byteOffset ?? 0,
    scratch.allocate(totalLength(arena, text, length) * 2 + length * 3),
    cells.start.byteOffset,
    cells.end.byteOffset,
  );
  return cells;
}

/** Kept text that still means its value when `decimal` is the mark: `1.50` becomes `1,50`. */
function withDecimal(
  scratch: Scratch,
  text: Spans,
  { values, nulls }: Extract<Column, { kind: 'f64' }>,
  length: number,
  decimal: string,
): Spans {
  const { kernels, heap } = scratch.arena;
  const reread = scratch.f64(length);
  const where = [text.start.byteOffset, text.end.byteOffset] as const;
  const into = [length, decimal.charCodeAt(0), reread.byteOffset] as const;
  if (kernels.parsePlainNumbers(...where, 4, 0, ...into)) kernels.parseOtherNumbers(...where, ...into, 0);
  const doubtful = scratch.i32(length);
  let count = 0;
  for (let row = 0; row < length; row++) if (reread[row] !== values[row] && !nulls?.[row]) doubtful[count++] = row;
  if (count === 0) return text;

  const other = decimal === '.' ? ',' : '.';
  const cells = scratch.spans(length);
  cells.start.set(text.start.subarray(0, length));
  cells.end.set(text.end.subarray(0, length));
  return printRest(scratch, cells, doubtful.subarray(0, count), (row) => {
    const cell = heap.bytes.toString('utf8', text.start[row], text.end[row]);
    if (!/[.,]/.test(cell) || Number(cell.replaceAll(other, '').replace(decimal, '.')) === values[row]) return cell;
    const swapped = cell.includes(other) && Number(cell.replace(other, '.')) === values[row];
    return swapped ? cell.replace(other, decimal) : String(values[row]).replace('.', decimal);
  });
}

/** A column's cells as CSV has them. `digits` fixes the decimals of its numbers. */
export function csvCells(scratch: Scratch, given: Column, length: number, style: CellStyle, digits?: number): Spans {
  const { decimal = '.', delimiter } = style;
  const column = decodeColumn(scratch, given, length);
  const isNumber = isNumberType(column.type);
  if (column.text && (!isNumber || (digits === undefined && style.decimal === undefined)))
    return quoted(scratch, column, column.text, length, style);
  if (column.text && column.kind === 'f64' && digits === undefined) {
    const text = withDecimal(scratch, column.text, column, length, decimal);
    return quoted(scratch, { ...column, text }, text, length, style);
  }
  const printed =
    digits === undefined
      ? printValues(scratch, column, length, decimal)
      : printRounded(scratch, column, length, decimal, digits);
  const hasFewCharacters = isNumber || ['boolean', 'date', 'timestamp'].includes(column.type.kind);
  const isSafe = hasFewCharacters && !(isNumber && delimiter === decimal) && !/[\w+:. -]/.test(delimiter);
  return isSafe ? printed : quoted(scratch, column, printed, length, style);
}

export function csvRows(scratch: Scratch, cells: readonly Spans[], length: number, delimiter: string): Block {
  const prefixes = encodeStrings(
    scratch,
    cells.map((_, i) => (i === 0 ? '' : delimiter)),
  );
  return joinCells(
    scratch,
    cells.map((each) => ({ cells: each })),
    length,
    { prefixes, tail: '\n' },
  );
}

/** Quotes whatever could make a reader take the header for a comment, or settle on another delimiter. */
export function csvHeader(names: readonly string[], { delimiter, escapeFormulas }: CellStyle): string {
  const cells = names.map((name) => {
    const text = escapeFormulas && FORMULA.test(name) ? `'${name}` : name;
    return /^$|^[ #\ufeff]|^sep=| $|[",;|\t\r\n]/.test(text) || text.includes(delimiter)
      ? `"${text.replaceAll('"', '""')}"`
      : text;
  });
  return `${cells.join(delimiter)}\n`;
}
