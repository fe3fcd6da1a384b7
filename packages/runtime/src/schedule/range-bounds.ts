import type { KeySample } from '../task/task.ts';

/** Sampled keys, each of which stands for `weight` rows. */
export interface WeightedKeys {
  readonly keys: KeySample['keys'];
  readonly weight: number;
}

/** The last key of each partition but the last, so that each gets about as many rows. A hot key may be several of them. */
export function rangeBounds(samples: readonly WeightedKeys[], partitions: number): Uint8Array[] {
  const sorted = samples
    .flatMap(({ keys, weight }) => keys.map((key) => ({ key, weight })))
    .sort((a, b) => (a.key < b.key ? -1 : Number(a.key > b.key)));
  const step = sorted.reduce((sum, { weight }) => sum + weight, 0) / partitions;
  const bounds: Uint8Array[] = [];
  let rows = 0;
  for (const { key, weight } of sorted) {
    rows += weight;
    while (bounds.length < partitions - 1 && rows >= (bounds.length + 1) * step) {
      bounds.push(new Uint8Array(Buffer.from(key, 'latin1')));
    }
  }
  return bounds;
}
