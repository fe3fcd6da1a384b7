import { type Arena, KeyEncoder } from '@millrace/codec';
import type { Batches, Order, Ref } from '@millrace/core';
import type { KeySample } from './task.ts';

/** A prefix of a key is as valid a bound as the whole of it. */
const LONGEST_KEY = 1024;

/** Takes keys from all over the input, between `wanted` and twice as many if it has enough. */
export async function sampleKeys(input: Batches, order: Order<Ref>, wanted: number, arena: Arena): Promise<KeySample> {
  const encoder = new KeyEncoder(arena, order);
  let keys: string[] = [];
  let rows = 0;
  let stride = 1;
  let next = 0;
  let seed = 1;
  for await (const batch of input) {
    if (next < rows + batch.length) {
      const { data, start, end } = encoder.bytes(batch);
      const bytes = Buffer.from(data.buffer, data.byteOffset, data.length);
      while (next < rows + batch.length) {
        const row = next - rows;
        keys.push(bytes.toString('latin1', start[row], Math.min(end[row], start[row] + LONGEST_KEY)));
        if (keys.length >= 2 * wanted) {
          keys = keys.filter((_, i) => i % 2 === 0);
          stride *= 2;
        }
        // Uneven steps, of `stride` on average, keep out of step with input that repeats itself.
        seed = (seed * 48271) % 0x7fffffff;
        next += 1 + (seed % (2 * stride - 1));
      }
    }
    rows += batch.length;
  }
  // The calling thread is then left with only merging them.
  return { kind: 'sample', rows, keys: keys.sort() };
}
