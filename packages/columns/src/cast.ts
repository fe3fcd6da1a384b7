import {
  type Column,
  type ColumnOf,
  type DataType,
  type FlatColumn,
  NULL,
  nanosPerTick,
  sameType,
  TIME_UNITS,
  TYPES,
  type TypeOf,
} from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { asFloat, asInteger, asText, boundsOf } from './cast-value.ts';
import { KERNEL_KIND } from './column-records.ts';
import { decodeColumn } from './decode.ts';
import type { IntegerType } from './frames.ts';
import { flatten } from './gather.ts';
import { jsonCells } from './json-cells.ts';
import { Misfit } from './misfit.ts';
import { openLists, openObjects, type PackedLists } from './open-nested.ts';
import { columnValues, valueAt } from './records.ts';
import { encodeStrings } from './strings.ts';

/** A column of floats or integers, in any of their storages. */
export type NumberColumn = ColumnOf<'f64' | 'i53' | 'i64' | 'i128'>;

/** The largest powers of ten that a float, and a 64-bit integer, hold exactly. */
const [MOST_FLOAT_SCALE, MOST_INTEGER_SCALE] = [22, 18];
const SAFE_BOUNDS = [BigInt(Number.MIN_SAFE_INTEGER), BigInt(Number.MAX_SAFE_INTEGER)] as const;
/** Objects may have so many fields that their type lacks, provided that those are null. */
const MOST_STRAY_FIELDS = 256;

export function isNumberColumn(column: Column): column is NumberColumn {
  return column.kind === 'f64' || column.kind === 'i53' || column.kind === 'i64' || column.kind === 'i128';
}

export function isAllNull({ nulls }: Column, length: number): boolean {
  return length === 0 || (nulls !== undefined && !nulls.subarray(0, length).includes(0));
}

/** The first arguments of the kernels in `assembly/cast.ts`, after the storage. */
function rowsOf({ values, nulls }: NumberColumn, length: number) {
  return [values.byteOffset, nulls?.byteOffset ?? 0, length] as const;
}

/** Whether every stored integer lies between two bounds, or is one of them. */
export function isWithin(
  scratch: Scratch,
  column: NumberColumn,
  length: number,
  [least, most]: readonly [bigint, bigint],
): boolean {
  const bounds = scratch.i64(4);
  bounds.set([least, least >> 64n, most, most >> 64n]);
  return Boolean(
    scratch.arena.kernels.areWithin(KERNEL_KIND[column.kind], ...rowsOf(column, length), bounds.byteOffset),
  );
}

/** Whether a column stores only safe integers. */
export function hasSafeIntegers(scratch: Scratch, column: NumberColumn, length: number): boolean {
  if (column.kind === 'f64') return Boolean(scratch.arena.kernels.areWhole(...rowsOf(column, length)));
  return column.kind === 'i53' || isWithin(scratch, column, length, SAFE_BOUNDS);
}

/** The items of a map. */
export function entriesType({ key, value }: TypeOf<'map'>): TypeOf<'struct'> {
  const fields = [
    { name: 'key', type: key },
    { name: 'value', type: value },
  ];
  return { kind: 'struct', fields };
}

/** A column of nulls, stored as that type's values are. */
export function nullsOfType(scratch: Scratch, type: DataType, length: number, given?: Uint8Array): FlatColumn {
  const nulls = given ?? scratch.u8(length).fill(NULL);
  const zeros = scratch.i32(length * 2).fill(0);
  const { buffer, byteOffset } = zeros;
  const spans = { data: scratch.arena.heap.bytes, start: zeros, end: zeros };
  switch (type.kind) {
    case 'null':
    case 'float':
      return { kind: 'f64', type, values: new Float64Array(buffer, byteOffset, length), nulls };
    case 'boolean':
    case 'date':
      return { kind: 'i53', type, values: new Float64Array(buffer, byteOffset, length), nulls };
    case 'integer':
    case 'decimal':
    case 'timestamp':
      return { kind: 'i64', type, values: new BigInt64Array(buffer, byteOffset, length), nulls };
    case 'string':
    case 'time':
      return { kind: 'utf8', type, values: spans, nulls };
    case 'bytes':
      return { kind: 'bytes', type, values: spans, nulls };
    case 'any':
      return { kind: 'encoded', type, values: spans, nulls };
    case 'struct':
      return {
        kind: 'struct',
        type,
        fields: type.fields.map((field) => nullsOfType(scratch, field.type, length)),
        nulls,
      };
    case 'list':
    case 'map': {
      const items = nullsOfType(scratch, type.kind === 'list' ? type.item : entriesType(type), 0);
      return { kind: 'list', type, start: zeros, end: zeros, items, nulls };
    }
  }
}

function scaleOf(type: DataType): number | undefined {
  return type.kind === 'decimal' ? type.scale : type.kind === 'integer' ? 0 : undefined;
}

