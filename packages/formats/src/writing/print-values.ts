import {
  decodeColumn,
  encodeColumn,
  flatten,
  frameOf,
  type IntegerType,
  KERNEL_KIND,
  listColumn,
  listItems,
  memberColumn,
  type Scratch,
  totalLength,
  valueAt,
} from '@millrace/columns';
import { type Column, type DataType, Decimal, type FlatColumn, jsonText, type Spans, TYPES } from '@millrace/core';
import { parseJsonColumn } from '../json/json-column.ts';
import { plainText } from './plain-text.ts';
import { printRest } from './printing.ts';

/** The most that a kernel writes for one number or date. */
const VALUE_BYTES = 48;

/** How values are spelt: as JSON, or as plain text with a decimal mark. What is nested is always JSON. */
export type Notation = 'json' | '.' | ',';

function shortestFloat(value: number): number {
  let digits = 1;
  while (digits < 9 && Math.fround(Number(value.toPrecision(digits))) !== value) digits++;
  return Number(value.toPrecision(digits));
}

function holdsFloat32OrJson(type: DataType): boolean {
  if (type.kind === 'list') return holdsFloat32OrJson(type.item);
  if (type.kind === 'map') return holdsFloat32OrJson(type.key) || holdsFloat32OrJson(type.value);
  if (type.kind === 'struct') return type.fields.some((field) => holdsFloat32OrJson(field.type));
  return type.kind === 'float' ? type.bits === 32 : type.kind === 'string' && type.format === 'json';
}

/**
 * Encoded values do not tell a 32-bit float from a double, or JSON from other text. So at any depth, this turns a
 * 32-bit float into the double with its shortest digits, and JSON text into its value.
 */
function asPrinted(scratch: Scratch, given: Column, length: number): FlatColumn {
  const { type, nulls } = given;
  if (!holdsFloat32OrJson(type)) return flatten(scratch, given, length);
  if (type.kind === 'struct') {
    const whole = flatten(scratch, given, length);
    const fields = type.fields.map(({ name }, i) =>
      asPrinted(
        scratch,
        whole.kind === 'struct' ? whole.fields[i] : memberColumn(scratch, whole, name, length),
        length,
      ),
    );
    return { kind: 'struct', type, fields, nulls };
  }
  const list = type.kind === 'list' || type.kind === 'map' ? listColumn(scratch, given, length) : undefined;
  if (list) {
    const { items, count, ends } = listItems(scratch, list, length);
    const start = scratch.i32(length + 1).fill(0, 0, 1);
    start.set(ends.subarray(0, length), 1);
    return { ...list, start, end: ends, items: asPrinted(scratch, items, count) };
  }
  const column = decodeColumn(scratch, given, length);
  if (column.kind === 'utf8') return parseJsonColumn(scratch, column, length);
  if (column.kind !== 'f64') return column;
  const [values, hard] = [scratch.f64(length), scratch.i32(length)];
  const count = scratch.arena.kernels.shortenFloats(
    column.values.byteOffset,
    length,
    values.byteOffset,
    hard.byteOffset,
  );
  for (const row of hard.subarray(0, count)) values[row] = shortestFloat(values[row]);
  return { kind: 'f64', type: TYPES.float64, values, nulls };
}

/**
 * Each value's text, with every digit. That of a null is arbitrary in a column of strings, and otherwise empty. `asJson`
 * prints the values that the kernels leave, which include all that are not finite.
 */
export function printValues(
  scratch: Scratch,
  given: Column,
  length: number,
  notation: Notation,
  asJson = jsonText,
): Spans {
  const { arena } = scratch;
  const { kernels } = arena;
  const json = notation === 'json';
  const flat =
    !json && given.type.kind === 'string' ? decodeColumn(scratch, given, length) : asPrinted(scratch, given, length);
  if (flat.kind === 'utf8' && !json) return flat.values;
  const [cells, hard] = [scratch.spans(length), scratch.i32(length)];
  const nulls = flat.nulls?.byteOffset ?? 0;
  const point = (json ? '.' : notation).charCodeAt(0);
  const into = (room: number) => [scratch.allocate(room), cells.start.byteOffset, cells.end.byteOffset] as const;
  const roomFor = (text: Spans) => totalLength(arena, text, length) * 6 + length * 2;

  function print(column: FlatColumn): number {
    switch (column.kind) {
      case 'f64':
        return kernels.printNumbers(
          column.values.byteOffset,
          nulls,
          length,
          point,
          ...into(length * VALUE_BYTES),
          hard.byteOffset,
        );
      case 'i53':
      case 'i64':
      case 'i128': {
        const form = [KERNEL_KIND[column.kind], frameOf(column.type as IntegerType), Number(json)] as const;
        return kernels.printIntegers(
          ...form,
          column.values.byteOffset,
          nulls,
          length,
          point,
          ...into(length * VALUE_BYTES),
          hard.byteOffset,
        );
      }
      case 'utf8': {
        const { start, end } = column.values;
        kernels.printJsonStrings(start.byteOffset, end.byteOffset, length, ...into(roomFor(column.values)));
        return 0;
      }
      case 'bytes':
      case 'struct':
      case 'list':
      case 'encoded': {
        const { values } = encodeColumn(scratch, column, length);
        return kernels.printJsonValues(
          values.start.byteOffset,
          nulls,
          length,
          Number(!json),
          point,
          ...into(roomFor(values)),
          hard.byteOffset,
        );
      }
    }
  }

  return printRest(scratch, cells, hard.subarray(0, print(flat)), (row) => {
    const value = valueAt(arena, flat, row, 'exact');
    if (json) return asJson(value);
    return isNumeric(value) ? String(value).replace('.', notation) : plainText(value);
  });
}

function isNumeric(value: unknown): boolean {
  return typeof value === 'number' || typeof value === 'bigint' || value instanceof Decimal;
}

/** As `printValues`, with numbers rounded to `places` digits after the mark: half away from zero, as they are printed. */
export function printRounded(
  scratch: Scratch,
  column: FlatColumn,
  length: number,
  mark: '.' | ',',
  places: number,
): Spans {
  const { arena } = scratch;
  const cells = printValues(scratch, column, length, mark);
  const textAt = (row: number) => arena.heap.bytes.toString('latin1', cells.start[row], cells.end[row]);
  const rounded = (row: number) => roundText(textAt(row).replace(mark, '.'), places).replace('.', mark);
  const left = scratch.i32(length);
  let count = 0;
  if (column.type.kind === 'any') {
    for (let row = 0; row < length; row++) if (isNumeric(valueAt(arena, column, row))) left[count++] = row;
  } else if (isNumberType(column.type)) {
    const out = scratch.allocate(totalLength(arena, cells, length) + length * (places + 3));
    const where = [cells.start.byteOffset, cells.end.byteOffset, length] as const;
    count = arena.kernels.roundPrinted(...where, places, mark.charCodeAt(0), out, left.byteOffset);
  }
  return printRest(scratch, cells, left.subarray(0, count), rounded);
}

export function isNumberType({ kind }: DataType): boolean {
  return kind === 'float' || kind === 'integer' || kind === 'decimal';
}

function roundText(text: string, places: number): string {
  if (!/\d/.test(text)) return text;
  const exact = Decimal.parse(text);
  if (exact.scale <= places) return String(new Decimal(exact.unscaledAt(places), places));
  const unit = 10n ** BigInt(exact.scale - places);
  return String(new Decimal((exact.unscaled + (exact.unscaled < 0n ? -unit : unit) / 2n) / unit, places));
}
