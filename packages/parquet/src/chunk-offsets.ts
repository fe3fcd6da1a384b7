import type { ColumnChunk } from './row-group.ts';

/** The same chunk, so many bytes further on in the file. */
export function movedBy(offset: number, chunk: ColumnChunk): ColumnChunk {
  const by = BigInt(offset);
  const meta = chunk.meta_data && {
    ...chunk.meta_data,
    data_page_offset: chunk.meta_data.data_page_offset + by,
    dictionary_page_offset:
      chunk.meta_data.dictionary_page_offset === undefined ? undefined : chunk.meta_data.dictionary_page_offset + by,
  };
  return { file_offset: chunk.file_offset + by, meta_data: meta };
}
