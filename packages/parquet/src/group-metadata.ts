import type { CellType } from '@millrace/codec';
import { readZigZagBigInt } from 'hyparquet/src/thrift.js';
import { ByteWriter } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { type ColumnChunk, type RowGroup, schemaOf } from './row-group.ts';
import {
  appendI64,
  appendListField,
  appendStop,
  CHUNK,
  CHUNK_METADATA,
  type Cursor,
  cursorOn,
  FILE,
  openList,
  ROW_GROUP,
  seekField,
  walkStruct,
} from './thrift.ts';

export type Columns = ReadonlyMap<string, CellType>;

/**
 * What the footer says of one row group. As the library's objects a chunk takes ten times what it does in Thrift, so the
 * task that wrote the group encodes this, and the coordinator only ever moves bytes.
 */
export interface GroupMetadata {
  readonly rows: number;
  /** Its columns in order, with the number of chunks that each has: one for each leaf. */
  readonly leaves: ReadonlyMap<string, number>;
  readonly thrift: Uint8Array;
}

/** The library's footer, and a cursor at its list of row groups. */
export function encodeFooter(columns: Iterable<readonly [string, CellType]>, rows: number, row_groups: RowGroup[]) {
  const out = new ByteWriter();
  const schema = schemaOf(columns);
  writeMetadata(out, {
    version: 2,
    created_by: 'millrace',
    schema,
    num_rows: BigInt(rows),
    row_groups,
    metadata_length: 0,
  });
  const bytes = out.getBytes();
  const cursor = cursorOn(bytes);
  seekField(cursor, FILE.rowGroups);
  return { bytes, cursor };
}

export function describeGroup(
  rows: number,
  chunks: ReadonlyMap<string, readonly ColumnChunk[]>,
  columns: Columns,
): GroupMetadata {
  const all = [...chunks.values()].flat();
  const sum = (size: 'total_uncompressed_size' | 'total_compressed_size') =>
    all.reduce((total, { meta_data: meta }) => total + (meta?.[size] ?? 0n), 0n);
  const group = {
    columns: all,
    num_rows: BigInt(rows),
    total_byte_size: sum('total_uncompressed_size'),
    total_compressed_size: sum('total_compressed_size'),
  };
  const types = Array.from(chunks.keys(), (name) => [name, columns.get(name) as CellType] as const);
  const { bytes, cursor } = encodeFooter(types, rows, [group]);
  openList(cursor);
  const start = cursor.offset;
  walkStruct(cursor);
  const leaves = new Map(Array.from(chunks, ([name, own]) => [name, own.length]));
  return { rows, leaves, thrift: bytes.slice(start, cursor.offset) };
}

/** Appends a group whose chunks lie `by` bytes further on in the file than it says. */
export function appendMoved(out: ByteWriter, { thrift }: GroupMetadata, by: bigint): void {
  const cursor = cursorOn(thrift);
  let copied = 0;
  const moveOffset = () => {
    out.appendBytes(thrift.subarray(copied, cursor.offset));
    out.appendZigZag(readZigZagBigInt(cursor) + by);
    copied = cursor.offset;
    return true;
  };
  const inMetadata = (id: number) => CHUNK_METADATA.offsets.includes(id) && moveOffset();
  const inChunk = (id: number) => {
    if (id !== CHUNK.metadata) return id === CHUNK.offset && moveOffset();
    walkStruct(cursor, inMetadata);
    return true;
  };
  seekField(cursor, ROW_GROUP.columns);
  for (let left = openList(cursor); left > 0; left--) walkStruct(cursor, inChunk);
  out.appendBytes(thrift.subarray(copied));
}

/** A group taken apart, so that it can be given more columns. */
export interface OpenGroup {
  /** By column, its chunks end to end. */
  readonly chunks: ReadonlyMap<string, Uint8Array>;
  readonly leaves: number;
  readonly rows: number;
  readonly bytes: number;
  readonly compressedBytes: number;
}

/** Reads the group at the cursor, and moves past it. */
export function openGroup(cursor: Cursor, leavesByColumn: GroupMetadata['leaves']): OpenGroup {
  const { buffer, byteOffset } = cursor.view;
  const chunks = new Map<string, Uint8Array>();
  const figures: number[] = [];
  walkStruct(cursor, (id) => {
    figures[id] = id === ROW_GROUP.columns ? openList(cursor) : Number(readZigZagBigInt(cursor));
    for (const [name, count] of id === ROW_GROUP.columns ? leavesByColumn : []) {
      const start = cursor.offset;
      for (let leaf = 0; leaf < count; leaf++) walkStruct(cursor);
      chunks.set(name, new Uint8Array(buffer, byteOffset + start, cursor.offset - start));
    }
    return true;
  });
  return {
    chunks,
    leaves: figures[ROW_GROUP.columns],
    rows: figures[ROW_GROUP.rows],
    bytes: figures[ROW_GROUP.bytes],
    compressedBytes: figures[ROW_GROUP.compressedBytes],
  };
}

/** Appends one group that has the chunks of two, which have the same rows and between them all of `columns`. */
export function appendJoined(out: ByteWriter, one: OpenGroup, other: OpenGroup, columns: Columns): void {
  appendListField(out, ROW_GROUP.columns, one.leaves + other.leaves);
  for (const name of columns.keys()) out.appendBytes((one.chunks.get(name) ?? other.chunks.get(name)) as Uint8Array);
  appendI64(out, ROW_GROUP.bytes - ROW_GROUP.columns, one.bytes + other.bytes);
  appendI64(out, ROW_GROUP.rows - ROW_GROUP.bytes, one.rows);
  appendI64(out, ROW_GROUP.compressedBytes - ROW_GROUP.rows, one.compressedBytes + other.compressedBytes);
  appendStop(out);
}
