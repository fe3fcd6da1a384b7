import type { CellType } from '@millrace/codec';
import {
  Binary,
  Bool,
  type Data,
  type DataType,
  Field,
  Float64,
  Int64,
  List,
  Map_,
  makeData,
  Struct,
  TimestampMillisecond,
  Utf8,
} from 'apache-arrow';

/** Arrow's mark for text that holds JSON. */
const JSON_METADATA = new Map([['ARROW:extension:name', 'arrow.json']]);

export function fieldOf(name: string, type: CellType, nullable = true): Field {
  return new Field(name, dataTypeOf(type), nullable, type.kind === 'json' ? JSON_METADATA : undefined);
}

function dataTypeOf(type: CellType): DataType {
  switch (type.kind) {
    case 'boolean':
      return new Bool();
    case 'number':
      return new Float64();
    case 'bigint':
      return new Int64();
    case 'date':
      return new TimestampMillisecond('UTC');
    case 'bytes':
      return new Binary();
    case 'list':
      return new List(fieldOf('item', type.item));
    case 'map': {
      const entries = new Struct([fieldOf('key', type.key, false), fieldOf('value', type.value)]);
      return new Map_(new Field('entries', entries, false));
    }
    case 'struct':
      return new Struct([...type.fields].map((field) => fieldOf(...field)));
    default:
      return new Utf8();
  }
}

function bitsOf(values: readonly unknown[], isSet: (value: unknown) => boolean): Uint8Array {
  const bits = new Uint8Array(Math.ceil(values.length / 8));
  for (let i = 0; i < values.length; i++) if (isSet(values[i])) bits[i >> 3] |= 1 << (i & 7);
  return bits;
}

function offsetsOf<T>(values: readonly (T | null)[], lengthOf: (value: T) => number): Int32Array {
  const offsets = new Int32Array(values.length + 1);
  values.forEach((value, i) => {
    offsets[i + 1] = offsets[i] + (value === null ? 0 : lengthOf(value));
  });
  return offsets;
}

/** An array of values that are null or fit `type`, which came from `fieldOf`. */
export function arrayOf(type: DataType, values: readonly unknown[]): Data {
  const nullCount = values.reduce((count: number, value) => count + Number(value === null), 0);
  const common = {
    length: values.length,
    nullCount,
    nullBitmap: nullCount > 0 ? bitsOf(values, (value) => value !== null) : null,
  };
  if (type instanceof Bool) return makeData({ ...common, type, data: bitsOf(values, Boolean) });
  if (type instanceof Float64) return makeData({ ...common, type, data: new Float64Array(values as number[]) });
  const int64s = () =>
    BigInt64Array.from(values, (value) => (typeof value === 'bigint' ? value : BigInt(Number(value))));
  if (type instanceof Int64) return makeData({ ...common, type, data: int64s() });
  if (type instanceof TimestampMillisecond) return makeData({ ...common, type, data: int64s() });
  if (type instanceof Binary) {
    const items = values as (Uint8Array | null)[];
    const data = Buffer.concat(items.filter((item) => item !== null));
    return makeData({ ...common, type, data, valueOffsets: offsetsOf(items, ({ length }) => length) });
  }
  if (type instanceof List) {
    const lists = values as (unknown[] | null)[];
    const child = arrayOf(
      type.valueType,
      lists.flatMap((list) => list ?? []),
    );
    return makeData({ ...common, type, child, valueOffsets: offsetsOf(lists, ({ length }) => length) });
  }
  if (type instanceof Map_) {
    const maps = values as (Map<unknown, unknown> | null)[];
    const entries = maps.flatMap((map) => Array.from(map ?? [], ([key, value]) => ({ key, value })));
    const child = arrayOf(type.childType, entries) as Data<Struct>;
    return makeData({ ...common, type, child, valueOffsets: offsetsOf(maps, ({ size }) => size) });
  }
  if (type instanceof Struct) {
    const structs = values as (Record<string, unknown> | null)[];
    const children = type.children.map(({ name, type }) =>
      arrayOf(
        type,
        structs.map((struct) => struct?.[name] ?? null),
      ),
    );
    return makeData({ ...common, type, children });
  }
  const strings = values as (string | null)[];
  return makeData({
    ...common,
    type: type as Utf8,
    data: Buffer.from(strings.join('')),
    valueOffsets: offsetsOf(strings, Buffer.byteLength),
  });
}
