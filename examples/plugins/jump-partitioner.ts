// Jump consistent hashing, after Lamping and Veach: going from n partitions to n + 1 moves only 1 key in n + 1, and only
// to the new partition. With `--plugin examples/plugins/jump-partitioner.ts`, a job can say
//   visits.partitionCustom('jump', 'user', 12).write('shards/')
import { crc32 } from 'node:zlib';
import { definePlugin } from 'millrace';

/** For keys that are text or numbers. */
export function jump(key: unknown, n: number): number {
  let state = crc32(String(key));
  let partition = 0;
  // The key seeds a random walk over the partition counts at which it would move. The last below n is its place.
  for (let next = 0; next < n; ) {
    partition = next;
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    next = Math.floor(((partition + 1) * 2 ** 32) / (state + 1));
  }
  return partition;
}

export default definePlugin({ partitioners: { jump } });
