import { KeyEncoder } from '@millrace/codec';
import type { Arena } from '@millrace/columns';
import { ascending, BATCH_ROWS, type Batch, type Ref, type Spans } from '@millrace/core';

/** The runs of equal keys in a batch, lent until the next is looked at. */
export interface Runs {
  /** Each row's key. */
  readonly keys: Spans;
  /** Run `i` is the rows from `bounds[i]` to `bounds[i + 1]`. */
  readonly bounds: Int32Array;
  readonly count: number;
  /** Whether the first run continues the key that was last remembered. */
  readonly continues: boolean;
}

/** Finds where groups begin in a stream in which equal keys arrive together. */
export class BoundsFinder {
  /** A copy of one key, which outlives its batch. */
  readonly remembered: Spans;
  readonly #arena: Arena;
  readonly #encoder: KeyEncoder;
  readonly #bounds: Int32Array;
  #copy: Uint8Array;
  #remembers = false;

  constructor(arena: Arena, key: readonly Ref[]) {
    this.#arena = arena;
    this.#encoder = new KeyEncoder(arena, ascending(key));
    this.#bounds = arena.i32(BATCH_ROWS + 1);
    this.#copy = arena.u8(64);
    this.remembered = { data: arena.heap.bytes, start: arena.i32(1), end: arena.i32(1) };
  }

  find(batch: Batch): Runs {
    const { kernels } = this.#arena;
    const keys = this.#encoder.bytes(batch);
    const bounds = this.#bounds;
    const count = kernels.findGroupBounds(keys.start.byteOffset, keys.end.byteOffset, batch.length, bounds.byteOffset);
    const { start, end } = this.remembered;
    const continues = this.#remembers && kernels.compareGroupKeys(start[0], end[0], keys.start[0], keys.end[0]) === 0;
    return { keys, bounds, count, continues };
  }

  remember(keys: Spans, row: number): void {
    const length = keys.end[row] - keys.start[row];
    this.#copy = this.#arena.grown(this.#copy, length);
    keys.data.copyWithin(this.#copy.byteOffset, keys.start[row], keys.end[row]);
    this.remembered.start[0] = this.#copy.byteOffset;
    this.remembered.end[0] = this.#copy.byteOffset + length;
    this.#remembers = true;
  }
}
