import { type Block, isMillraceError, KiB, MiB, MillraceError, messageOf } from '@millrace/core';
import type { Chunks } from './reading/byte-source.ts';

/** Each gzip member starts with an empty dictionary, so it should not be small. */
export const MEMBER_BYTES = MiB;

export function isGzipPath(path: string): boolean {
  return /\.gz$/i.test(path);
}

export async function gzipMember(blocks: readonly Uint8Array[]): Promise<Block> {
  const { gzipSync } = await import('node:zlib');
  return gzipSync(Buffer.concat(blocks), { chunkSize: MEMBER_BYTES / 4 });
}

export function isGzip(first: Uint8Array): boolean {
  return first[0] === 0x1f && first[1] === 0x8b;
}

/** Inflates every member, on Node's thread pool and only a little ahead of the reader. */
export async function* gunzipChunks(chunks: Chunks, path: string): Chunks {
  const [{ createGunzip }, { Readable }] = await Promise.all([import('node:zlib'), import('node:stream')]);
  const gunzip = createGunzip({ chunkSize: 256 * KiB });
  let fed = 0;
  /** The end of the last byte that is not padding. */
  let meant = 0;
  async function* counted(): Chunks {
    for await (const chunk of chunks) {
      const last = chunk.findLastIndex((byte) => byte !== 0);
      if (last >= 0) meant = fed + last + 1;
      fed += chunk.length;
      yield chunk;
    }
  }
  const feed = Readable.from(counted(), { objectMode: false });
  feed.on('error', (error) => gunzip.destroy(error)).pipe(gunzip);
  try {
    yield* gunzip;
    // zlib ends quietly at anything after a member that starts with a zero, which may be a member that is damaged.
    if (gunzip.bytesWritten < meant) throw new Error('there are bytes after its last whole member');
  } catch (cause) {
    if (isMillraceError(cause)) throw cause;
    const message = `${path} is a gzip file that is damaged or cut short (${messageOf(cause)}). Fetch or write it again.`;
    throw new MillraceError('IO_FAILED', message, { file: path, cause });
  } finally {
    feed.destroy();
    gunzip.destroy();
  }
}
