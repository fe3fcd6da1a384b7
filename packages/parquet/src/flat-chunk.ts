import { MiB } from '@millrace/core';
import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import type { FlatLayout } from './flat-layouts.ts';
import type { ColumnChunk, EncodedColumn } from './row-group.ts';
import { compressSnappy } from './snappy.ts';

// The library makes a buffer for each string and several arrays for each column, which takes most of the time and the
// memory. So the commonest columns are laid out here, with the library's page headers and run-length encoding.

const PAGE_BYTES = MiB / 2;
/** A dictionary pays if each of its values is used at least this often. */
const LEAST_USES = 3;

/** The distinct values and each one's place among them, unless there are too many. */
function dictionaryOf<T>(values: readonly T[]): { entries: T[]; indices: Int32Array } | undefined {
  const places = new Map<T, number>();
  const indices = new Int32Array(values.length);
  for (let i = 0; i < values.length; i++) {
    // A map would take it for 0.
    if (Object.is(values[i], -0)) return undefined;
    let place = places.get(values[i]);
    if (place === undefined) {
      place = places.size;
      // A thousand values without a repeat are sign enough.
      if (place * LEAST_USES >= values.length || (place === i && i === 1000)) return undefined;
      places.set(values[i], place);
    }
    indices[i] = place;
  }
  return values.length > 0 ? { entries: [...places.keys()], indices } : undefined;
}

function indexBytes(indices: Int32Array, entries: number): Uint8Array {
  const out = new ByteWriter();
  const width = Math.max(1, 32 - Math.clz32(entries - 1));
  out.appendUint8(width);
  writeRleBitPackedHybrid(out, indices, width);
  return out.getBytes();
}

function* pagesOf<T>(cells: readonly (T | null)[], { sizeOf }: FlatLayout<T>): Generator<(T | null)[]> {
  for (let from = 0, to = 0; from < cells.length; from = to) {
    for (let size = 0; to < cells.length && size < PAGE_BYTES; to++) {
      const cell = cells[to];
      if (cell !== null) size += sizeOf(cell);
    }
    yield cells.slice(from, to);
  }
}

function present<T>(cells: readonly (T | null)[]): readonly T[] {
  return cells.includes(null) ? cells.filter((cell) => cell !== null) : (cells as readonly T[]);
}

class ChunkWriter {
  readonly out = new ByteWriter();
  /** What compression has taken off. */
  saved = 0;

  dictionaryPage(count: number, body: Uint8Array): void {
    const dictionary_page_header = { num_values: count, encoding: 'PLAIN' } as const;
    this.#page({ type: 'DICTIONARY_PAGE', dictionary_page_header }, new Uint8Array(0), body);
  }

  dataPage(cells: readonly unknown[], encoding: 'PLAIN' | 'RLE_DICTIONARY', body: Uint8Array): void {
    const levels = new ByteWriter();
    const definitions = new Uint8Array(cells.length);
    let nulls = 0;
    for (let i = 0; i < cells.length; i++) {
      if (cells[i] === null) nulls++;
      else definitions[i] = 1;
    }
    const data_page_header_v2 = {
      num_values: cells.length,
      num_rows: cells.length,
      num_nulls: nulls,
      encoding,
      definition_levels_byte_length: writeRleBitPackedHybrid(levels, definitions, 1),
      repetition_levels_byte_length: 0,
      is_compressed: true,
    };
    this.#page({ type: 'DATA_PAGE_V2', data_page_header_v2 }, levels.getBytes(), body);
  }

  #page(
    header: Omit<Parameters<typeof writePageHeader>[1], `${string}_size`>,
    levels: Uint8Array,
    body: Uint8Array,
  ): void {
    const compressed = compressSnappy(body);
    const sizes = {
      uncompressed_page_size: levels.length + body.length,
      compressed_page_size: levels.length + compressed.length,
    };
    writePageHeader(this.out, { ...header, ...sizes });
    this.out.appendBytes(levels);
    this.out.appendBytes(compressed);
    this.saved += body.length - compressed.length;
  }
}

/** An optional, top-level column. */
export function encodeFlat<T>(name: string, cells: readonly (T | null)[], layout: FlatLayout<T>): EncodedColumn {
  const writer = new ChunkWriter();
  const values = present(cells);
  const dictionary = dictionaryOf(values);
  if (dictionary) writer.dictionaryPage(dictionary.entries.length, layout.plain(dictionary.entries));
  const dataStart = writer.out.offset;
  if (dictionary) writer.dataPage(cells, 'RLE_DICTIONARY', indexBytes(dictionary.indices, dictionary.entries.length));
  else for (const page of pagesOf(cells, layout)) writer.dataPage(page, 'PLAIN', layout.plain(present(page)));
  const meta_data: ColumnChunk['meta_data'] = {
    type: layout.type,
    encodings: dictionary ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'],
    path_in_schema: [name],
    codec: 'SNAPPY',
    num_values: BigInt(cells.length),
    total_compressed_size: BigInt(writer.out.offset),
    total_uncompressed_size: BigInt(writer.out.offset + writer.saved),
    data_page_offset: BigInt(dataStart),
    dictionary_page_offset: dictionary ? 0n : undefined,
    statistics: { null_count: BigInt(cells.length - values.length), ...layout.bounds(dictionary?.entries ?? values) },
  };
  return { bytes: writer.out.getBytes(), chunks: [{ file_offset: 0n, meta_data }] };
}
