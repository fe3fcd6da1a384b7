import { crc32 } from 'node:zlib';
import { type RangeReader, Unsupported } from '@millrace/codec';
import { KiB } from '@millrace/core';
import type { Compressors, DecodedArray, PageHeader, SchemaTree } from 'hyparquet';
import { parquetHeader } from 'hyparquet/src/column.js';
import { DEFAULT_PARSERS } from 'hyparquet/src/convert.js';
import { decompressPage, readDataPage, readDataPageV2 } from 'hyparquet/src/datapage.js';
import { readRleBitPackedHybrid } from 'hyparquet/src/encoding.js';
import { readPlain } from 'hyparquet/src/plain.js';
import { decompressorsFor } from './decompressors.ts';
import type { Chunk } from './metadata.ts';

/** Strings as the PLAIN encoding has them: each one's length in four bytes, then its bytes. */
export class PlainText {
  readonly bytes: Uint8Array;
  readonly length: number;

  constructor(bytes: Uint8Array, length: number) {
    this.bytes = bytes;
    this.length = length;
  }
}

/** A page, decoded but not yet converted. */
export interface Page {
  /** A dictionary holds values for the `indices` that follow. */
  readonly kind: 'dictionary' | 'indices' | 'values';
  /** Without the nulls. */
  readonly values: DecodedArray | PlainText;
  /** How many values it stands for, nulls included. Levels are empty where they would all be 0. */
  readonly length: number;
  readonly definitions: ArrayLike<number>;
  readonly repetitions: ArrayLike<number>;
}

const READ_AHEAD = 64 * KiB;

const viewOf = (bytes: Uint8Array) => ({ view: new DataView(bytes.buffer, bytes.byteOffset, bytes.length), offset: 0 });

/** Reads a column chunk a page at a time, so that memory does not depend on the size of a row group. */
export class Pages {
  readonly #reader: RangeReader;
  readonly #chunk: Chunk;
  readonly #schemaPath: SchemaTree[];
  readonly #keepsText: boolean;
  #decompressors: Compressors | undefined;
  #buffered: Uint8Array = new Uint8Array(0);
  /** Where in the chunk the buffered bytes begin. */
  #at = 0;
  #valuesLeft: number;

  /** `path` leads from the field down to the leaf. With `keepsText`, a flat column's PLAIN strings are not cut apart. */
  constructor(reader: RangeReader, chunk: Chunk, path: readonly SchemaTree[], keepsText = false) {
    this.#reader = reader;
    this.#chunk = chunk;
    this.#keepsText = keepsText && path[0].element.type === 'BYTE_ARRAY';
    this.#schemaPath = [{ element: { name: 'root' }, children: [path[0]], count: 0, path: [] }, ...path];
    this.#valuesLeft = chunk.values;
  }

  async next(): Promise<Page | undefined> {
    this.#decompressors ??= await decompressorsFor(this.#chunk.codec);
    while (this.#valuesLeft > 0) {
      const header = await this.#header();
      await this.#buffer(header.compressed_page_size);
      const bytes = this.#take(header.compressed_page_size);
      if (header.crc !== undefined && crc32(bytes) !== header.crc >>> 0) throw new Error("a page's checksum is wrong");
      const page = this.#decode(header, bytes);
      if (page?.kind !== 'dictionary') this.#valuesLeft -= page?.length ?? 0;
      if (page) return page;
    }
    return undefined;
  }

