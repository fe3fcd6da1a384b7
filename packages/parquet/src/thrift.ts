import { readVarInt, readZigZag } from 'hyparquet/src/thrift.js';
import type { ByteWriter } from 'hyparquet-writer';

// Thrift's compact protocol, as far as it takes to step over a value without making anything of it, and to
// put a row group together from chunks that are encoded.
const STOP = 0;
const FALSE = 2;
const BYTE = 3;
const I64 = 6;
const DOUBLE = 7;
const BINARY = 8;
const LIST = 9;
const STRUCT = 12;

/** The ids that Parquet gives to the fields of these structs. */
export const FILE = { rowGroups: 4 };
export const ROW_GROUP = { columns: 1, bytes: 2, rows: 3, compressedBytes: 6 };
export const CHUNK = { offset: 2, metadata: 3 };
/** Where its data pages begin, and where its dictionary does. */
export const CHUNK_METADATA = { offsets: [9, 11] };

export interface Cursor {
  readonly view: DataView;
  offset: number;
}

export function cursorOn(bytes: Uint8Array): Cursor {
  return { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
}

/** Steps through a struct. `take` may move the cursor over a field's value, and then returns true. */
export function walkStruct(cursor: Cursor, take?: (id: number) => boolean): void {
  for (let id = 0; ; ) {
    const header = cursor.view.getUint8(cursor.offset++);
    const type = header & 15;
    if (type === STOP) return;
    id = header >> 4 ? id + (header >> 4) : readZigZag(cursor);
    // A boolean field's value is its type.
    if (type > FALSE && !take?.(id)) skip(cursor, type);
  }
}

/** Moves the cursor from the start of a struct to the value of one of its fields. */
export function seekField(cursor: Cursor, wanted: number): void {
  let offset = cursor.offset;
  walkStruct(cursor, (id) => {
    if (id === wanted) offset = cursor.offset;
    return false;
  });
  cursor.offset = offset;
}

/** Moves the cursor to a list's first element, and gives how many it has. */
export function openList(cursor: Cursor): number {
  const length = cursor.view.getUint8(cursor.offset++) >> 4;
  return length === 15 ? readVarInt(cursor) >>> 0 : length;
}

function skip(cursor: Cursor, type: number): void {
  const { view } = cursor;
  if (type <= BYTE) view.getUint8(cursor.offset++);
  else if (type <= I64) while (view.getUint8(cursor.offset++) & 0x80);
  else if (type === DOUBLE) cursor.offset += 8;
  else if (type === BINARY) {
    const length = readVarInt(cursor) >>> 0;
    cursor.offset += length;
  } else if (type === LIST) {
    const element = view.getUint8(cursor.offset) & 15;
    for (let left = openList(cursor); left > 0 && cursor.offset <= view.byteLength; left--) skip(cursor, element);
  } else if (type === STRUCT) walkStruct(cursor);
  else throw new Error(`its footer has a value of the unknown type ${type}`);
}

/** Opens a list of structs. */
export function appendListHeader(out: ByteWriter, length: number): void {
  out.appendUint8((Math.min(length, 15) << 4) | STRUCT);
  if (length >= 15) out.appendVarInt(length);
}

/** A field is named by `step`: how far its id is past that of the field before it. */
export function appendListField(out: ByteWriter, step: number, length: number): void {
  out.appendUint8((step << 4) | LIST);
  appendListHeader(out, length);
}

export function appendI64(out: ByteWriter, step: number, value: number): void {
  out.appendUint8((step << 4) | I64);
  out.appendZigZag(BigInt(value));
}

/** Ends a struct. */
export function appendStop(out: ByteWriter): void {
  out.appendUint8(STOP);
}
