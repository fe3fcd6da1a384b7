import { compareStrings, MiB } from '@millrace/core';
import { ByteWriter } from 'hyparquet-writer';
import { writePageHeader } from 'hyparquet-writer/src/datapage.js';
import { writeRleBitPackedHybrid } from 'hyparquet-writer/src/encoding.js';
import type { ColumnChunk, EncodedColumn } from './row-group.ts';
import { compressSnappy } from './snappy.ts';

// The library makes a buffer for each string, which takes several times as long as all the rest. So a column of text,
// the commonest kind, is laid out here, with the library's page headers and run-length encoding.

type Cell = string | null;

const PAGE_UNITS = MiB / 2;
/** A dictionary pays if each of its strings is used at least this often. */
const LEAST_USES = 3;

/** PLAIN: each string's length in four bytes, then its UTF-8. */
function plainBytes(strings: readonly string[]): Uint8Array {
  const gap = '\0\0\0\0';
  const joined = gap + strings.join(gap);
  const bytes = Buffer.from(strings.length > 0 ? joined : '');
  const isAscii = bytes.length === joined.length;
  for (let i = 0, at = 0; i < strings.length; i++) {
    const length = isAscii ? strings[i].length : Buffer.byteLength(strings[i]);
    at = bytes.writeUInt32LE(length, at) + length;
  }
  return bytes;
}

/** The distinct strings and each one's place among them, unless there are too many. */
function dictionaryOf(strings: readonly string[]): { entries: string[]; indices: Int32Array } | undefined {
  const places = new Map<string, number>();
  const indices = new Int32Array(strings.length);
  for (let i = 0; i < strings.length; i++) {
    let place = places.get(strings[i]);
    if (place === undefined) {
      place = places.size;
      // A thousand strings without a repeat are sign enough.
      if (place * LEAST_USES >= strings.length || (place === i && i === 1000)) return undefined;
      places.set(strings[i], place);
    }
    indices[i] = place;
  }
  return strings.length > 0 ? { entries: [...places.keys()], indices } : undefined;
}

function indexBytes(indices: Int32Array, entries: number): Uint8Array {
  const out = new ByteWriter();
  const width = Math.max(1, 32 - Math.clz32(entries - 1));
  out.appendUint8(width);
  writeRleBitPackedHybrid(out, indices, width);
  return out.getBytes();
}

function boundsOf(strings: readonly string[]): { min_value?: string; max_value?: string } {
  let [least, greatest] = [strings[0], strings[0]];
  for (const string of strings) {
    if (compareStrings(string, least) < 0) least = string;
    else if (compareStrings(string, greatest) > 0) greatest = string;
  }
  return { min_value: least, max_value: greatest };
}

function* pagesOf(cells: readonly Cell[]): Generator<readonly Cell[]> {
  for (let from = 0, to = 0; from < cells.length; from = to) {
    for (let units = 0; to < cells.length && units < PAGE_UNITS; to++) units += 4 + (cells[to]?.length ?? 0);
    yield cells.slice(from, to);
  }
}

const present = (cells: readonly Cell[]) => cells.filter((cell) => cell !== null);

class ChunkWriter {
  readonly out = new ByteWriter();
  /** What compression has taken off. */
  saved = 0;

  dictionaryPage(entries: readonly string[]): void {
    const dictionary_page_header = { num_values: entries.length, encoding: 'PLAIN' } as const;
    this.#page({ type: 'DICTIONARY_PAGE', dictionary_page_header }, new Uint8Array(0), plainBytes(entries));
  }

  dataPage(cells: readonly Cell[], encoding: 'PLAIN' | 'RLE_DICTIONARY', body: Uint8Array): void {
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

/** An optional, top-level column of text. */
export function encodeText(name: string, cells: readonly Cell[]): EncodedColumn {
  const writer = new ChunkWriter();
  const strings = present(cells);
  const dictionary = dictionaryOf(strings);
  if (dictionary) writer.dictionaryPage(dictionary.entries);
  const dataStart = writer.out.offset;
  if (dictionary) writer.dataPage(cells, 'RLE_DICTIONARY', indexBytes(dictionary.indices, dictionary.entries.length));
  else for (const page of pagesOf(cells)) writer.dataPage(page, 'PLAIN', plainBytes(present(page)));
  const meta_data: ColumnChunk['meta_data'] = {
    type: 'BYTE_ARRAY',
    encodings: dictionary ? ['PLAIN', 'RLE', 'RLE_DICTIONARY'] : ['PLAIN', 'RLE'],
    path_in_schema: [name],
    codec: 'SNAPPY',
    num_values: BigInt(cells.length),
    total_compressed_size: BigInt(writer.out.offset),
    total_uncompressed_size: BigInt(writer.out.offset + writer.saved),
    data_page_offset: BigInt(dataStart),
    dictionary_page_offset: dictionary ? 0n : undefined,
    statistics: { ...boundsOf(dictionary?.entries ?? strings), null_count: BigInt(cells.length - strings.length) },
  };
  return { bytes: writer.out.getBytes(), chunks: [{ file_offset: 0n, meta_data }] };
}
