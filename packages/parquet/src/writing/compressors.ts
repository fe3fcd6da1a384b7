import { brotliCompressSync, constants, gzipSync } from 'node:zlib';
import { compressSnappy, zstdCompressor } from '@millrace/compression';
import type { Compressor } from '@millrace/tables';

/** Each value of the option `compression`, with its number in the footer. */
export const CODECS = new Map(Object.entries({ snappy: 1, zstd: 6, gzip: 2, brotli: 4, none: 0 }));

/** Brotli's own default is its slowest. */
const BROTLI_QUALITY = 5;

export async function compressorOf(compression: string): Promise<Compressor | undefined> {
  if (compression === 'snappy') return (bytes, scratch) => compressSnappy(scratch, bytes);
  if (compression === 'gzip') return (bytes) => gzipSync(bytes);
  if (compression === 'brotli')
    return (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: BROTLI_QUALITY } });
  if (compression !== 'zstd') return undefined;
  const compress = await zstdCompressor();
  return (bytes) => compress(bytes);
}
