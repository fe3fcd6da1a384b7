import { columnOf, isWithin } from '@millrace/columns';
import {
  type ColumnOf,
  type DataType,
  type DateType,
  Decimal,
  type FlatColumn,
  MOST_DECIMAL_DIGITS,
  nanosPerTick,
  type Spans,
  TIME_UNITS,
  type TypeOf,
} from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { rangeOfDates } from './integer-range.ts';
import { checkUtf8, Unsupported } from './unreadable.ts';

/**
 * How values of `width` bytes are stored. `signed` (up to 16 bytes), `unsigned` and `float` are little-endian, and
 * `big-endian` is a signed integer of any width.
 */
export interface FixedLayout {
  readonly kind: 'signed' | 'unsigned' | 'float' | 'big-endian' | 'bytes';
  readonly width: number;
}

type Integers = ColumnOf<'f64' | 'i53' | 'i64' | 'i128'>;

const UUID_LENGTH = 36;
const LONGEST_TIME = 18;

/** Aligned values are used where they lie. */
function aligned(scratch: Scratch, at: number, bytes: number): number {
  if (at % 8 === 0) return at;
  const copy = scratch.allocate(bytes);
  scratch.arena.heap.move(copy, at, bytes);
  return copy;
}

/** Integers in the cheapest storage that holds them all. */
function integerColumn(
  scratch: Scratch,
  { kind, width }: FixedLayout,
  at: number,
  count: number,
  type: DataType,
): Integers {
  const { kernels, heap } = scratch.arena;
  const longs = (address: number, length: number) =>
    new BigInt64Array(heap.buffer, aligned(scratch, address, length * 8), length);
  const signed = Number(kind === 'signed');
  const values = scratch.f64(count);
  const small = { kind: type.kind === 'integer' ? 'f64' : 'i53', type, values } as Integers;
  if (width < 8) {
    kernels.widenIntegers(at, count, width, signed, values.byteOffset);
    return small;
  }
  if (width === 16) {
    if (!kernels.narrowToLongs(at, count, values.byteOffset))
      return { kind: 'i128', type, values: longs(at, count * 2) };
    return integerColumn(scratch, { kind, width: 8 }, values.byteOffset, count, type);
  }
  const isBigint = type.kind === 'integer' && type.bigint;
  if (!isBigint && kernels.narrowLongs(at, count, signed, values.byteOffset)) return small;
  if (signed) return { kind: 'i64', type, values: longs(at, count) };
  const wide = scratch.i64(count * 2);
  kernels.extendLongs(at, count, wide.byteOffset);
  if (!kernels.narrowToLongs(wide.byteOffset, count, values.byteOffset)) return { kind: 'i128', type, values: wide };
  return { kind: 'i64', type, values: longs(values.byteOffset, count) };
}

function checkDates(scratch: Scratch, column: Integers, count: number, type: DateType, nulls?: Uint8Array): void {
  // Ticks that are finer than this cannot reach so far in their storage.
  if (column.kind === 'i128' || nanosPerTick(type) < (column.kind === 'i64' ? 1e3 : 1e6)) return;
  const { low, high } = rangeOfDates(type);
  if (!isWithin(scratch, { ...column, nulls }, count, [low, high]))
    throw new Unsupported('a date beyond the year 275760');
}

function timeTexts(
  scratch: Scratch,
  ticks: Integers,
  count: number,
  { unit }: TypeOf<'time'>,
  nulls?: Uint8Array,
): Spans {
  const spans = scratch.spans(count);
  const from = [ticks.values.byteOffset, nulls?.byteOffset ?? 0, count, 1000 ** TIME_UNITS.indexOf(unit)] as const;
  const to = [scratch.allocate(count * LONGEST_TIME), spans.start.byteOffset, spans.end.byteOffset] as const;
  if (ticks.kind !== 'i53' || !scratch.arena.kernels.printTimes(...from, ...to))
    throw new Error('a time of day is out of range');
  return spans;
}

/** The spans of `count` values that lie end to end. */
function spacedSpans(scratch: Scratch, at: number, count: number, width: number): Spans {
  const spans = scratch.spans(count);
  scratch.arena.kernels.spaceSpans(at, count, width, spans.start.byteOffset, spans.end.byteOffset);
  return spans;
}

/** Decimals whose digits are signed big-endian integers. The rare ones of over 128 bits are made one by one. */
export function bigEndianColumn(scratch: Scratch, spans: Spans, count: number, type: TypeOf<'decimal'>): FlatColumn {
  const { data, start, end } = spans;
  if (type.precision > MOST_DECIMAL_DIGITS) {
    const decimals = Array.from({ length: count }, (_, i) => {
      const hex = Buffer.from(data.subarray(start[i], end[i])).toString('hex');
      return new Decimal(BigInt.asIntN(hex.length * 4, BigInt(`0x0${hex}`)), type.scale);
    });
    return { ...columnOf(scratch, decimals, 'A column of decimals'), type };
  }
  const wide = scratch.allocate(count * 16);
  if (!scratch.arena.kernels.reverseIntegers(start.byteOffset, end.byteOffset, count, wide))
    throw new Error('a decimal has more digits than its type');
  return integerColumn(scratch, { kind: 'signed', width: 16 }, wide, count, type);
}

function byteColumn(scratch: Scratch, at: number, count: number, width: number, type: DataType): FlatColumn {
  if (type.kind !== 'string') return { kind: 'bytes', type, values: spacedSpans(scratch, at, count, width) };
  if (type.format === 'uuid') {
    const text = scratch.allocate(count * UUID_LENGTH);
    scratch.arena.kernels.printUuids(at, count, text);
    return { kind: 'utf8', type, values: spacedSpans(scratch, text, count, UUID_LENGTH) };
  }
  const values = spacedSpans(scratch, at, count, width);
  checkUtf8(scratch.arena, values, count);
  return { kind: 'utf8', type, values };
}

/** A column of the `count` values at an address. It may be a view on them. */
export function fixedColumn(
  scratch: Scratch,
  layout: FixedLayout,
  at: number,
  count: number,
  type: DataType,
  nulls?: Uint8Array,
): FlatColumn {
  const { kernels, heap } = scratch.arena;
  const { kind, width } = layout;
  if (kind === 'bytes') return { ...byteColumn(scratch, at, count, width, type), nulls };
  if (kind === 'big-endian')
    return {
      ...bigEndianColumn(scratch, spacedSpans(scratch, at, count, width), count, type as TypeOf<'decimal'>),
      nulls,
    };
  if (kind === 'float') {
    const address = width === 8 ? aligned(scratch, at, count * 8) : scratch.allocate(count * 8);
    if (width < 8) kernels.widenFloats(at, count, width, address);
    return { kind: 'f64', type, values: new Float64Array(heap.buffer, address, count), nulls };
  }
  const integers = integerColumn(scratch, layout, at, count, type);
  if (type.kind === 'time')
    return { kind: 'utf8', type, values: timeTexts(scratch, integers, count, type, nulls), nulls };
  if (type.kind === 'date' || type.kind === 'timestamp') checkDates(scratch, integers, count, type, nulls);
  return nulls ? { nulls, ...integers } : integers;
}
