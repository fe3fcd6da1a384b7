import { copyBytes } from '@millrace/columns';
import { KiB } from '@millrace/core';
import { type Arena, type Scratch, withScratch } from '@millrace/kernels';
import { type RangeReader, type TableFile, type TableMetadata, Unsupported } from '@millrace/tables';
import { readSchema, type SchemaField } from './schema.ts';
import { type SparkTraits, sparkTraits } from './spark-dates.ts';
import { type Statistics, statisticsOf } from './statistics.ts';
import { bytesIn, damagedMetadata, members, natural, type Struct, ThriftReader, text } from './thrift-reader.ts';

// The ids that `parquet.thrift` gives to the fields of these structs.
const FILE = { schema: 2, rows: 3, groups: 4, properties: 5 };
const GROUP = { chunks: 1, bytes: 2, rows: 3 };
const CHUNK = { path: 1, metadata: 3, offsetIndex: 4, columnIndex: 6, crypto: 8 };
const METADATA = { codec: 4, values: 5, bytes: 6, length: 7, dataPage: 9, dictionaryPage: 11, statistics: 12 };

const MAGIC = 'PAR1';
const ENCRYPTED_MAGIC = 'PARE';
/** The footer's length, and the magic. */
const TAIL_BYTES = 8;
/** A store is asked for this much of a file's end at first, which is most often the whole footer. */
const LIKELY_FOOTER_BYTES = 64 * KiB;
/** A value takes about this much in a batch, however few bits it has in the file. */
const LEAST_VALUE_BYTES = 6;

/** A part of a file. */
export interface Extent {
  readonly start: number;
  readonly length: number;
}

/** Where one leaf column's pages lie, for one row group. */
export interface Chunk extends Extent {
  readonly codec: number;
  /** How many entries its pages hold, nulls included. */
  readonly entries: number;
  /** The size of its pages when they are decompressed. */
  readonly bytes: number;
  /** Where each page begins, and each page's statistics. */
  readonly offsetIndex: Extent | undefined;
  readonly columnIndex: Extent | undefined;
}

export interface RowGroup {
  readonly rows: number;
  /** A job wants few of a wide file's columns, and to decode all their descriptions would take longer than the job. */
  chunk(leaf: number): { readonly chunk: Chunk; readonly statistics: Statistics | undefined };
}

export interface Footer extends TableMetadata {
  readonly fields: ReadonlyMap<string, SchemaField>;
  readonly groups: readonly RowGroup[];
  readonly spark: SparkTraits;
}

function chunkOf(struct: Struct, fileSize: number): ReturnType<RowGroup['chunk']> {
  if (struct[CHUNK.crypto]) throw new Unsupported('encryption');
  if (bytesIn(struct[CHUNK.path])?.length) throw new Unsupported('columns in other files');
  const metadata = members(struct[CHUNK.metadata]);
  // Writers give a dictionary's or a data page's offset as 0 when there is none.
  const offsets = [METADATA.dictionaryPage, METADATA.dataPage].map((id) => natural(metadata[id] ?? 0) || fileSize);
  const indexAt = (id: number) =>
    struct[id] ? { start: natural(struct[id]), length: natural(struct[id + 1]) } : undefined;
  const chunk = {
    start: Math.min(...offsets),
    length: natural(metadata[METADATA.length]),
    codec: natural(metadata[METADATA.codec]),
    entries: natural(metadata[METADATA.values]),
    bytes: natural(metadata[METADATA.bytes]),
    offsetIndex: indexAt(CHUNK.offsetIndex),
    columnIndex: indexAt(CHUNK.columnIndex),
  };
  if (chunk.entries > 0 && chunk.start + chunk.length > fileSize) throw new Error('it points past its own end');
  return { chunk, statistics: statisticsOf(metadata[METADATA.statistics], chunk.entries) };
}

function propertiesOf(pairs: Struct): Map<string, Uint8Array | undefined> {
  return new Map(pairs.map(members).map(([, key, value]) => [text(key), bytesIn(value)]));
}

/** Dictionaries make rows look small, so the longest group's values are counted, and the others are taken to be alike. */
function decodedBytes(groups: readonly (RowGroup & { bytes: number })[], leaves: number): number {
  if (groups.length === 0) return 0;
  const longest = groups.reduce((a, b) => (b.rows > a.rows ? b : a));
  const chunks = Array.from({ length: leaves }, (_, leaf) => longest.chunk(leaf).chunk);
  const bytes = chunks.reduce((sum, chunk) => sum + Math.max(chunk.bytes, chunk.entries * LEAST_VALUE_BYTES), 0);
  return groups.reduce((sum, group) => sum + Math.max(group.bytes, Math.ceil((bytes * group.rows) / longest.rows)), 0);
}

