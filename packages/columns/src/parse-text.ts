import {
  type Column,
  type ColumnOf,
  type DataType,
  type FlatColumn,
  MillraceError,
  MOST_DECIMAL_DIGITS,
  type Spans,
  type Spelling,
  TYPES,
} from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { columnOf } from './column-builder.ts';
import { decodeColumn } from './decode.ts';
import { columnValues } from './records.ts';
import { respellColumn } from './respell.ts';

const POINT = 0x2e;
const DIGITS_OF_64_BITS = 19;
const WIDE_INTEGER: DataType = { kind: 'decimal', precision: MOST_DECIMAL_DIGITS, scale: 0 };

/** The starts, ends and nulls of some cells, and their number, as the kernels take them. */
type Cells = readonly [number, number, number, number];

/** The column, or the first row that does not fit. */
type Parsed = FlatColumn | number;

function integers(scratch: Scratch, cells: Cells): Parsed {
  const { kernels } = scratch.arena;
  const length = cells[3];
  const row = kernels.findNonInteger(...cells, MOST_DECIMAL_DIGITS);
  if (row < length) return row;
  const [values, left] = [scratch.i64(length * 2), scratch.allocate(length * 4)];
  if (kernels.parseScaled(...cells, POINT, DIGITS_OF_64_BITS, 0, 0, values.byteOffset, left) === 0)
    return { kind: 'i64', type: TYPES.int64, values };
  kernels.parseScaled(...cells, POINT, MOST_DECIMAL_DIGITS, 0, 1, values.byteOffset, left);
  return { kind: 'i128', type: WIDE_INTEGER, values };
}

function dates(scratch: Scratch, cells: Cells, type: DataType): Parsed {
  const { kernels } = scratch.arena;
  const length = cells[3];
  const [values, finer, left] = [scratch.f64(length), scratch.i32(length), scratch.i32(length)];
  const into = [values.byteOffset, finer.byteOffset] as const;
  if (kernels.parseDates(...cells, 0, 0, Number(type.kind === 'date'), ...into, left.byteOffset, 0) > 0) return left[0];
  if (type.kind !== 'timestamp') return { kind: 'i53', type, values };
  const digits = kernels.finerDigits(finer.byteOffset, length);
  if (digits === 0) return { kind: 'i53', type: { ...type, unit: 'ms' }, values };
  if (kernels.toFinerTicks(...into, length, 10 ** digits, left.byteOffset) > 0) return left[0];
  const ticks = new BigInt64Array(values.buffer, values.byteOffset, length);
  return { kind: 'i64', type: { ...type, unit: digits === 3 ? 'us' : 'ns' }, values: ticks };
}

function booleans(scratch: Scratch, cells: Cells): Parsed {
  const [values, left] = [scratch.f64(cells[3]), scratch.i32(cells[3])];
  const count = scratch.arena.kernels.parseBooleans(...cells, values.byteOffset, left.byteOffset);
  return count > 0 ? left[0] : { kind: 'i53', type: TYPES.boolean, values };
}

function notSpelled({ data, start, end }: Spans, row: number, { type, column: member }: Spelling): MillraceError {
  const text = JSON.stringify(Buffer.from(data.subarray(start[row], Math.min(end[row], start[row] + 80))).toString());
  const kind = type.kind === 'integer' ? 'integers' : type.kind === 'boolean' ? 'true or false' : 'ISO 8601 dates';
  const message = `The column '${member}' has ${text}, but the rows that were sampled are ${kind}. If that means null, set \`nulls\`. Otherwise declare the column in \`types\`.`;
  return new MillraceError('BAD_VALUE', message, { column: String(member), guessed: true });
}

function parseSpans(scratch: Scratch, column: ColumnOf<'utf8'>, length: number, type: DataType): Parsed {
  const { start, end } = column.values;
  const nulls = scratch.u8(length).fill(0);
  if (column.nulls) nulls.set(column.nulls.subarray(0, length));
  const hasNulls = scratch.arena.kernels.markEmptySpans(start.byteOffset, end.byteOffset, length, nulls.byteOffset);
  const cells = [start.byteOffset, end.byteOffset, nulls.byteOffset, length] as const;
  const parse = type.kind === 'integer' ? integers : type.kind === 'boolean' ? booleans : dates;
  const parsed = parse(scratch, cells, type);
  return typeof parsed === 'number' ? parsed : { ...parsed, nulls: hasNulls ? nulls : undefined };
}

/** For text that has other values among it, such as the 0 of `id ?? 0`, or other text. */
function parseEach(scratch: Scratch, column: Column, length: number, spelling: Spelling): Column {
  const values: unknown[] = Array.from(columnValues(scratch.arena, column, length, 'exact')).slice(0, length);
  const rows = values.flatMap((value, row) => (typeof value === 'string' ? row : []));
  // A run of rows that has a misfit is halved, so that a few of them cost little.
  for (const runs = rows.length > 0 ? [rows] : []; runs.length > 0; ) {
    const run = runs.pop() as number[];
    const texts = columnOf(
      scratch,
      run.map((row) => values[row]),
      'A key',
    ) as ColumnOf<'utf8'>;
    const parsed = parseSpans(scratch, texts, run.length, spelling.type);
    if (typeof parsed !== 'number') {
      const read = columnValues(scratch.arena, parsed, run.length, 'exact');
      for (const [at, row] of run.entries()) values[row] = read[at];
    } else if (!spelling.isLenient) throw notSpelled(texts.values, parsed, spelling);
    else if (run.length > 1) runs.push(run.slice(0, run.length >> 1), run.slice(run.length >> 1));
  }
  return rows.length > 0 ? columnOf(scratch, values, 'A key') : column;
}

/** Text as the integers, dates or booleans that it was inferred to spell. Other values stay as they are. */
export function parseText(scratch: Scratch, given: Column, length: number, spelling: Spelling): Column {
  const column = decodeColumn(scratch, given, length);
  if (column.kind !== 'utf8' && column.kind !== 'encoded') return given;
  if (spelling.like !== undefined) return respellColumn(scratch, column, length, spelling.like);
  const parsed = column.kind === 'utf8' && parseSpans(scratch, column, length, spelling.type);
  return typeof parsed === 'object' ? parsed : parseEach(scratch, column, length, spelling);
}
