import { type Arena, copyBytes } from '@millrace/columns';
import { type FileInfo, type InputFile, KiB, MillraceError, type Soon } from '@millrace/core';
import { compressionOfBytes, gunzipChunks, MAGIC_BYTES, unzstdChunks } from '../compression.ts';
import { option } from '../messages.ts';
import type { Syntax } from './syntax.ts';

/** Each chunk belongs to whoever takes it. */
export type Chunks = AsyncGenerator<Uint8Array, void>;

/** Bytes that are read once, in order. */
export interface ByteSource {
  /** Returns how many bytes it read, which is 0 only at the end. */
  read(into: Uint8Array): Soon<number>;
  close(): Soon<unknown>;
}

const CHUNK_BYTES = 64 * KiB;

/** A file's own bytes from `position` on. It leaves the file open. */
export function fileSource(input: InputFile, size: number | null, position: number): ByteSource {
  return {
    async read(into) {
      if (size !== null && position >= size) return 0;
      const count = await input.read(size === null ? into : into.subarray(0, size - position), position);
      position += count;
      return count;
    },
    close() {},
  };
}

function chunkSource(chunks: Chunks | Generator<Uint8Array, void>): ByteSource {
  let rest: Uint8Array = new Uint8Array(0);
  return {
    async read(into) {
      while (rest.length === 0) {
        const next = await chunks.next();
        if (next.done) return 0;
        rest = next.value;
      }
      const count = Math.min(rest.length, into.length);
      copyBytes(rest.subarray(0, count), into, 0);
      rest = rest.subarray(count);
      return count;
    },
    close: () => chunks.return(),
  };
}

export function bytesSource(bytes: Uint8Array): ByteSource {
  return chunkSource(
    (function* () {
      yield bytes;
    })(),
  );
}

async function* chunksOf(first: Uint8Array, source: ByteSource, size: number): Chunks {
  yield first;
  for (;;) {
    const chunk = Buffer.allocUnsafeSlow(size);
    const count = await source.read(chunk);
    if (count === 0) return;
    yield chunk.subarray(0, count);
  }
}

async function* decodeChunks(chunks: Chunks, encoding: string, path: string): Chunks {
  const decoder = new TextDecoder(encoding, { fatal: true });
  const decode = (chunk?: Uint8Array) => {
    try {
      return Buffer.from(decoder.decode(chunk, { stream: chunk !== undefined }));
    } catch (cause) {
      const message = `${path} is not valid ${encoding}. Name the file's own encoding with ${option('encoding')}.`;
      throw new MillraceError('BAD_ENCODING', message, { file: path, cause });
    }
  };
  for await (const chunk of chunks) yield decode(chunk);
  yield decode();
}

/** A file as UTF-8 lines. */
export interface TextSource extends ByteSource {
  /** These are the file's own bytes, so a part of them can be read without what comes before. */
  readonly seekable: boolean;
  readonly compressed: boolean;
}

/** Undoes compression, the encoding and the syntax's own wrapping, where a file has them. */
export async function textSource(
  input: InputFile,
  file: FileInfo,
  encoding: string,
  { recoding }: Pick<Syntax<unknown, unknown>, 'recoding'>,
  arena: Arena,
): Promise<TextSource> {
  const raw = fileSource(input, file.size, 0);
  const magic = Buffer.alloc(MAGIC_BYTES);
  let count = 0;
  for (let more = 1; more > 0 && count < magic.length; count += more) more = await raw.read(magic.subarray(count));
  const compression = compressionOfBytes(magic.subarray(0, count));
  const compressed = compression !== undefined;
  if (!compressed && encoding === 'utf-8' && !recoding && file.size !== null) {
    return { seekable: true, compressed, ...fileSource(input, file.size, 0) };
  }
  let chunks = chunksOf(magic.subarray(0, count), raw, Math.min(CHUNK_BYTES, file.size || CHUNK_BYTES));
  if (compression === 'gzip') chunks = gunzipChunks(chunks, file.path);
  if (compression === 'zstd') chunks = unzstdChunks(chunkSource(chunks), arena, file.path);
  if (encoding !== 'utf-8') chunks = decodeChunks(chunks, encoding, file.path);
  if (recoding) chunks = recoding.recode(chunks, arena, file.path);
  return { ...chunkSource(chunks), seekable: false, compressed };
}
