import { brotliDecompressSync, gunzipSync } from 'node:zlib';
import { Unsupported } from '@millrace/codec';
import type { CompressionCodec, Compressors } from 'hyparquet';
import { snappyUncompressor } from 'hysnappy';

const COMMON: Compressors = {
  SNAPPY: snappyUncompressor(),
  GZIP: (bytes, length) => gunzipSync(bytes, { maxOutputLength: length + 1 }),
  BROTLI: (bytes, length) => brotliDecompressSync(bytes, { maxOutputLength: length + 1 }),
};

/** The library that has the other codecs is slow to load, so only a file that uses one waits for it. */
export async function decompressorsFor(codec: CompressionCodec): Promise<Compressors> {
  if (codec === 'UNCOMPRESSED' || COMMON[codec]) return COMMON;
  const { compressors } = await import('hyparquet-compressors');
  if (!compressors[codec]) throw new Unsupported(`${codec ?? 'an unknown'} compression`);
  return compressors;
}