  /** A header does not say how long it is, so this reads on until it parses. */
  async #header(): Promise<PageHeader> {
    for (let wanted = 256; ; wanted = this.#buffered.length * 2) {
      await this.#buffer(Math.min(wanted, this.#chunk.length - this.#at));
      const cursor = viewOf(this.#buffered);
      try {
        const header = parquetHeader(cursor);
        if (!(header.compressed_page_size >= 0)) throw new Error('a page has no size');
        this.#take(cursor.offset);
        return header;
      } catch (error) {
        if (!(error instanceof RangeError)) throw error;
        if (this.#at + this.#buffered.length >= this.#chunk.length) throw new Error('its pages end early');
      }
    }
  }

  async #buffer(length: number): Promise<void> {
    if (this.#buffered.length >= length) return;
    const left = this.#chunk.length - this.#at;
    this.#buffered = await this.#reader.read(
      this.#chunk.start + this.#at,
      Math.max(length, Math.min(length + READ_AHEAD, left)),
    );
  }

  #take(length: number): Uint8Array {
    const bytes = this.#buffered.subarray(0, length);
    this.#buffered = this.#buffered.subarray(length);
    this.#at += length;
    return bytes;
  }

  #decode(header: PageHeader, bytes: Uint8Array): Page | undefined {
    const schemaPath = this.#schemaPath;
    const { element, path } = schemaPath[schemaPath.length - 1];
    const { type = 'BYTE_ARRAY' } = element;
    const { codec } = this.#chunk;
    // The library looks at whole buffers where it should look at a page, so each page gets its own.
    const plain = () => own(decompressPage(bytes, header.uncompressed_page_size, codec, this.#decompressors));
    if (header.dictionary_page_header) {
      const length = header.dictionary_page_header.num_values;
      const values = this.#keepsText
        ? new PlainText(plain(), length)
        : readPlain(viewOf(plain()), type, length, element.type_length);
      return { kind: 'dictionary', values, length, definitions: [], repetitions: [] };
    }
    const { data_page_header: first, data_page_header_v2: second } = header;
    const about = first ?? second;
    if (!about || about.num_values === 0) return undefined;
    const hasLevels = schemaPath.slice(1).some((node) => node.element.repetition_type !== 'REQUIRED');
    if (hasLevels && first?.definition_level_encoding === 'BIT_PACKED') throw new Unsupported('BIT_PACKED levels');
    if (this.#keepsText && about.encoding === 'PLAIN')
      return this.#textPage(header, first ? plain() : bytes, about.num_values, hasLevels);
    const decoder = {
      pathInSchema: path,
      type,
      element,
      schemaPath,
      codec,
      compressors: this.#decompressors,
      parsers: DEFAULT_PARSERS,
    };
    const { dataPage, definitionLevels, repetitionLevels } = first
      ? readDataPage(plain(), first, decoder)
      : readDataPageV2(own(bytes), header, decoder);
    const kind = about.encoding.endsWith('_DICTIONARY') ? 'indices' : 'values';
    return {
      kind,
      values: dataPage,
      length: about.num_values,
      definitions: definitionLevels ?? [],
      repetitions: repetitionLevels,
    };
  }

  /** The library would make an object for each string. In a v1 page the levels are compressed too; in a v2 page, not. */
  #textPage(header: PageHeader, bytes: Uint8Array, length: number, hasLevels: boolean): Page {
    const second = header.data_page_header_v2;
    const cursor = { ...viewOf(bytes), offset: second?.repetition_levels_byte_length ?? 0 };
    const definitions = new Uint8Array(hasLevels ? length : 0);
    if (hasLevels) readRleBitPackedHybrid(cursor, 1, definitions, second?.definition_levels_byte_length);
    let count = length;
    for (let i = 0; i < definitions.length; i++) if (definitions[i] === 0) count--;
    let body = bytes.subarray(cursor.offset);
    if (second?.is_compressed && count > 0) {
      body = decompressPage(
        own(body),
        header.uncompressed_page_size - cursor.offset,
        this.#chunk.codec,
        this.#decompressors,
      );
    }
    return { kind: 'values', values: new PlainText(body, count), length, definitions, repetitions: [] };
  }
}

function own(bytes: Uint8Array): Uint8Array {
  return bytes.length === bytes.buffer.byteLength ? bytes : new Uint8Array(bytes);
}
