export interface Random {
  /** A whole number from 0 to `limit - 1`. */
  below(limit: number): number;
  chance(probability: number): boolean;
  /** One of `choices`. It is `undefined` if there are none. */
  pick<T>(choices: readonly T[]): T;
  /** From one to `most` different ones, in any order. */
  some<T>(choices: readonly T[], most: number): T[];
}

/** A counter passed through MurmurHash3's finalizer, so neighbouring seeds give unrelated draws. */
export function seededRandom(seed: number): Random {
  let state = Math.imul(seed, 0x2c1b3c6d);
  const next = () => {
    state = (state + 0x9e3779b9) | 0;
    let bits = Math.imul(state ^ (state >>> 16), 0x85ebca6b);
    bits = Math.imul(bits ^ (bits >>> 13), 0xc2b2ae35);
    return ((bits ^ (bits >>> 16)) >>> 0) / 2 ** 32;
  };
  const below = (limit: number) => Math.floor(next() * limit);
  return {
    below,
    chance: (probability) => next() < probability,
    pick: (choices) => choices[below(choices.length)],
    some(choices, most) {
      const left = [...choices];
      return Array.from(
        { length: Math.min(left.length, 1 + below(most)) },
        () => left.splice(below(left.length), 1)[0],
      );
    },
  };
}