/** What one type's integers are multiplied by to give another's, as a fraction. */
function ratioOf(from: DataType, to: IntegerType): readonly [number, number] | undefined {
  if (to.kind === 'boolean') return from.kind === 'boolean' ? [1, 1] : undefined;
  if (to.kind === 'date' || to.kind === 'timestamp') {
    if (from.kind !== 'date' && from.kind !== 'timestamp') return undefined;
    const [given, wanted] = [nanosPerTick(from), nanosPerTick(to)];
    return given >= wanted ? [given / wanted, 1] : [1, wanted / given];
  }
  const places = (scaleOf(to) as number) - (scaleOf(from) ?? Number.NaN);
  if (!(Math.abs(places) <= MOST_INTEGER_SCALE)) return undefined;
  return places >= 0 ? [Number(`1e${places}`), 1] : [1, Number(`1e${-places}`)];
}

/** The column's values as the integers of another type, whatever its bounds. */
function rescaled(scratch: Scratch, column: NumberColumn, length: number, type: IntegerType): NumberColumn | undefined {
  const { kernels } = scratch.arena;
  const { nulls } = column;
  const rows = rowsOf(column, length);
  if (column.kind === 'f64' && type.kind === 'decimal') {
    const values = scratch.f64(length);
    const isDone =
      type.scale <= MOST_FLOAT_SCALE && kernels.floatsToUnscaled(...rows, Number(`1e${type.scale}`), values.byteOffset);
    return isDone ? { kind: 'i53', type, values, nulls } : undefined;
  }
  if (column.kind === 'f64' && !hasSafeIntegers(scratch, column, length)) return undefined;
  const ratio = ratioOf(column.kind === 'f64' ? TYPES.int64 : column.type, type);
  if (!ratio) return undefined;
  const needsLongs = (type.kind === 'integer' && type.bigint) === true && column.values instanceof Float64Array;
  if (ratio[0] === ratio[1] && !needsLongs) {
    if (column.kind === 'i64' || column.kind === 'i128') return { ...column, type };
    return { ...column, kind: type.kind === 'integer' ? 'f64' : 'i53', type };
  }
  const longs = scratch.i64(length);
  if (!kernels.scaleIntegers(KERNEL_KIND[column.kind], ...rows, ...ratio, longs.byteOffset)) return undefined;
  if (type.kind !== 'date') return { kind: 'i64', type, values: longs, nulls };
  const days = scratch.f64(length);
  kernels.integersToFloats(KERNEL_KIND.i64, longs.byteOffset, 0, length, 1, days.byteOffset);
  return { kind: 'i53', type, values: days, nulls };
}

/** Converts each value in JavaScript. `blank` stands in for nulls. */
function convertEach<To>(
  scratch: Scratch,
  column: FlatColumn,
  length: number,
  type: DataType,
  blank: To,
  convert: (value: unknown) => To | undefined,
): To[] {
  const values = columnValues(scratch.arena, column, length, 'exact');
  return Array.from({ length }, (_, row) => {
    const converted = column.nulls?.[row] ? blank : convert(values[row]);
    if (converted === undefined) throw Misfit.of(values[row], type);
    return converted;
  });
}

function toIntegers(
  scratch: Scratch,
  column: FlatColumn,
  length: number,
  type: IntegerType,
  round: boolean,
): FlatColumn {
  const bounds = boundsOf(type);
  const quick = isNumberColumn(column) && rescaled(scratch, column, length, type);
  if (quick && isWithin(scratch, quick, length, bounds)) return quick;
  const integers = convertEach(scratch, column, length, type, 0n, (value) => {
    const integer = asInteger(value, type, round);
    return integer !== undefined && integer >= bounds[0] && integer <= bounds[1] ? integer : undefined;
  });
  const { nulls } = column;
  if (type.kind === 'boolean' || type.kind === 'date') {
    const values = scratch.f64(length);
    values.set(integers.map(Number));
    return { kind: 'i53', type, values, nulls };
  }
  const isWide = bounds[1] >= 2n ** 63n;
  const values = scratch.i64(isWide ? length * 2 : length);
  values.set(isWide ? integers.flatMap((integer) => [integer, integer >> 64n]) : integers);
  return { kind: isWide ? 'i128' : 'i64', type, values, nulls };
}

function quickDoubles(scratch: Scratch, column: FlatColumn, length: number): Float64Array | undefined {
  if (column.kind === 'f64') return column.values;
  const scale = scaleOf(column.type);
  if (!isNumberColumn(column) || scale === undefined || scale > MOST_FLOAT_SCALE) return undefined;
  const values = scratch.f64(length);
  const given = [KERNEL_KIND[column.kind], ...rowsOf(column, length)] as const;
  return scratch.arena.kernels.integersToFloats(...given, Number(`1e${scale}`), values.byteOffset) ? values : undefined;
}

