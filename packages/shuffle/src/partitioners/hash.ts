import type { Partitioner } from '@millrace/core';
import { openArena } from '../own-heap.ts';
import { checkCount } from '../partition-checks.ts';
import { bytesOfKey } from './key-bytes.ts';

/** Scales a hash to `n`. That takes its high bits, and leaves the low ones to the hash table on the far side. */
function scale(hash: number, n: number): number {
  return ((hash >>> 0) * 2 ** -32 * n) | 0;
}

function hashOf(key: Uint8Array): number {
  const arena = openArena();
  const [bytes, words] = [arena.u8(key.length), arena.i32(3)];
  bytes.set(key);
  words.set([bytes.byteOffset, bytes.byteOffset + key.length]);
  arena.kernels.hashKeys(words.byteOffset, words.byteOffset + 4, 1, words.byteOffset + 8);
  const hash = words[2];
  arena.close();
  return hash;
}

/** Sends equal keys to the same partition, and spreads different ones evenly. An array is a key of several parts. */
export function hashPartitioner(): Required<Partitioner> {
  return {
    partition(key, n) {
      checkCount(n);
      return scale(hashOf(bytesOfKey(key)), n);
    },
    assign({ hashes, length }, n, out) {
      for (let i = 0; i < length; i++) out[i] = scale(hashes[i], n);
    },
  };
}
