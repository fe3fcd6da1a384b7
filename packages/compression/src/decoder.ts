/** Thrown when compressed bytes cannot be read. The message says why, and the catcher adds where. */
export class CompressionError extends Error {
  override readonly name = 'CompressionError';
}

export const damaged = (codec: string) => new CompressionError(`its ${codec} data is damaged`);
export const cutShort = () => new CompressionError('its compressed data ends early');

/** Addresses on the heap. A decoder moves `from` and `to` on. */
export interface Flow {
  from: number;
  fromEnd: number;
  /** The oldest output that is still there for matches to repeat. */
  first: number;
  to: number;
  toEnd: number;
}

/** A Zstandard block, with the headers around it. */
export const USUAL_STEP = 2 ** 17 + 32;

/** Decodes a stream in steps, and can stop between any two. */
export interface Decoder {
  /** How much of its output must be kept before `to`. */
  readonly history: number;
  /** The most that it reads or writes in one step. It may grow as it runs. */
  readonly longestStep: number;
  /** Whether the input could end here. */
  readonly isWhole: boolean;
  /** Takes steps until the output reaches `goal`, or the input has no whole step left. */
  run(flow: Flow, goal: number): void;
}
