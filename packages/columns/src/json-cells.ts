import {
  type Column,
  type ColumnOf,
  type DataType,
  isDate,
  isMap,
  isPlainObject,
  isSet,
  isVector,
  jsonText,
  TYPES,
} from '@millrace/core';
import type { Scratch } from '@millrace/kernels';
import { encodeColumn } from './encode.ts';
import { Misfit } from './misfit.ts';
import { columnValues, valueAt } from './records.ts';
import { totalLength } from './spans.ts';
import { encodeStrings } from './strings.ts';

/** An escape is at most six times as long as what it stands for. */
const MOST_GROWTH = 6;
const QUOTED = 0;
const POINT = 0x2e;

function holdsJson(type: DataType): boolean {
  if (type.kind === 'struct') return type.fields.some((field) => holdsJson(field.type));
  if (type.kind === 'list') return holdsJson(type.item);
  if (type.kind === 'map') return holdsJson(type.key) || holdsJson(type.value);
  return type.kind === 'string' && type.format === 'json';
}

/** As `jsonText`, but a value of the JSON type stays as it is, and one that JSON cannot express is refused. */
function printed(value: unknown, type: DataType = TYPES.any): string {
  if (typeof value === 'string' && holdsJson(type)) return value;
  if ((typeof value === 'number' || isDate(value)) && !Number.isFinite(Number(value)))
    throw Misfit.of(value, TYPES.json);
  if (isMap(value)) {
    const types = type.kind === 'map' ? type : undefined;
    return `[${Array.from(value, ([key, item]) => `[${printed(key, types?.key)},${printed(item, types?.value)}]`).join()}]`;
  }
  if (Array.isArray(value) || isVector(value) || isSet(value))
    return `[${Array.from<unknown, string>(value, (item) => printed(item, type.kind === 'list' ? type.item : undefined)).join()}]`;
  if (!isPlainObject(value)) return jsonText(value);
  const types = new Map(type.kind === 'struct' ? type.fields.map((field) => [field.name, field.type]) : []);
  const members = Object.keys(value).map((name) => `${JSON.stringify(name)}:${printed(value[name], types.get(name))}`);
  return `{${members.join()}}`;
}

/** Each value as JSON text. Throws `Misfit`. */
export function jsonCells(scratch: Scratch, column: Column, length: number): ColumnOf<'utf8'> {
  const { arena } = scratch;
  const { type, nulls } = column;
  if (column.kind === 'utf8' && holdsJson(type)) return column;
  if (holdsJson(type)) {
    const texts = Array.from(columnValues(arena, column, length, 'exact'), (value) => printed(value, type));
    return { kind: 'utf8', type: TYPES.json, values: encodeStrings(scratch, texts), nulls };
  }
  const encoded = encodeColumn(scratch, column, length);
  const [values, hard] = [scratch.spans(length), scratch.i32(length)];
  const count = arena.kernels.printJsonValues(
    encoded.values.start.byteOffset,
    nulls?.byteOffset ?? 0,
    length,
    QUOTED,
    POINT,
    scratch.allocate(totalLength(arena, encoded.values, length) * MOST_GROWTH),
    values.start.byteOffset,
    values.end.byteOffset,
    hard.byteOffset,
  );
  const texts = Array.from(hard.subarray(0, count), (row) => printed(valueAt(arena, encoded, row, 'exact')));
  const rest = encodeStrings(scratch, texts);
  for (let i = 0; i < count; i++) [values.start[hard[i]], values.end[hard[i]]] = [rest.start[i], rest.end[i]];
  return { kind: 'utf8', type: TYPES.json, values, nulls };
}
