import { copyBytes } from '@millrace/columns';
import type { InputFile } from '@millrace/core';
import { ioFailed } from './io-failed.ts';

/** A stream of chunks that can be read only once. */
export interface Chunks<Chunk = Uint8Array> {
  next(): Promise<IteratorResult<Chunk>>;
  /** Stops the stream. A `next` may still be pending. */
  stop(): unknown;
}

/** By their keys, the streams that have only been looked at, each with the bytes that were read from it and put back. */
const peeked = new WeakMap<object, { readonly chunks: Chunks; readonly putBack: Uint8Array[] }>();

/** Opens what can be read only once. With `peek`, whoever opens the same `key` next still gets all of it. */
export function openChunks(path: string, key: object, begin: () => Chunks, peek: boolean): InputFile {
  const stream = peeked.get(key) ?? { chunks: begin(), putBack: [] };
  if (peek) peeked.set(key, stream);
  else peeked.delete(key);
  const { chunks, putBack } = stream;
  const ahead = peek ? [...putBack] : putBack;
  let closed = false;
  return {
    async read(into) {
      while (ahead.length === 0) {
        const next = await chunks.next().catch((cause) => {
          throw ioFailed('read', path, cause);
        });
        if (next.done) return 0;
        if (next.value.length === 0) continue;
        // The stream may use its buffer again.
        if (peek) putBack.push(Buffer.from(next.value));
        ahead.push(next.value);
      }
      if (closed) return 0;
      const length = Math.min(ahead[0].length, into.length);
      copyBytes(ahead[0].subarray(0, length), into, 0);
      if (length < ahead[0].length) ahead[0] = ahead[0].subarray(length);
      else ahead.shift();
      return length;
    },
    close() {
      closed = true;
      if (!peek) chunks.stop();
    },
  };
}
