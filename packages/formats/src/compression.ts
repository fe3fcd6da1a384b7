import type { Arena } from '@millrace/columns';
import { type Block, isMillraceError, KiB, MiB, MillraceError, messageOf } from '@millrace/core';
import type { ByteSource, Chunks } from './reading/byte-source.ts';

/** Both formats allow separately compressed pieces to be concatenated. */
export type Compression = 'gzip' | 'zstd';

/** Each piece starts with an empty dictionary, so it should not be small. */
export const PIECE_BYTES = MiB;

/** How many bytes `compressionOfBytes` needs. */
export const MAGIC_BYTES = 4;

export function compressionOfPath(path: string): Compression | undefined {
  return /\.gz$/i.test(path) ? 'gzip' : /\.zst$/i.test(path) ? 'zstd' : undefined;
}

export function compressionOfBytes(first: Buffer): Compression | undefined {
  if (first[0] === 0x1f && first[1] === 0x8b) return 'gzip';
  const magic = first.length < MAGIC_BYTES ? 0 : first.readUInt32LE();
  // A stream may begin with one of sixteen kinds of skippable frame, as those of `pzstd` do.
  return magic === 0xfd2fb528 || magic >>> 4 === 0x184d2a5 ? 'zstd' : undefined;
}

/** One gzip member, or one Zstandard frame. */
export async function compress(blocks: readonly Uint8Array[], compression: Compression): Promise<Block> {
  const bytes = Buffer.concat(blocks);
  if (compression === 'zstd') return (await (await import('@millrace/compression')).zstdCompressor())(bytes);
  return (await import('node:zlib')).gzipSync(bytes, { chunkSize: PIECE_BYTES / 4 });
}

function damaged(path: string, kind: string, cause: unknown): unknown {
  if (isMillraceError(cause)) return cause;
  const message = `${path} is a ${kind} file that is damaged or cut short (${messageOf(cause)}). Fetch or write it again.`;
  return new MillraceError('IO_FAILED', message, { file: path, cause });
}

/** Decompresses every frame, in the kernels. */
export async function* unzstdChunks(source: ByteSource, parent: Arena, path: string): Chunks {
  const { DecompressingReader } = await import('@millrace/compression');
  const arena = parent.child();
  try {
    const reader = new DecompressingReader(arena, 'zstd', source);
    const room = arena.u8(256 * KiB);
    for (let count = await reader.read(room); count > 0; count = await reader.read(room))
      yield Buffer.from(room.subarray(0, count));
  } catch (cause) {
    throw damaged(path, 'Zstandard', cause);
  } finally {
    arena.close();
    await source.close();
  }
}

/** Inflates every member, on Node's thread pool and only a little ahead of the reader. */
export async function* gunzipChunks(chunks: Chunks, path: string): Chunks {
  const [{ createGunzip }, { Readable }] = await Promise.all([import('node:zlib'), import('node:stream')]);
  const gunzip = createGunzip({ chunkSize: 256 * KiB });
  let fed = 0;
  /** The end of the last byte that is not zero padding. */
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
    throw damaged(path, 'gzip', cause);
  } finally {
    feed.destroy();
    gunzip.destroy();
  }
}
