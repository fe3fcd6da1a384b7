import type { CellType, TablePiece } from '@millrace/codec';
import { ByteWriter, ParquetWriter, type SchemaElement } from 'hyparquet-writer';
import { movedBy } from './chunk-offsets.ts';
import { encodeFlat } from './flat-chunk.ts';
import { DOUBLES, INT64S, STRINGS } from './flat-layouts.ts';
import { compressSnappy } from './snappy.ts';

export type RowGroup = ParquetWriter['row_groups'][number];
export type ColumnChunk = RowGroup['columns'][number];
type Leaf = Omit<SchemaElement, 'name'>;

const TEXT: Leaf = { type: 'BYTE_ARRAY', converted_type: 'UTF8', logical_type: { type: 'STRING' } };
const LEAVES: Readonly<Record<Exclude<CellType['kind'], 'list' | 'map' | 'struct'>, Leaf>> = {
  null: TEXT,
  string: TEXT,
  json: { type: 'BYTE_ARRAY', converted_type: 'JSON', logical_type: { type: 'JSON' } },
  boolean: { type: 'BOOLEAN' },
  number: { type: 'DOUBLE' },
  bigint: { type: 'INT64' },
  bytes: { type: 'BYTE_ARRAY' },
  date: {
    type: 'INT64',
    converted_type: 'TIMESTAMP_MILLIS',
    logical_type: { type: 'TIMESTAMP', isAdjustedToUTC: true, unit: 'MILLIS' },
  },
};

function elementsOf(
  name: string,
  type: CellType,
  repetition_type: 'OPTIONAL' | 'REQUIRED' = 'OPTIONAL',
): SchemaElement[] {
  switch (type.kind) {
    case 'list':
      return [
        { name, repetition_type, num_children: 1, converted_type: 'LIST', logical_type: { type: 'LIST' } },
        { name: 'list', repetition_type: 'REPEATED', num_children: 1 },
        ...elementsOf('element', type.item),
      ];
    case 'map':
      return [
        { name, repetition_type, num_children: 1, converted_type: 'MAP', logical_type: { type: 'MAP' } },
        { name: 'key_value', repetition_type: 'REPEATED', num_children: 2 },
        ...elementsOf('key', type.key, 'REQUIRED'),
        ...elementsOf('value', type.value),
      ];
    case 'struct':
      return [
        { name, repetition_type, num_children: type.fields.size },
        ...[...type.fields].flatMap((field) => elementsOf(...field)),
      ];
    default:
      return [{ name, repetition_type, ...LEAVES[type.kind] }];
  }
}

/** Every column is optional, so one that shows late can be null in the row groups before. */
export function schemaOf(columns: Iterable<readonly [string, CellType]>): SchemaElement[] {
  const all = [...columns];
  return [{ name: 'schema', num_children: all.length }, ...all.flatMap(([name, type]) => elementsOf(name, type))];
}

/** Whether a number in these values, or inside them, passes the test. */
function holdsNumber(value: unknown, test: (number: number) => boolean): boolean {
  if (typeof value === 'number') return test(value);
  if (typeof value !== 'object' || value === null || value instanceof Uint8Array) return false;
  const members = Array.isArray(value) ? value : value instanceof Map ? [...value] : Object.values(value);
  return members.some((member) => holdsNumber(member, test));
}

/** One column of a row group. Its chunks, one for each leaf, have offsets that count from the start of its bytes. */
export interface EncodedColumn {
  readonly bytes: Uint8Array;
  readonly chunks: readonly ColumnChunk[];
}

export function encodeColumn({ name, type, values }: TablePiece['columns'][number]): EncodedColumn {
  if (type.kind === 'string') return encodeFlat(name, values as (string | null)[], STRINGS);
  if (type.kind === 'number') return encodeFlat(name, values as (number | null)[], DOUBLES);
  if (type.kind === 'bigint') return encodeFlat(name, values as (number | bigint | null)[], INT64S);
  const out = new ByteWriter();
  // JSON is text by now, which the library would encode a second time. Only the footer says what it is.
  const schema = schemaOf([[name, type]]).map((element) =>
    element.converted_type === 'JSON' ? { ...element, ...TEXT } : element,
  );
  const writer = new ParquetWriter({ writer: out, schema, compressors: { SNAPPY: compressSnappy } });
  const start = out.offset;
  // A dictionary would take -0 for 0. Statistics leave NaN out, and readers that order it last would then skip it.
  const encoding = holdsNumber(values, (number) => Object.is(number, -0)) ? 'PLAIN' : undefined;
  const statistics = !holdsNumber(values, Number.isNaN);
  writer.write({
    columnData: [{ name, data: values, encoding, statistics, offsetIndex: false }],
    rowGroupSize: values.length,
  });
  return {
    bytes: out.getBytes().subarray(start),
    chunks: writer.row_groups[0].columns.map((chunk) => movedBy(-start, chunk)),
  };
}
