import type { Arena, Scratch } from '@millrace/codec';
import { type Batch, type Column, KiB, NULL } from '@millrace/core';

/** One aggregator's state for every group of a table. In each call, row `i` belongs to the group `groups[i]`. */
export interface Accumulator {
  /** How many columns a combiner needs to pass its state on. */
  readonly stateWidth: number;
  readonly heapBytes: number;
  /** Makes room for `size` groups. With 0, it forgets them all. */
  resize(size: number): void;
  /** `input` is what its selector gives, if it has one. */
  add(input: Column, groups: Int32Array, batch: Batch): void;
  merge(states: readonly Column[], groups: Int32Array, length: number): void;
  states(scratch: Scratch, from: number, to: number): Column[];
  /** Called for one range of groups after another, in order. */
  results(scratch: Scratch, from: number, to: number): Column;
  /** Where results can be large: an end for the range that starts at `from`, at most `to`. */
  endOfRange?(from: number, to: number): number;
}

/** What errors call an aggregator. */
export interface AggregatorName {
  readonly operator: string;
  /** Such as `sum('price')`. */
  readonly call: string;
  /** The field of the result that it makes. */
  readonly field: string;
}

/** States of more bytes than this do not stay in a core's own cache. */
const CACHED_BYTES = 512 * KiB;

/** A few numbers for each group, side by side so that an update touches one cache line. */
export class GroupNumbers {
  values: Float64Array;
  readonly #arena: Arena;
  readonly #width: number;
  readonly #first: number;
  #size = 0;

  /** A new group's first number is `first`, and the others are 0. */
  constructor(arena: Arena, width: number, first = 0) {
    this.#arena = arena;
    this.#width = width;
    this.#first = first;
    this.values = arena.f64(0);
  }

  resize(size: number): void {
    const width = this.#width;
    const values = this.#arena.grown(this.values, size * width).fill(0, this.#size * width, size * width);
    if (!Object.is(this.#first, 0))
      for (let group = this.#size; group < size; group++) values[group * width] = this.#first;
    this.values = values;
    this.#size = size;
  }

  /** The states' address, for a kernel that is about to update these groups, which it brings into cache. */
  fetch(groups: Int32Array, length: number): number {
    const address = this.values.byteOffset;
    if (this.#size * this.#width * 8 > CACHED_BYTES)
      this.#arena.kernels.touchStates(address, groups.byteOffset, this.#width, length);
    return address;
  }

  /** One of the numbers, for a range of groups. */
  column(scratch: Scratch, place: number, from: number, to: number): Column {
    const values = scratch.f64(to - from);
    for (let group = from; group < to; group++) values[group - from] = this.values[group * this.#width + place];
    return { kind: 'f64', values };
  }
}

/** A column of the numbers that `result` gives for a range of groups. */
export function numberColumn(
  scratch: Scratch,
  from: number,
  to: number,
  result: (group: number) => number | null,
): Column {
  const values = scratch.f64(to - from);
  let nulls: Uint8Array | undefined;
  for (let group = from; group < to; group++) {
    const value = result(group);
    if (value !== null) {
      values[group - from] = value;
    } else {
      nulls ??= scratch.u8(to - from).fill(0);
      nulls[group - from] = NULL;
    }
  }
  return { kind: 'f64', values, nulls };
}
