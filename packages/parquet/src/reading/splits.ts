import { availableParallelism } from 'node:os';
import { type DataType, type Extent, type FileSystem, KiB, MiB, type Scan } from '@millrace/core';
import { RangeReader, type TableFile, unreadable } from '@millrace/tables';
import type { ValueTest } from './conditions.ts';
import type { Chunk } from './footer.ts';
import { pageHeaderOf } from './page-header.ts';
import { leavesOf, type SchemaNode } from './schema.ts';
import type { SparkTraits } from './spark-dates.ts';
import { EndOfBytes, ThriftReader } from './thrift-reader.ts';

/** One field's share of a row group. */
export interface FieldPart {
  readonly name: string;
  readonly node: SchemaNode;
  /** One for each of its leaves. */
  readonly chunks: readonly Chunk[];
  /** The type that an option gives it. */
  readonly declared: DataType | undefined;
  readonly test: ValueTest | undefined;
  /** Tests are made in this order, which is the filter's. */
  readonly rank: number;
  /** Only for a field that a runtime filter may test. */
  readonly extent?: Extent;
}

/** Some rows of a row group, with all that it takes to read them without the footer. */
export interface GroupPart {
  readonly file: TableFile;
  readonly spark: SparkTraits;
  /** How many the whole group has, and which are wanted. */
  readonly rows: number;
  readonly from: number;
  readonly to: number;
  /** The fields of its records. Those that are not among `fields` are not in the file, and are null. */
  readonly names: readonly string[];
  readonly fields: readonly FieldPart[];
  /** Neighbours that have the same number must be in one split. */
  readonly cluster?: number | undefined;
  /** For a sample: only the first `length` of `every` so many rows are wanted. */
  readonly runs?: { readonly every: number; readonly length: number };
}

export type ParquetSplit = readonly GroupPart[];

/** About what a value weighs against a byte of text, when work is shared out. */
const VALUE_BYTES = 4;
/** A lighter row group is never cut. */
const LEAST_CUT_BYTES = 16 * MiB;
/** A part that begins in the middle of a page has to decompress all that comes before, so a page is cut only so often. */
const MOST_CUTS_IN_A_PAGE = 4;
/** Each part of a row group holds the whole dictionary. */
const LONGEST_SHARED_DICTIONARY = 16 * MiB;
const HEADER_BYTES = 4 * KiB;

function weightOf({ fields, rows, from, to }: GroupPart): number {
  let weight = rows;
  for (const { chunks } of fields) for (const chunk of chunks) weight += chunk.length + chunk.entries * VALUE_BYTES;
  return (weight * (to - from)) / rows;
}

export const totalWeight = (parts: readonly GroupPart[]) => parts.reduce((sum, part) => sum + weightOf(part), 0);

/** About how many places a chunk has at which a reader can begin, going by its first data page; or 0 if it must not be cut. */
async function entrancesOf(reader: RangeReader, chunk: Chunk, isInList: boolean): Promise<number> {
  let position = chunk.start;
  for (let page = 0; page < 2; page++) {
    const length = Math.min(HEADER_BYTES, chunk.start + chunk.length - position);
    const thrift = new ThriftReader(await reader.read(position, length));
    try {
      const header = pageHeaderOf(thrift.struct(), position + thrift.at);
      // A v1 page of lists does not say how many rows it has.
      if (header.kind === 'v1' && isInList && !chunk.offsetIndex) break;
      if (header.kind !== 'dictionary') return Math.max(1, chunk.entries / Math.max(1, header.entries));
      if (header.size > LONGEST_SHARED_DICTIONARY) return 0;
      position = header.start + header.length;
    } catch (error) {
      if (!(error instanceof EndOfBytes)) throw error;
    }
  }
  return 1;
}

/** Cuts a row group into `wanted` parts, or as many as its longest chunk has pages for. */
async function cut(files: FileSystem, part: GroupPart, wanted: number): Promise<GroupPart[]> {
  const leaves = part.fields.flatMap(({ node, chunks }) =>
    leavesOf(node).map((leaf, i) => ({ leaf, chunk: chunks[i] })),
  );
  let count = Math.min(wanted, part.rows);
  if (leaves.length === 0) return [part];
  const { leaf, chunk } = leaves.reduce((a, b) => (b.chunk.bytes > a.chunk.bytes ? b : a));
  const reader = await RangeReader.open(files, part.file);
  try {
    const entrances = Math.floor(await entrancesOf(reader, chunk, leaf.depth > 0));
    if (entrances === 0) return [part];
    count = Math.min(count, Math.max(entrances, Math.min(availableParallelism(), MOST_CUTS_IN_A_PAGE)));
  } catch (error) {
    throw unreadable(part.file.name, 'Parquet', error);
  } finally {
    await reader.close();
  }
  const boundary = (i: number) => Math.round((part.rows * i) / count);
  return Array.from({ length: count }, (_, i) => ({ ...part, from: boundary(i), to: boundary(i + 1) }));
}

function* packed(parts: readonly GroupPart[], bytes: number): Generator<ParquetSplit> {
  let split: GroupPart[] = [];
  let weight = 0;
  for (const [at, part] of parts.entries()) {
    split.push(part);
    weight += weightOf(part);
    if (part.cluster !== undefined && part.cluster === parts[at + 1]?.cluster) continue;
    if (weight < bytes && part.to - part.from === part.rows) continue;
    yield split;
    split = [];
    weight = 0;
  }
  if (split.length > 0) yield split;
}

/** Puts light row groups together into splits of about `bytes`, and cuts huge ones apart. */
export function splitsOf(files: FileSystem, parts: readonly GroupPart[], bytes: number): Scan<ParquetSplit>['splits'] {
  // A group is cut only if it is so much of the job that other threads would be left waiting for it.
  const heaviest = Math.max(LEAST_CUT_BYTES, 2 * bytes, totalWeight(parts) / (4 * availableParallelism()));
  const isHuge = (part: GroupPart) => part.cluster === undefined && weightOf(part) > heaviest;
  async function* withCuts(): AsyncGenerator<ParquetSplit> {
    const all: GroupPart[] = [];
    for (const part of parts) {
      const wanted = Math.ceil(weightOf(part) / Math.max(bytes, heaviest / 2));
      all.push(...(isHuge(part) ? await cut(files, part, wanted) : [part]));
    }
    yield* packed(all, bytes);
  }
  return parts.some(isHuge) ? withCuts() : packed(parts, bytes);
}
