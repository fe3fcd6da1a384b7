import type { Arena, Scratch } from '@millrace/codec';
import { type Column, KiB } from '@millrace/core';

/** States of more bytes than this do not stay in a core's own cache. */
const CACHED_BYTES = 512 * KiB;
const NUMBERS_IN_LINE = 8;

/** Where a kernel finds one accumulator's state for each row: the first group's, the stride in bytes, and the groups. */
type Whereabouts = readonly [states: number, stride: number, groups: number];

/**
 * A row of numbers for each group, which all of a fold's accumulators share, so that updating a group costs one cache
 * miss however many there are. Each accumulator claims its places in the row before the first group comes.
 */
export class GroupStates {
  readonly arena: Arena;
  #values: Float64Array;
  /** A new group's row. */
  readonly #blank: number[] = [];
  #stride = 0;
  #size = 0;

  constructor(arena: Arena) {
    this.arena = arena;
    this.#values = arena.f64(0);
  }

  /** Adds numbers with these first values to the row, and returns the place of the first. */
  claim(...firsts: number[]): number {
    const width = this.#blank.push(...firsts);
    // A power of two keeps a row from straddling two cache lines.
    this.#stride = width > NUMBERS_IN_LINE ? width : 2 ** Math.ceil(Math.log2(width));
    return width - firsts.length;
  }

  resize(size: number): void {
    const stride = this.#stride;
    this.#values = this.arena.grown(this.#values, size * stride).fill(0, this.#size * stride, size * stride);
    this.#blank.forEach((first, place) => {
      if (!Object.is(first, 0)) this.arena.kernels.fillStates(...this.range(place, this.#size, size), first);
    });
    this.#size = size;
  }

  /** Brings these groups' rows into cache, if they may not be there. */
  touch(groups: Int32Array, length: number): void {
    if (this.#size * this.#stride * 8 > CACHED_BYTES) this.arena.kernels.touchStates(...this.at(0, groups), length);
  }

  at(place: number, groups: Int32Array): Whereabouts {
    return [this.#values.byteOffset + place * 8, this.#stride * 8, groups.byteOffset];
  }

  /** For a kernel that goes through neighbouring groups: the first one's state, the stride in bytes, and how many. */
  range(place: number, from: number, to: number): readonly [states: number, stride: number, count: number] {
    return [this.#values.byteOffset + (from * this.#stride + place) * 8, this.#stride * 8, to - from];
  }

  get(group: number, place: number): number {
    return this.#values[group * this.#stride + place];
  }

  set(group: number, place: number, value: number): void {
    this.#values[group * this.#stride + place] = value;
  }

  add(group: number, place: number, value: number): void {
    this.#values[group * this.#stride + place] += value;
  }

  /** One place, for a range of groups. */
  column(scratch: Scratch, place: number, from: number, to: number): Column & { kind: 'f64' } {
    const values = scratch.f64(to - from);
    this.arena.kernels.copyStates(...this.range(place, from, to), values.byteOffset);
    return { kind: 'f64', values };
  }
}
