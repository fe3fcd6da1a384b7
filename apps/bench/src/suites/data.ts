import { Arena, BatchBuilder, Heap } from '@millrace/columns';
import { BATCH_ROWS, type Batch, type Order, type Ref } from '@millrace/core';

export const DISTRIBUTIONS = ['uniform', 'zipf', 'hot key'] as const;
export type Distribution = (typeof DISTRIBUTIONS)[number] | 'ascending';

export const BUDGETS = ['in memory', 'spilling'] as const;

export const BY_KEY: Order<Ref> = [{ by: { kind: 'field', name: 'key' }, descending: false }];

/** About what a row of `rowsOf` takes when it is encoded. */
export const ROW_BYTES = 100;

/** Keys from 0 to `distinct - 1`, the same on every run. With `hot key`, half of them are 0. */
export function keysOf(distribution: Distribution, count: number, distinct = count): Int32Array {
  let state = 1;
  const random = () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
  const draw = {
    uniform: () => random() * distinct,
    // Key k comes about in proportion to 1 / (k + 1).
    zipf: () => (distinct + 1) ** random() - 1,
    'hot key': () => (random() < 0.5 ? 0 : random() * distinct),
    ascending: (i: number) => (i * distinct) / count,
  }[distribution];
  return Int32Array.from({ length: count }, (_, i) => draw(i));
}

export const keyText = (key: number) => `user-${String(key).padStart(8, '0')}`;

function rowsOf(keys: Int32Array, first = 0) {
  return Array.from(keys, (key, i) => ({
    id: first + i,
    key: keyText(key),
    text: `row ${first + i} `.padEnd(72, '.'),
  }));
}

export const heap = new Heap();

let held: { name: string; arena: Arena; batches: Batch[] } | undefined;

/** Rows as batches on the heap, valid until others are asked for. Neighbouring cells mostly want the same ones. */
export function batchesOf(distribution: Distribution, count: number): Batch[] {
  const name = `${count} ${distribution}`;
  if (held?.name === name) return held.batches;
  held?.arena.close();
  const arena = new Arena(heap);
  const keys = keysOf(distribution, count);
  const batches: Batch[] = [];
  for (let first = 0; first < count; first += BATCH_ROWS) {
    const builder = new BatchBuilder(arena, 'the benchmark');
    for (const row of rowsOf(keys.subarray(first, first + BATCH_ROWS), first)) builder.push(row);
    batches.push(builder.finish());
  }
  held = { name, arena, batches };
  return batches;
}

/** Folds a number into a digest that depends on order. */
export const mix = (digest: number, value: number) => (Math.imul(digest ^ value, 0x9e3779b1) + (digest >>> 15)) | 0;

export function mixBytes(digest: number, bytes: Uint8Array, start = 0, end = bytes.length): number {
  let mixed = mix(digest, end - start);
  for (let at = start; at < end; at++) mixed = mix(mixed, bytes[at]);
  return mixed;
}

/** The largest part over the mean one. */
export function balanceOf(sizes: Float64Array): number {
  return (sizes.reduce((a, b) => Math.max(a, b)) * sizes.length) / sizes.reduce((a, b) => a + b);
}
