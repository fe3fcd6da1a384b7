import type { CellType } from '@millrace/codec';
import { ByteWriter } from 'hyparquet-writer';
import { writeMetadata } from 'hyparquet-writer/src/metadata.js';
import { type ColumnChunk, type RowGroup, schemaOf } from './row-group.ts';
import {
  appendI64,
  appendListField,
  appendListHeader,
  appendStop,
  type Cursor,
  FILE,
  openList,
  ROW_GROUP,
  walkStruct,
} from './thrift.ts';

type Columns = ReadonlyMap<string, CellType>;

/** A row group's chunks by column, one for each leaf. */
export type GroupChunks = ReadonlyMap<string, readonly ColumnChunk[]>;

/** Some columns of one row group, which were added together. */
interface Part {
  /** Each column's place in the part. Parts that have the same columns share this. */
  readonly places: ReadonlyMap<string, number>;
  /** Its first column's place in `#bounds`. */
  readonly first: number;
  readonly leaves: number;
  readonly uncompressed: number;
  readonly compressed: number;
}

/** The library's footer, and a cursor at its list of row groups. */
function encoded(columns: Iterable<readonly [string, CellType]>, rows: number, row_groups: RowGroup[]) {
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
  const cursor: Cursor = { view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 };
  seekField(cursor, FILE.rowGroups);
  return { bytes, cursor };
}

/** Moves the cursor from the start of a struct to the value of one of its fields. */
function seekField(cursor: Cursor, wanted: number): void {
  let offset = cursor.offset;
  walkStruct(cursor, (id) => {
    if (id === wanted) offset = cursor.offset;
    return false;
  });
  cursor.offset = offset;
}

/**
 * A file's footer, which lists every chunk and so grows with the file. As the library's objects a chunk takes ten times
 * what it does in Thrift, so each is encoded as it comes, and the footer is spliced together at the end.
 */
export class FooterWriter {
  readonly #groups: { readonly rows: number; readonly parts: Part[] }[] = [];
  readonly #chunks = new ByteWriter();
  /** Where in `#chunks` each column of each part starts, and the last ends. */
  readonly #bounds = [0];
  #places: Part['places'] = new Map();

  addGroup(rows: number, chunks: GroupChunks, columns: Columns): void {
    this.#groups.push({ rows, parts: [this.#encode(chunks, columns)] });
  }

  /** Gives each row group the chunks that `fill` makes for the columns that it lacks. */
  async complete(
    columns: Columns,
    fill: (name: string, type: CellType, rows: number) => Promise<readonly ColumnChunk[]>,
  ): Promise<void> {
    for (const { rows, parts } of this.#groups) {
      const missing = new Map<string, readonly ColumnChunk[]>();
      for (const [name, type] of columns)
        if (!parts[0].places.has(name)) missing.set(name, await fill(name, type, rows));
      if (missing.size > 0) parts.push(this.#encode(missing, columns));
    }
  }

  /** The footer with its length after it. Every row group must have every column by now. */
  finish(columns: Columns): Uint8Array {
    const { bytes, cursor } = encoded(
      columns,
      this.#groups.reduce((sum, { rows }) => sum + rows, 0),
      [],
    );
    const chunks = this.#chunks.getBytes();
    const out = new ByteWriter();
    out.appendBytes(bytes.subarray(0, cursor.offset));
    appendListHeader(out, this.#groups.length);
    for (const { rows, parts } of this.#groups) {
      const sum = (figure: 'leaves' | 'uncompressed' | 'compressed') =>
        parts.reduce((all, part) => all + part[figure], 0);
      appendListField(out, ROW_GROUP.columns, sum('leaves'));
      for (const name of columns.keys()) {
        const { first, places } = parts[0].places.has(name) ? parts[0] : parts[1];
        const at = first + (places.get(name) as number);
        out.appendBytes(chunks.subarray(this.#bounds[at], this.#bounds[at + 1]));
      }
      appendI64(out, ROW_GROUP.bytes - ROW_GROUP.columns, sum('uncompressed'));
      appendI64(out, ROW_GROUP.rows - ROW_GROUP.bytes, rows);
      appendI64(out, ROW_GROUP.compressedBytes - ROW_GROUP.rows, sum('compressed'));
      appendStop(out);
    }
    openList(cursor);
    out.appendBytes(bytes.subarray(cursor.offset, -Uint32Array.BYTES_PER_ELEMENT));
    out.appendUint32(out.offset);
    return out.getBytes();
  }

  #encode(chunks: GroupChunks, columns: Columns): Part {
    const names = [...chunks.keys()];
    const all = [...chunks.values()].flat();
    const types = names.map((name) => [name, columns.get(name) as CellType] as const);
    const { bytes, cursor } = encoded(types, 0, [{ columns: all, num_rows: 0n, total_byte_size: 0n }]);
    openList(cursor);
    seekField(cursor, ROW_GROUP.columns);
    openList(cursor);
    const first = this.#bounds.length - 1;
    for (const leaves of chunks.values()) {
      const start = cursor.offset;
      for (const _leaf of leaves) walkStruct(cursor);
      this.#chunks.appendBytes(bytes.subarray(start, cursor.offset));
      this.#bounds.push(this.#chunks.offset);
    }
    if (names.length !== this.#places.size || names.some((name, place) => this.#places.get(name) !== place)) {
      this.#places = new Map(names.map((name, place) => [name, place]));
    }
    const sum = (size: 'total_uncompressed_size' | 'total_compressed_size') =>
      all.reduce((total, { meta_data: meta }) => total + Number(meta?.[size] ?? 0), 0);
    const [uncompressed, compressed] = [sum('total_uncompressed_size'), sum('total_compressed_size')];
    return { places: this.#places, first, leaves: all.length, uncompressed, compressed };
  }
}
