import { KEY_TAG } from '@millrace/codec';
import type { Partitioner } from '@millrace/core';

const NOT_TEXT = "The partitioner 'hadoop' takes a key that is one string.";

/** Java's bytes are signed. `excess` is what has been added to each. */
function partitionOf(bytes: Uint8Array, start: number, end: number, excess: number, n: number): number {
  let hash = 1;
  for (let at = start; at < end; at++) hash = ((hash << 5) - hash + (((bytes[at] - excess) << 24) >> 24)) | 0;
  return (hash & 0x7fffffff) % n;
}

/** Puts a string where Hadoop's `HashPartitioner` puts the same `Text`, so that parts line up with a cluster's. */
export function hadoopPartitioner(): Required<Partitioner> {
  return {
    partition(key, n) {
      if (typeof key !== 'string') throw new TypeError(NOT_TEXT);
      const bytes = Buffer.from(key);
      return partitionOf(bytes, 0, bytes.length, 0, n);
    },
    assign({ bytes: { data, start, end }, length }, n, out) {
      // A string's key is its tag, its bytes with 1 added to each, and 0. No string needs to be made of it.
      for (let i = 0; i < length; i++) {
        if (data[start[i]] !== KEY_TAG.string || data.indexOf(KEY_TAG.end, start[i]) !== end[i] - 1) {
          throw new TypeError(NOT_TEXT);
        }
        out[i] = n === 1 ? 0 : partitionOf(data, start[i] + 1, end[i] - 1, 1, n);
      }
    },
  };
}
