import { type Arena, flatten, ownColumn, Scratch } from '@millrace/columns';
import type { Reservation, Workspace } from '@millrace/core';
import {
  type Batch,
  type ColumnOf,
  type FlatColumn,
  type KeyRange,
  type KeySummary,
  mostFilterKeys,
  type Ref,
} from '@millrace/core';
import { KeyHasher, keyKindsIn, plainCoding } from './key-codes.ts';
import { widened } from './key-range.ts';

/** However many map tasks share the limit, each may have this many keys. */
const FEWEST_KEYS = 16_384;
/** How much more than its even part of the limit one task may have. */
const SKEW = 4;
/** The range of hashed keys is found in JavaScript, so only for about this many in a stage. */
const MOST_RANGED_KEYS = 200_000;

/** Gathers the keys that one map task writes, for a runtime filter. It gives up on too many, or on a mix of kinds. */
export class KeyCollector {
  readonly #ref: Ref;
  readonly #most: number;
  readonly #reservation: Reservation;
  readonly #scratch: Scratch;
  readonly #hasher: KeyHasher;
  /** The least and the greatest code, unless they are hashes. */
  readonly #extent: Int32Array;
  #kind: Pick<KeySummary, 'coding' | 'keyKind'> | undefined;
  #codes: Int32Array;
  readonly #mostRanged: number;
  /** Null once it is not to be had. */
  #range: KeyRange | null | undefined;
  #count = 0;
  #gaveUp = false;

  /** `maps` is about how many tasks the stage has. */
  constructor({ arena, memory }: Workspace<Arena>, ref: Ref, maps: number) {
    const most = mostFilterKeys(memory.share);
    this.#ref = ref;
    this.#most = Math.min(most, Math.max(FEWEST_KEYS, (most * SKEW) / maps));
    this.#mostRanged = Math.max(FEWEST_KEYS, MOST_RANGED_KEYS / maps);
    this.#reservation = memory.reserve('the keys for a runtime filter');
    this.#scratch = new Scratch(arena);
    this.#hasher = new KeyHasher(arena);
    this.#extent = arena.i32(2);
    this.#extent.set([2 ** 31 - 1, -(2 ** 31)]);
    this.#codes = arena.i32(1024);
  }

  add(batch: Batch): void {
    this.#gaveUp ||=
      !this.#collect(batch) || this.#count > this.#most || !this.#reservation.resize(this.#codes.byteLength);
  }

  /** Null if it gave up. */
  summary(): KeySummary | null {
    if (this.#gaveUp) return null;
    const [least, greatest] = this.#extent;
    const codes = this.#count > 0 ? [this.#codes.slice(0, this.#count)] : [];
    return {
      coding: 'integers',
      keyKind: 0,
      ...this.#kind,
      least,
      greatest,
      count: this.#count,
      codes,
      range: this.#range ?? undefined,
    };
  }

  #collect(batch: Batch): boolean {
    const { length } = batch;
    const scratch = this.#scratch;
    const { arena } = scratch;
    const own = ownColumn(batch, this.#ref);
    if (!own) return false;
    const keyKind = keyKindsIn(arena, own, length);
    if (keyKind === 0) return true;
    scratch.reset();
    const column = flatten(scratch, own, length);
    const codes = scratch.i32(length);
    const coding = (this.#kind?.coding !== 'hashes' && this.#plainCodes(column, length, codes)) || 'hashes';
    this.#kind ??= { coding, keyKind };
    if (coding !== this.#kind.coding || keyKind !== this.#kind.keyKind) return false;
    if (coding === 'hashes') this.#hasher.hash(column, length, codes);
    if (coding === 'hashes' && this.#range !== null)
      this.#range = this.#count + length > this.#mostRanged ? null : widened(this.#range, arena, column, length);
    this.#codes = arena.grown(this.#codes, this.#count + length);
    const end = this.#codes.byteOffset + this.#count * 4;
    this.#count += arena.kernels.compactCodes(codes.byteOffset, column.nulls?.byteOffset ?? 0, length, end);
    return true;
  }

  #plainCodes(column: FlatColumn, length: number, codes: Int32Array): KeySummary['coding'] | undefined {
    const coding = plainCoding(column);
    if (!coding) return undefined;
    const { values, nulls } = column as ColumnOf<'f64' | 'i53'>;
    const from = [values.byteOffset, nulls?.byteOffset ?? 0, length] as const;
    return this.#scratch.arena.kernels.toWholeKeys(...from, codes.byteOffset, this.#extent.byteOffset)
      ? coding
      : undefined;
  }
}
