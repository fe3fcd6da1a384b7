import type { Entries } from '@millrace/codec';
import type { Arena, Scratch } from '@millrace/columns';
import { type Column, TYPES } from '@millrace/core';
import { type Update, updateWords } from './updates.ts';

/** Where a kernel finds one accumulator's state for each row: the first group's, the stride in bytes, and the groups. */
type Whereabouts = readonly [states: number, stride: number, groups: number];

/**
 * A few numbers of state for each group, stored in the hash table's entries. All of a fold's accumulators share an
 * entry, so finding and updating a group costs one cache miss.
 */
export class GroupStates {
  readonly arena: Arena;
  readonly #entries: Entries;
  /** The initial value of each number in a new group's state. */
  readonly #blank = new Map<number, number>();
  /** How many groups have been given their first numbers. */
  #ready = 0;
  #list: Int32Array;

  constructor(entries: Entries) {
    this.arena = entries.arena;
    this.#entries = entries;
    this.#list = this.arena.i32(0);
  }

  /** Adds numbers with these first values to every group, and returns the place of the first. */
  claim(...firsts: number[]): number {
    const place = this.#entries.claim(firsts.length * 8) / 8;
    for (const [i, first] of firsts.entries()) {
      this.#blank.set(place + i, first);
      this.arena.kernels.fillStates(...this.range(place + i, 0, this.#ready), first);
    }
    return place;
  }

  /** Makes sure that there are at least `size` groups. */
  reserve(size: number): void {
    if (size <= this.#ready) return;
    this.#entries.reserve(size);
    for (const [place, first] of this.#blank)
      this.arena.kernels.fillStates(...this.range(place, this.#ready, size), first);
    this.#ready = size;
  }

  clear(): void {
    this.#ready = 0;
  }

  /** Writes updates where a kernel can read them, until the next call, and returns the address. */
  list(updates: readonly Update[]): number {
    const words = updateWords(updates);
    this.#list = this.arena.grown(this.#list, words.length);
    this.#list.set(words);
    return this.#list.byteOffset;
  }

  /** Applies a list of updates to groups that have been looked up already. */
  apply(list: number, groups: Int32Array, length: number): void {
    const { address, stride } = this.#entries;
    this.arena.kernels.applyUpdates(list, address, stride, groups.byteOffset, 0, length);
  }

  at(place: number, groups: Int32Array): Whereabouts {
    return [this.#entries.address + place * 8, this.#entries.stride, groups.byteOffset];
  }

  /** For a kernel that goes through neighbouring groups: the first one's state, the stride in bytes, and how many. */
  range(place: number, from: number, to: number): readonly [states: number, stride: number, count: number] {
    const { address, stride } = this.#entries;
    return [address + from * stride + place * 8, stride, to - from];
  }

  get(group: number, place: number): number {
    return this.#entries.numbers[this.#indexOf(group, place)];
  }

  set(group: number, place: number, value: number): void {
    this.#entries.numbers[this.#indexOf(group, place)] = value;
  }

  add(group: number, place: number, value: number): void {
    this.#entries.numbers[this.#indexOf(group, place)] += value;
  }

  /** One place, for a range of groups. */
  column(scratch: Scratch, place: number, from: number, to: number): Column & { kind: 'f64' } {
    const values = scratch.f64(to - from);
    this.arena.kernels.copyStates(...this.range(place, from, to), values.byteOffset);
    return { kind: 'f64', type: TYPES.float64, values };
  }

  #indexOf(group: number, place: number): number {
    return group * (this.#entries.stride >> 3) + place;
  }
}
