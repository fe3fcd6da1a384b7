import type { Scratch } from '@millrace/columns';
import { type ColumnOf, type DataType, type Spans, TYPES } from '@millrace/core';

// As in `assembly/parse-numbers.ts`.
const FOUND_EMPTY = 1;
const FOUND_HARD = 2;

const SCALED_FLOATS = Array.from({ length: 23 }, (_, scale): DataType => ({ ...TYPES.float64, scale }));

/** A column as the kernels have parsed it. */
export interface NumberCells {
  readonly values: Float64Array;
  readonly nulls?: Uint8Array;
  /** The most digits after the point. It is very many if a cell has an exponent. */
  readonly places: number;
  /** Whether the kernel left some cells for JavaScript to parse. Those are NaN for now. */
  readonly hard: boolean;
  /** The cells' text, which is always there if one is hard. */
  readonly spans?: Spans;
}

/** Cells as text. `nulls` has room for every row, even if none is null. */
export interface TextCells {
  readonly spans: Spans;
  readonly nulls: Uint8Array;
  readonly hasNulls: boolean;
}

/** An empty cell is null. With `begun`, the first pass has been made, and has left some of these values NaN. */
export function parseNumbers(
  scratch: Scratch,
  { spans, nulls, hasNulls }: TextCells,
  length: number,
  decimal: string,
  begun?: Float64Array,
): NumberCells {
  const { kernels } = scratch.arena;
  const values = begun ?? scratch.f64(length);
  const where = [spans.start.byteOffset, spans.end.byteOffset] as const;
  const into = [length, decimal.charCodeAt(0), values.byteOffset] as const;
  const left = begun || kernels.parsePlainNumbers(...where, 4, 0, ...into);
  const found = left ? kernels.parseOtherNumbers(...where, ...into, nulls.byteOffset) : 0;
  return {
    values,
    spans,
    nulls: hasNulls || found & FOUND_EMPTY ? nulls : undefined,
    places: kernels.placesParsed(),
    hard: (found & FOUND_HARD) !== 0,
  };
}

/**
 * Has `read` parse the cells that the kernels left. The column's type then follows its text: floats with so many
 * decimal places, or integers if `integers` allows that.
 */
export function numberColumn(
  scratch: Scratch,
  { values, nulls, hard, spans, places }: NumberCells,
  integers: boolean,
  read: (text: string, row: number) => { value: number; places: number } | undefined,
): ColumnOf<'f64'> {
  const { kernels, heap } = scratch.arena;
  for (let row = 0; hard && spans && row < values.length; row++) {
    if (!Number.isNaN(values[row])) continue;
    const cell = nulls?.[row] ? undefined : read(heap.bytes.toString('utf8', spans.start[row], spans.end[row]), row);
    values[row] = cell?.value ?? 0;
    places = Math.max(places, cell?.places ?? 0);
  }
  const whole = integers && places === 0 && !kernels.hasNegativeZero(values.byteOffset, values.length);
  return { kind: 'f64', type: whole ? TYPES.int64 : (SCALED_FLOATS[places] ?? TYPES.float64), values, nulls };
}
