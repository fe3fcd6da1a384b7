/** Sampled keys, each of which stands for `weight` rows. */
export interface WeightedKeys {
  readonly keys: readonly Uint8Array[];
  readonly weight: number;
}

/** The last key of each partition but the last, so that each gets about as many rows. A hot key may be several of them. */
export function rangeBounds(samples: readonly WeightedKeys[], partitions: number): Uint8Array[] {
  // As Latin-1 strings, keys compare as their bytes do, without a native call for each comparison.
  const text = (key: Uint8Array) => Buffer.from(key.buffer, key.byteOffset, key.length).toString('latin1');
  const sorted = samples
    .flatMap(({ keys, weight }) => keys.map((key) => ({ key, text: text(key), weight })))
    .sort((a, b) => (a.text < b.text ? -1 : Number(a.text > b.text)));
  const step = sorted.reduce((sum, { weight }) => sum + weight, 0) / partitions;
  const bounds: Uint8Array[] = [];
  let rows = 0;
  for (const { key, weight } of sorted) {
    rows += weight;
    while (bounds.length < partitions - 1 && rows >= (bounds.length + 1) * step) bounds.push(key);
  }
  return bounds;
}
