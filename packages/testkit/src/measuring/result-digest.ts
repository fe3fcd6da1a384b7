const BUCKETS = 2 ** 16;
const TOLERANCE = 1e-9;

/**
 * A result in constant space, to be compared with another. A row falls into a bucket by the hash of its exact cells.
 * Its inexact numbers, whose last bits depend on the order in which they were added up, are summed there, each with a
 * weight that depends on its row and its place.
 */
export class ResultDigest {
  rows = 0;
  readonly #hashes = new Int32Array(BUCKETS);
  readonly #sums = new Float64Array(BUCKETS);
  readonly #magnitudes = new Float64Array(BUCKETS);
  readonly #leastMagnitude: number;

  /** A number that is nearer to 0 than `leastMagnitude` may be off by as much as one of that size. */
  constructor(leastMagnitude = 0) {
    this.#leastMagnitude = leastMagnitude;
  }

  add(hash: number, inexact: readonly number[]): void {
    const bucket = hash >>> 16;
    this.rows++;
    this.#hashes[bucket] += mix(hash, -1);
    for (const [place, value] of inexact.entries()) {
      const own = mix(hash, place);
      if (Number.isNaN(value)) {
        this.#hashes[bucket] += own;
        continue;
      }
      const weight = 1 + (own >>> 0) / 2 ** 32;
      this.#sums[bucket] += weight * value;
      this.#magnitudes[bucket] += weight * Math.max(this.#leastMagnitude, Math.abs(value));
    }
  }

  agreesWith(other: ResultDigest): boolean {
    const isClose = (sum: number, i: number) =>
      Object.is(sum, other.#sums[i]) || Math.abs(sum - other.#sums[i]) <= TOLERANCE * this.#magnitudes[i];
    return (
      this.rows === other.rows &&
      this.#hashes.every((hash, i) => hash === other.#hashes[i]) &&
      this.#sums.every(isClose)
    );
  }
}

/** Adds a 32-bit integer to a hash. */
export function mix(hash: number, value: number): number {
  const product = Math.imul(hash ^ value, 0x9e3779b1);
  return (product ^ (product >>> 15)) + 1;
}