function toFloats(
  scratch: Scratch,
  column: FlatColumn,
  length: number,
  type: TypeOf<'float'>,
  round: boolean,
): FlatColumn {
  const { nulls } = column;
  const doubles = quickDoubles(scratch, column, length);
  if (doubles && type.bits === 64) return { kind: 'f64', type, values: doubles, nulls };
  const values = scratch.f64(length);
  const { floatsToSingles } = scratch.arena.kernels;
  if (
    !doubles ||
    !floatsToSingles(doubles.byteOffset, nulls?.byteOffset ?? 0, length, Number(round), values.byteOffset)
  )
    values.set(convertEach(scratch, column, length, type, 0, (value) => asFloat(value, type, round)));
  return { kind: 'f64', type, values, nulls };
}

function toText(scratch: Scratch, column: FlatColumn, length: number, type: TypeOf<'string' | 'time'>): FlatColumn {
  if (type.kind === 'string' && type.format === 'json') return jsonCells(scratch, column, length);
  const { nulls } = column;
  const converted = () => convertEach(scratch, column, length, type, '', (value) => asText(value, type));
  const values = column.kind === 'utf8' ? column.values : encodeStrings(scratch, converted());
  if (type.kind === 'time' || type.format === 'uuid') {
    const { storeTimes, storeUuids } = scratch.arena.kernels;
    const out = scratch.allocate(length * 16);
    const areValid = (from: number, count: number) => {
      const [starts, ends] = [values.start.byteOffset + from * 4, values.end.byteOffset + from * 4];
      const rows = [starts, ends, nulls ? nulls.byteOffset + from : 0, count] as const;
      return type.kind === 'time'
        ? storeTimes(...rows, TIME_UNITS.indexOf(type.unit) * 3, out)
        : storeUuids(...rows, out);
    };
    if (!areValid(0, length)) {
      let row = 0;
      while (areValid(row, 1)) row++;
      throw Misfit.of(valueAt(scratch.arena, column, row), type);
    }
  }
  return { kind: 'utf8', type, values, nulls };
}

function toStruct(scratch: Scratch, column: FlatColumn, length: number, type: TypeOf<'struct'>, round: boolean) {
  const objects = openObjects(scratch, column, length, type.fields.length + MOST_STRAY_FIELDS);
  if (!objects) return undefined;
  const given = new Map((objects.type as TypeOf<'struct'>).fields.map(({ name }, i) => [name, objects.fields[i]]));
  const fields = type.fields.map(({ name, type }) => {
    const field = given.get(name);
    given.delete(name);
    if (!field) return nullsOfType(scratch, type, length);
    return Misfit.inField(name, () => castColumn(scratch, field, length, type, { round }));
  });
  for (const [name, stray] of given) Misfit.inField(name, () => castColumn(scratch, stray, length, TYPES.null));
  return { ...objects, type, fields };
}

function toLists(scratch: Scratch, column: FlatColumn, length: number, type: TypeOf<'list' | 'map'>, round: boolean) {
  const lists = openLists(scratch, column, length);
  if (lists?.type.kind !== type.kind) return undefined;
  const itemType = type.kind === 'list' ? type.item : entriesType(type);
  return {
    ...lists,
    type,
    items: castColumn(scratch, lists.items, lists.count, itemType, { round }),
  } satisfies PackedLists;
}

function converted(
  scratch: Scratch,
  column: FlatColumn,
  length: number,
  type: DataType,
  round: boolean,
): FlatColumn | undefined {
  switch (type.kind) {
    case 'null':
    case 'any':
    case 'bytes':
      return sameType(column.type, type) ? column : undefined;
    case 'boolean':
    case 'integer':
    case 'decimal':
    case 'date':
    case 'timestamp':
      return toIntegers(scratch, column, length, type, round);
    case 'float':
      return toFloats(scratch, column, length, type, round);
    case 'string':
    case 'time':
      return toText(scratch, column, length, type);
    case 'struct':
      return toStruct(scratch, column, length, type, round);
    case 'list':
    case 'map':
      return toLists(scratch, column, length, type, round);
  }
}

/**
 * Casts a column to a type, as a flat column. Values are checked even if the column claims that type already. Text is
 * parsed as a number, a boolean or an ISO 8601 date, and anything can become text or JSON. It throws `Misfit` rather
 * than change a value. But with `round`, a fraction becomes the nearest float, and a float becomes the decimal of its
 * first 15 digits.
 */
export function castColumn(
  scratch: Scratch,
  given: Column,
  length: number,
  type: DataType,
  { round = false } = {},
): FlatColumn {
  if (type.kind === 'any') return flatten(scratch, given, length);
  const column = decodeColumn(scratch, given, length);
  if (isAllNull(column, length)) return nullsOfType(scratch, type, length, column.nulls);
  const cast = converted(scratch, column, length, type, round);
  if (cast) return cast;
  throw Misfit.of(valueAt(scratch.arena, column, Math.max(0, column.nulls?.indexOf(0) ?? 0), 'exact'), type);
}