/** The footer's fields, with the offset of each chunk's description in place of the description. */
function outlineOf(scratch: Scratch, bytes: Uint8Array): Struct {
  const { kernels, heap } = scratch.arena;
  const base = scratch.allocate(bytes.length);
  copyBytes(bytes, heap.bytes, base);
  const thrift = new ThriftReader(bytes);
  function skipChunk(): number {
    const { at } = thrift;
    thrift.at = kernels.skipThriftStruct(base + at, base + bytes.length) - base;
    if (thrift.at > bytes.length) throw damagedMetadata();
    return at;
  }
  const readGroup = () => thrift.struct((id) => (id === GROUP.chunks ? thrift.list(skipChunk) : undefined));
  return thrift.struct((id) => (id === FILE.groups ? thrift.list(readGroup) : undefined));
}

function parseFooter(arena: Arena, file: TableFile, bytes: Uint8Array): Footer {
  const footer = withScratch(arena, (scratch) => outlineOf(scratch, bytes));
  const spark = sparkTraits(propertiesOf(members(footer[FILE.properties] ?? [])));
  const fields = readSchema(members(footer[FILE.schema]), spark.int96Unit);
  const leaves = [...fields.values()].reduce((sum, field) => sum + field.leaves, 0);

  const groups = members(footer[FILE.groups])
    .map(members)
    .filter((group) => natural(group[GROUP.rows]) > 0)
    .map((group) => {
      const offsets = members(group[GROUP.chunks]) as readonly number[];
      if (offsets.length !== leaves) throw new Error('a row group does not have the columns of its schema');
      const known: ReturnType<RowGroup['chunk']>[] = [];
      const chunk = (leaf: number) => {
        known[leaf] ??= chunkOf(new ThriftReader(bytes, offsets[leaf]).struct(), file.size);
        return known[leaf];
      };
      return { rows: group[GROUP.rows] as number, bytes: natural(group[GROUP.bytes]), chunk };
    });
  const rows = groups.reduce((sum, group) => sum + group.rows, 0);
  // A count reads no page, so the rows need a second witness. Some old writers give the file's total as 0.
  if (
    rows !== footer[FILE.rows] &&
    (footer[FILE.rows] !== 0 || leaves === 0 || groups.some((group) => group.chunk(0).chunk.entries < group.rows))
  )
    throw damagedMetadata();
  const columns = new Map(Array.from(fields, ([name, { type }]) => [name, type]));
  function emptyLeaves(column: string): boolean[] {
    const field = fields.get(column);
    if (!field || field.node instanceof Unsupported) return [];
    return Array.from({ length: field.leaves }, (_, leaf) =>
      groups.every((group) => group.chunk(field.firstLeaf + leaf).statistics?.isAllNull),
    );
  }
  return { file, columns, emptyLeaves, fields, groups, spark, rows, bytes: decodedBytes(groups, leaves) };
}

/** `keep` is asked whether a small file that had to be fetched whole may be kept, which saves a task its request. */
export async function readFooter(
  arena: Arena,
  reader: RangeReader,
  file: TableFile,
  keep: (bytes: number) => boolean,
): Promise<Footer> {
  const { size } = file;
  if (size < MAGIC.length + TAIL_BYTES) throw new Error(size === 0 ? 'it is empty' : 'it is too short');
  const guess = reader.isRemote ? Math.min(size, LIKELY_FOOTER_BYTES) : TAIL_BYTES;
  const end = await reader.read(size - guess, guess);
  const tail = Buffer.from(end.subarray(-TAIL_BYTES));
  const magic = tail.toString('latin1', 4);
  if (magic === ENCRYPTED_MAGIC) throw new Unsupported('encryption');
  if (magic !== MAGIC) throw new Error(`it does not end in ${MAGIC}`);
  const length = tail.readUInt32LE();
  const bytes =
    length + TAIL_BYTES <= guess
      ? end.slice(-length - TAIL_BYTES, -TAIL_BYTES)
      : await reader.read(size - length - TAIL_BYTES, length);
  return parseFooter(arena, guess === size && keep(size) ? { ...file, contents: end } : file, bytes);
}
