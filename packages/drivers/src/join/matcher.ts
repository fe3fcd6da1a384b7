import { type Arena, gatherBatch, Scratch, selectBatch } from '@millrace/columns';
import { BATCH_ROWS, type Batch } from '@millrace/core';
import type { PairOutput } from './pair-output.ts';
import type { Kept } from './roles.ts';

/** Build rows that can be found by the number of their key. */
export interface BuildRows {
  readonly keyCount: number;
  /** The rows of key `k` are at the places from `bounds[k]` to `bounds[k + 1]`. Without it, its one row is at `k`. */
  readonly bounds: Int32Array | undefined;
  /** The rows at some places, lent until the next call. It may overwrite `places`. */
  take(places: Int32Array, count: number): Batch;
}

/**
 * The part of a join that all strategies share. A strategy finds `numbers`: for each probe row, its key's number on the
 * build side, or -1. This class turns those into output rows, a column at a time.
 */
export class Matcher {
  readonly #arena: Arena;
  readonly #output: PairOutput;
  readonly #buildIsLeft: boolean;
  readonly #scratch: Scratch;
  readonly #from: Int32Array;
  readonly #to: Int32Array;
  readonly #rows: Int32Array;
  readonly #places: Int32Array;
  readonly #numbers: Int32Array;
  #marks: Uint8Array;

  constructor(arena: Arena, output: PairOutput, buildIsLeft: boolean) {
    this.#arena = arena;
    this.#output = output;
    this.#buildIsLeft = buildIsLeft;
    this.#scratch = new Scratch(arena);
    this.#from = arena.i32(BATCH_ROWS);
    this.#to = arena.i32(BATCH_ROWS);
    this.#rows = arena.i32(BATCH_ROWS);
    this.#places = arena.i32(BATCH_ROWS);
    this.#numbers = arena.i32(BATCH_ROWS);
    this.#marks = arena.u8(BATCH_ROWS);
  }

  /** Each probe row with each build row of its key. */
  *pairs(probe: Batch, numbers: Int32Array, build: BuildRows): Generator<Batch> {
    for (const count of this.#expand(numbers, probe.length, build.bounds)) {
      const oneEach = !build.bounds && count === probe.length;
      yield* this.#give(oneEach ? probe : this.#gather(probe, count), build.take(this.#places, count), count);
    }
  }

  /** Each probe row that has a number, or each of all if there are none, with every row of `build`. */
  *product(probe: Batch, numbers: Int32Array | undefined, build: Batch): Generator<Batch> {
    this.#from.fill(0, 0, probe.length);
    for (let row = 0; row < probe.length; row++) this.#to[row] = numbers && numbers[row] < 0 ? 0 : build.length;
    for (const count of this.#expandRanges(probe.length)) {
      yield* this.#give(this.#gather(probe, count), gatherBatch(this.#scratch, build, this.#places, count), count);
    }
  }

  /** The probe rows that have a match, or those that have none, lent until the matcher's next call. */
  pick(probe: Batch, numbers: Int32Array, matched: boolean): Batch | undefined {
    const { kernels } = this.#arena;
    const count = kernels.pickMatched(numbers.byteOffset, probe.length, Number(matched), this.#rows.byteOffset);
    if (count === 0) return undefined;
    return count === probe.length ? probe : this.#gather(probe, count);
  }

  /** The result for the probe rows that come out without a partner. */
  keptProbeRows(probe: Batch, numbers: Int32Array, kept: Kept): Iterable<Batch> {
    const rows = kept === 'none' ? undefined : this.pick(probe, numbers, kept === 'matched');
    return rows ? this.probeAlone(rows) : [];
  }

  probeAlone(probe: Batch): Iterable<Batch> {
    return this.#give(probe, null, probe.length);
  }

  buildAlone(build: Batch): Iterable<Batch> {
    return this.#give(null, build, build.length);
  }

  /** Starts on a new build side, none of whose keys has been matched. A key's mark is at its number plus one. */
  clearMarks(keyCount: number): void {
    this.#marks = this.#arena.grown(this.#marks, keyCount + 1).fill(0, 0, keyCount + 1);
  }

  mark(numbers: Int32Array, count: number): void {
    this.#arena.kernels.markMatched(numbers.byteOffset, count, this.#marks.byteOffset + 1);
  }

  isKept(key: number, kept: Kept): boolean {
    return kept === (this.#marks[key + 1] ? 'matched' : 'unmatched');
  }

  /** The result for the build rows that come out without a partner, once all probe rows have left their marks. */
  *keptBuildRows(build: BuildRows, kept: Kept): Generator<Batch> {
    for (let first = 0; kept !== 'none' && first < build.keyCount; first += BATCH_ROWS) {
      const keys = Math.min(BATCH_ROWS, build.keyCount - first);
      for (let i = 0; i < keys; i++) this.#numbers[i] = this.isKept(first + i, kept) ? first + i : -1;
      for (const count of this.#expand(this.#numbers, keys, build.bounds)) {
        yield* this.buildAlone(build.take(this.#places, count));
      }
    }
  }

  /** Fills `#rows` and `#places` with a batch of pairs at a time, and gives their count. */
  #expand(numbers: Int32Array, length: number, bounds: Int32Array | undefined): Iterable<number> {
    const { kernels } = this.#arena;
    if (!bounds) {
      const count = kernels.pickMatched(numbers.byteOffset, length, 1, this.#rows.byteOffset);
      kernels.gatherInts(numbers.byteOffset, this.#rows.byteOffset, count, this.#places.byteOffset);
      return count > 0 ? [count] : [];
    }
    // Gathering gives 0 for -1, so a row without a match gets an empty range.
    kernels.gatherInts(bounds.byteOffset, numbers.byteOffset, length, this.#from.byteOffset);
    kernels.gatherInts(bounds.byteOffset + 4, numbers.byteOffset, length, this.#to.byteOffset);
    return this.#expandRanges(length);
  }

  *#expandRanges(length: number): Generator<number> {
    const [from, to, rows, places] = [this.#from, this.#to, this.#rows, this.#places].map((array) => array.byteOffset);
    for (let first = 0, count = BATCH_ROWS; count === BATCH_ROWS; ) {
      count = this.#arena.kernels.expandRanges(from, to, first, length, BATCH_ROWS, rows, places);
      if (count === 0) return;
      first = this.#rows[count - 1];
      yield count;
    }
  }

  /** No value is copied, so a column that nothing later reads costs nothing. */
  #gather(probe: Batch, count: number): Batch {
    this.#scratch.reset();
    return selectBatch(this.#scratch, probe, this.#rows, count);
  }

  #give(probe: Batch | null, build: Batch | null, length: number): Iterable<Batch> {
    return this.#buildIsLeft ? this.#output.pairs(build, probe, length) : this.#output.pairs(probe, build, length);
  }
}
