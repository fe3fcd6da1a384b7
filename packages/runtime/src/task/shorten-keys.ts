import type { SortedKeys } from '@millrace/core';

/** In a smaller sample, so many rows lie between two neighbours that the ends of their keys may be needed. */
const FEWEST_KEYS = 4096;
/** Extra bytes, which set a key apart from most of its neighbours in other tasks' samples. */
const SPARE_BYTES = 8;

/**
 * Truncates each key of a large sample soon after it differs from both its neighbours. The order is kept. A repeated
 * key stays whole, so that its rows can still be spread over several partitions.
 */
export function shortenKeys(keys: SortedKeys): SortedKeys {
  const { bytes, bounds } = keys;
  const count = bounds.length - 1;
  if (count < FEWEST_KEYS) return keys;
  const cut = new Int32Array(count + 1);
  for (let key = 0, before = 0; key < count; key++) {
    const [start, next] = [bounds[key], bounds[key + 1]];
    const most = key + 1 < count ? Math.min(next - start, bounds[key + 2] - next) : 0;
    let after = 0;
    while (after < most && bytes[start + after] === bytes[next + after]) after++;
    cut[key + 1] = cut[key] + Math.min(next - start, Math.max(before, after) + 1 + SPARE_BYTES);
    before = after;
  }
  const short = new Uint8Array(cut[count]);
  for (let key = 0; key < count; key++) {
    for (let at = cut[key], from = bounds[key]; at < cut[key + 1]; at++) short[at] = bytes[from++];
  }
  return { bytes: short, bounds: cut };
}
