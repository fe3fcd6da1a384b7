import { RangeReader, type TableFile, type TableOutline, Unsupported, unreadable } from '@millrace/codec';
import type { FieldType, FileSystem } from '@millrace/core';
import type { ColumnChunk, CompressionCodec, FileMetaData, SchemaTree } from 'hyparquet';
import { parquetMetadata, parquetSchema } from 'hyparquet/src/metadata.js';
import { decimalOf, leafTypeOf } from './leaf-type.ts';
import { type Extent, extentOf } from './statistics.ts';

/** Where one leaf column's pages lie, for one row group. */
export interface Chunk {
  readonly start: number;
  readonly length: number;
  readonly codec: CompressionCodec;
  /** How many values its pages hold, nulls included. */
  readonly values: number;
}

/** One field's part of a row group. */
export interface GroupField {
  /** One for each leaf under the field. */
  readonly chunks: readonly Chunk[];
  readonly extent: Extent | undefined;
}

export interface Footer extends TableOutline {
  readonly trees: ReadonlyMap<string, SchemaTree>;
  /** The fields whose statistics show an integer that a number cannot hold. */
  readonly wide: ReadonlySet<string>;
  readonly groups: readonly { readonly rows: number; readonly fields: ReadonlyMap<string, GroupField> }[];
}

const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
/** The footer's length, and the magic. */
const TAIL_BYTES = 8;
/** A value takes about this much in a batch, however few bits it has in the file. */
const LEAST_VALUE_BYTES = 6;

export const isFlat = (tree: SchemaTree) => tree.children.length === 0 && tree.element.repetition_type !== 'REPEATED';

export function leavesOf(tree: SchemaTree): SchemaTree[] {
  return tree.children.length === 0 ? [tree] : tree.children.flatMap(leavesOf);
}

async function readMetadata(reader: RangeReader, size: number): Promise<FileMetaData> {
  if (size < MAGIC.length + TAIL_BYTES) throw new Error(size === 0 ? 'it is empty' : 'it is too short');
  const tail = Buffer.from(await reader.read(size - TAIL_BYTES, TAIL_BYTES));
  const magic = tail.toString('latin1', 4);
  if (magic === ENCRYPTED_MAGIC) throw new Unsupported('encryption');
  if (magic !== MAGIC) throw new Error(`it does not end in ${MAGIC}`);
  const length = tail.readUInt32LE() + TAIL_BYTES;
  return parquetMetadata(await reader.read(size - length, length), { geoparquet: false });
}

function chunkOf({ meta_data: meta, file_path: elsewhere, crypto_metadata: crypto }: ColumnChunk): Chunk {
  if (!meta || crypto) throw new Unsupported('encryption');
  if (elsewhere) throw new Unsupported('columns in other files');
  // Writers give a dictionary's or a data page's offset as 0 when there is none.
  const offsets = [meta.dictionary_page_offset, meta.data_page_offset].filter(Boolean).map(Number);
  return {
    start: Math.min(...offsets),
    length: Number(meta.total_compressed_size),
    codec: meta.codec,
    values: Number(meta.num_values),
  };
}

const isUnsafe = (bound: unknown) => typeof bound === 'bigint' && !Number.isSafeInteger(Number(bound));

function isInteger({ element }: SchemaTree, type: FieldType | undefined): boolean {
  const isNumber = type === 'number' || type === 'bigint';
  return isNumber && (element.type === 'INT32' || element.type === 'INT64') && !decimalOf(element)?.scale;
}

function outline(file: TableFile, metadata: FileMetaData): Footer {
  const trees = new Map<string, SchemaTree>();
  for (const tree of parquetSchema(metadata).children) {
    if (trees.has(tree.element.name)) throw new Unsupported(`two columns named '${tree.element.name}'`);
    trees.set(tree.element.name, tree);
  }
  const wide = new Set<string>();
  let bytes = 0;
  const groups = metadata.row_groups.map(({ columns, num_rows }) => {
    const fields = new Map<string, GroupField>();
    let next = 0;
    for (const [name, tree] of trees) {
      const own = leavesOf(tree).map(() => columns[next++]);
      const chunks = own.map(chunkOf);
      for (const { meta_data: meta } of own) {
        bytes += Math.max(Number(meta?.total_uncompressed_size), Number(meta?.num_values) * LEAST_VALUE_BYTES);
      }
      const statistics = isFlat(tree) ? own[0].meta_data?.statistics : undefined;
      if ([statistics?.min_value, statistics?.max_value, statistics?.min, statistics?.max].some(isUnsafe))
        wide.add(name);
      fields.set(name, { chunks, extent: statistics && extentOf(statistics, leafTypeOf(tree.element)) });
    }
    return { rows: Number(num_rows), fields };
  });
  const typeOf = (name: string, tree: SchemaTree): FieldType =>
    isFlat(tree) ? leafTypeOf(tree.element, wide.has(name)).type : 'unknown';
  const columns = new Map([...trees].map(([name, tree]) => [name, typeOf(name, tree)]));
  const integers = new Set([...trees].flatMap(([name, tree]) => (isInteger(tree, columns.get(name)) ? [name] : [])));
  return { file, columns, integers, trees, wide, groups, bytes, rows: groups.reduce((sum, { rows }) => sum + rows, 0) };
}

export async function readFooter(files: FileSystem, file: TableFile): Promise<Footer> {
  const reader = await RangeReader.open(files, file);
  try {
    return outline(file, await readMetadata(reader, file.size));
  } catch (error) {
    throw unreadable(file.name, 'Parquet', error);
  } finally {
    await reader.close();
  }
}
