import type { Arena } from '@millrace/columns';
import { BATCH_ROWS, type Column, MiB, type Reservation } from '@millrace/core';
import type { Space } from '../../context.ts';

/** A cap for any budget, since a thread's heap must hold the numbers, their next doubling and their sorted copy. */
const MOST_BYTES = 256 * MiB;

/**
 * Numbers in memory, each with its group. Groups are numbered from 0, so one counting pass brings each group's numbers
 * together, which takes a fraction of the time of a sort.
 */
export class GroupedNumbers {
  readonly #arena: Arena;
  readonly #reservation: Reservation;
  readonly #mostBytes: number;
  #groups: Int32Array;
  #values: Float64Array;
  #length = 0;

  constructor({ arena, memory }: Space, name: string) {
    this.#arena = arena.child();
    this.#reservation = memory.reserve(name);
    // The table of groups may take half of the task's share, and a sorter needs room if these turn out too many.
    this.#mostBytes = Math.min(memory.share / 4, MOST_BYTES);
    this.#groups = this.#arena.i32(0);
    this.#values = this.#arena.f64(0);
  }

  /**
   * Takes a column without its nulls, or returns false and takes nothing. It refuses what does not fit, and -0, which a
   * typed array's sort would put before 0.
   */
  add({ values, nulls }: Column & { kind: 'f64' }, groups: Int32Array, length: number): boolean {
    const arena = this.#arena;
    const most = this.#length + length;
    const claim = arena.bytes * (most > this.#values.length ? 2 : 1) + most * 8;
    if (claim > this.#mostBytes || !this.#reservation.resize(claim)) return false;
    this.#groups = arena.grown(this.#groups, most);
    this.#values = arena.grown(this.#values, most);
    const taken = arena.kernels.listGroupedNumbers(
      groups.byteOffset,
      values.byteOffset,
      nulls?.byteOffset ?? 0,
      length,
      this.#groups.byteOffset + this.#length * 4,
      this.#values.byteOffset + this.#length * 8,
    );
    this.#length += Math.max(taken, 0);
    return taken >= 0;
  }

  /** The numbers and their groups in input order, a batch at a time. */
  *parts(): Generator<{ groups: Int32Array; values: Float64Array }> {
    for (let from = 0; from < this.#length; from += BATCH_ROWS) {
      const to = Math.min(from + BATCH_ROWS, this.#length);
      yield { groups: this.#groups.subarray(from, to), values: this.#values.subarray(from, to) };
    }
  }

  /** All the numbers, ordered by group and then by input order. The array is valid until `close`. */
  byGroup(groupCount: number): Float64Array {
    const arena = this.#arena;
    const ordered = arena.f64(this.#length);
    const places = arena.allocate(groupCount * 4);
    const [groups, values] = [this.#groups.byteOffset, this.#values.byteOffset];
    arena.kernels.orderNumbersByGroup(groups, values, this.#length, groupCount, places, ordered.byteOffset);
    for (const address of [places, groups, values]) arena.free(address);
    this.#reservation.resize(arena.bytes);
    return ordered;
  }

  close(): void {
    this.#arena.close();
    this.#reservation.close();
  }
}
