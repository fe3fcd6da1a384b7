import { Unsupported } from '@millrace/codec';
import type { CompressionCodec, SchemaElement, SchemaTree, Statistics } from 'hyparquet';
import { CompressionCodecs } from 'hyparquet/src/constants.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { convertMetadata, parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { deserializeTCompactProtocol, readZigZagBigInt } from 'hyparquet/src/thrift.js';
import { type Cursor, FILE, openList, ROW_GROUP, walkStruct } from './thrift.ts';

// A footer describes every column of every row group. Making objects of all that takes longer than reading a few columns
// of a wide file does, so this only finds where each description lies. Field numbers are those of `parquet.thrift`.
const EMPTY_LIST_OF_STRUCTS = 0x0c;
/** The footer's length, and the magic. */
export const TAIL_BYTES = 8;

/** Where one leaf column's pages lie, for one row group. */
export interface Chunk {
  readonly start: number;
  readonly length: number;
  readonly codec: CompressionCodec;
  /** How many values its pages hold, nulls included. */
  readonly values: number;
}

export interface ColumnMetadata {
  readonly chunk: Chunk;
  readonly uncompressedBytes: number;
  readonly statistics: Statistics | undefined;
}

export interface GroupMetadata {
  readonly rows: number;
  readonly uncompressedBytes: number;
  column(leaf: number, element: SchemaElement): ColumnMetadata;
}

function columnAt(cursor: Cursor, element: SchemaElement): ColumnMetadata {
  const { field_1: elsewhere, field_3: meta, field_8: crypto } = deserializeTCompactProtocol(cursor);
  if (!meta || crypto) throw new Unsupported('encryption');
  if (elsewhere?.length) throw new Unsupported('columns in other files');
  const { field_4: codec, field_5: values, field_6: uncompressed, field_7: length, field_12: stats } = meta;
  // Writers give a dictionary's or a data page's offset as 0 when there is none.
  const start = Math.min(Number(meta.field_11 || Infinity), Number(meta.field_9 || Infinity));
  const bound = (stored: Uint8Array | undefined) => convertMetadata(stored, element, DEFAULT_PARSERS);
  return {
    chunk: { start, length: Number(length), codec: CompressionCodecs[codec], values: Number(values) },
    uncompressedBytes: Number(uncompressed),
    statistics: stats && {
      max: bound(stats.field_1),
      min: bound(stats.field_2),
      null_count: stats.field_3,
      max_value: bound(stats.field_5),
      min_value: bound(stats.field_6),
    },
  };
}

function groupAt(cursor: Cursor): GroupMetadata {
  const offsets: number[] = [];
  let [rows, uncompressedBytes] = [Number.NaN, 0];
  walkStruct(cursor, (id) => {
    if (id === ROW_GROUP.rows) rows = Number(readZigZagBigInt(cursor));
    else if (id === ROW_GROUP.bytes) uncompressedBytes = Number(readZigZagBigInt(cursor));
    else if (id !== ROW_GROUP.columns) return false;
    else {
      for (let left = openList(cursor); left > 0; left--) {
        offsets.push(cursor.offset);
        walkStruct(cursor);
      }
    }
    return true;
  });
  if (!(rows >= 0)) throw new Error('a row group does not say how many rows it has');
  function column(leaf: number, element: SchemaElement): ColumnMetadata {
    if (leaf >= offsets.length) throw new Error('a row group lacks a column');
    return columnAt({ view: cursor.view, offset: offsets[leaf] }, element);
  }
  return { rows, uncompressedBytes, column };
}

/** `footer` ends with the file's tail. */
export function parseMetadata(footer: Uint8Array): { schema: SchemaTree; groups: GroupMetadata[] } {
  const cursor = { view: new DataView(footer.buffer, footer.byteOffset, footer.length - TAIL_BYTES), offset: 0 };
  const groups: GroupMetadata[] = [];
  let rest = footer;
  walkStruct(cursor, (id) => {
    if (id !== FILE.rowGroups) return false;
    const before = footer.subarray(0, cursor.offset);
    for (let left = openList(cursor); left > 0; left--) groups.push(groupAt(cursor));
    // The library reads all else, from a footer without row groups.
    const short = Buffer.concat([before, Uint8Array.of(EMPTY_LIST_OF_STRUCTS), footer.subarray(cursor.offset)]);
    short.writeUInt32LE(short.length - TAIL_BYTES, short.length - TAIL_BYTES);
    rest = short;
    return true;
  });
  return { schema: parquetSchema(parquetMetadata(rest, { geoparquet: false })), groups };
}
