import { KeyEncoder } from '@millrace/codec';
import { type Arena, sliceSpans } from '@millrace/columns';
import {
  BATCH_ROWS,
  type Batches,
  type KeySample,
  type Order,
  type Ref,
  type SortedKeys,
  type Sorter,
  type Workspace,
} from '@millrace/core';
import { shortenKeys } from './shorten-keys.ts';

/** A prefix of a key is as valid a bound as the whole of it. */
const LONGEST_KEY = 1024;

/**
 * Keys end to end in the WebAssembly heap. As strings, a large sort's sample would grow V8's heap for the whole job.
 */
class KeptKeys {
  length = 0;
  readonly #arena: Arena;
  #bytes: Uint8Array;
  /** Key `i` lies from `bounds[i]` to `bounds[i + 1]` in `bytes`. */
  readonly #bounds: Int32Array;

  constructor(arena: Arena, most: number) {
    this.#arena = arena;
    this.#bytes = arena.u8(0);
    this.#bounds = arena.i32(most + 1).fill(0, 0, 1);
  }

  add(address: number, size: number): void {
    const at = this.#bounds[this.length];
    this.#bytes = this.#arena.grown(this.#bytes, at + size);
    this.#arena.heap.move(this.#bytes.byteOffset + at, address, size);
    this.#bounds[++this.length] = at + size;
  }

  dropEveryOther(): void {
    const { length } = this;
    const bounds = this.#bounds;
    this.length = 0;
    for (let i = 0; i < length; i += 2) this.add(this.#bytes.byteOffset + bounds[i], bounds[i + 1] - bounds[i]);
  }

  /** Gives the keys in order, in memory that can be sent to another thread. */
  sorted(sorter: Sorter): SortedKeys {
    const { length } = this;
    const keys = { bytes: new Uint8Array(this.#bounds[length]), bounds: new Int32Array(length + 1) };
    const addresses = this.#bounds;
    for (let i = 0; i <= length; i++) addresses[i] += this.#bytes.byteOffset;
    const spans = { data: this.#arena.heap.bytes, start: addresses, end: addresses.subarray(1) };
    for (let from = 0; from < length; from += BATCH_ROWS) {
      const to = Math.min(length, from + BATCH_ROWS);
      const part = sliceSpans(spans, from, to);
      sorter.add(part, part, to - from);
    }
    for (let count = 0, next = sorter.next(); next; next = sorter.next()) {
      const { data, start, end } = next.rows;
      for (let row = 0; row < next.length; row++, count++) {
        keys.bytes.set(data.subarray(start[row], end[row]), keys.bounds[count]);
        keys.bounds[count + 1] = keys.bounds[count] + end[row] - start[row];
      }
    }
    return keys;
  }
}

/** Takes keys from all over the input, between `wanted` and twice as many if it has enough. */
export async function sampleKeys(
  input: Batches,
  order: Order<Ref>,
  wanted: number,
  workspace: Workspace<Arena>,
): Promise<KeySample> {
  const encoder = new KeyEncoder(workspace.arena, order);
  const kept = new KeptKeys(workspace.arena, 2 * wanted);
  let rows = 0;
  let stride = 1;
  let next = 0;
  let seed = 1;
  for await (const batch of input) {
    if (next < rows + batch.length) {
      const { start, end } = encoder.bytes(batch);
      while (next < rows + batch.length) {
        const row = next - rows;
        kept.add(start[row], Math.min(end[row] - start[row], LONGEST_KEY));
        if (kept.length >= 2 * wanted) {
          kept.dropEveryOther();
          stride *= 2;
        }
        // Random steps, of `stride` on average, avoid aliasing with periodic input.
        seed = (seed * 48271) % 0x7fffffff;
        next += 1 + (seed % (2 * stride - 1));
      }
    }
    rows += batch.length;
  }
  // Sorting here leaves the calling thread only a merge.
  return { kind: 'sample', rows, keys: shortenKeys(kept.sorted(workspace.sorter())) };
}
