import { type Arena, flatten, Scratch } from '@millrace/columns';
import {
  type Column,
  type ColumnOf,
  type ColumnTest,
  type Extent,
  type FlatColumn,
  type KeySummary,
  MiB,
  type Workspace,
} from '@millrace/core';
import { KeyHasher, keyKindsIn, plainCoding } from './key-codes.ts';

/** A bitmap is exact, so it is used if it is no larger than the codes themselves, or fits in cache anyway. */
const BITMAP_BITS_A_KEY = 64;
const CACHED_BITS = 4 * MiB * 8;
/** With at least this many bits a key, the false positive rate is under 1%. */
const BLOOM_BITS_A_KEY = 20;
const FEWEST_BLOOM_WORDS = 1024;
/** More keys than this leave few gaps as wide as a row group, and take long to search for one. */
const MOST_SEARCHED = 4096;
const CODES_AT_ONCE = 16_384;

/** The keys of a join's other side, as a bitmap or a Bloom filter. `assembly/key-filters.ts` draws both. */
export class KeySet implements ColumnTest {
  readonly #summary: KeySummary;
  readonly #scratch: Scratch;
  readonly #hasher: KeyHasher;
  readonly #words: Int32Array;
  /** The range of a bitmap's keys. */
  readonly #range: number | undefined;
  /** The shift that turns a hash into the index of a word in a Bloom filter. */
  readonly #shift: number;
  /** Which entries of the last dictionary pass. */
  #marked: { readonly entries: FlatColumn; readonly marks: Uint8Array } | undefined;
  readonly #marksScratch: Scratch;

  constructor({ arena, memory }: Workspace<Arena>, summary: KeySummary) {
    const { coding, least, greatest, count } = summary;
    this.#summary = summary;
    this.#scratch = new Scratch(arena);
    this.#marksScratch = new Scratch(arena);
    this.#hasher = new KeyHasher(arena);
    const range = Math.max(0, greatest - least + 1);
    const mostBits = Math.min(2 ** 31 - 1, Math.max(Math.min(CACHED_BITS, memory.share), count * BITMAP_BITS_A_KEY));
    this.#range = coding !== 'hashes' && range <= mostBits ? range : undefined;
    this.#shift = Math.clz32(Math.max(FEWEST_BLOOM_WORDS, Math.ceil((count * BLOOM_BITS_A_KEY) / 32)) - 1);
    this.#words = arena.i32(this.#range === undefined ? 2 ** (32 - this.#shift) : (range >>> 5) + 1).fill(0);
    for (const codes of summary.codes) this.#add(codes);
    // Its size was bounded when the keys were gathered, so a refusal changes nothing. The claim makes others spill.
    memory.reserve('a runtime filter').resize(arena.bytes);
  }

  picks(column: Column, length: number): Int32Array | undefined {
    const scratch = this.#scratch;
    const { arena } = scratch;
    const { coding, keyKind, count } = this.#summary;
    scratch.reset();
    if (count === 0) return scratch.i32(0);
    // Let keys of another type through. They match nothing, but the join has to see them to report the mismatch.
    if (keyKindsIn(arena, column, length) & ~keyKind) return undefined;
    if (coding !== 'hashes' || column.kind !== 'dictionary')
      return this.#test(flatten(scratch, column, length), length);
    const { entries, size, codes } = column;
    if (entries !== this.#marked?.entries) {
      if (size > length) return this.#test(column, length);
      this.#marksScratch.reset();
      this.#marked = { entries, marks: this.#marksScratch.u8(size).fill(0) };
      for (const entry of this.#test(entries, size) ?? []) this.#marked.marks[entry] = 1;
    }
    const picks = scratch.i32(length);
    const rows = [codes.byteOffset, column.nulls?.byteOffset ?? 0, 0, length] as const;
    return picks.subarray(0, arena.kernels.pickMarked(this.#marked.marks.byteOffset, ...rows, picks.byteOffset));
  }

  rulesOut({ type, least, greatest }: Extent): boolean {
    const { coding, count, codes } = this.#summary;
    const isNumber = type.kind === 'integer' || type.kind === 'float';
    const isComparable = coding === 'days' ? type.kind === 'date' : coding === 'integers' && isNumber;
    if (count > MOST_SEARCHED || !isComparable) return false;
    return !codes.some((piece) => piece.some((code) => code >= least && code <= greatest));
  }

  #add(codes: Int32Array): void {
    const scratch = this.#scratch;
    const { kernels } = scratch.arena;
    for (let from = 0; from < codes.length; from += CODES_AT_ONCE) {
      const count = Math.min(CODES_AT_ONCE, codes.length - from);
      scratch.reset();
      const copy = scratch.i32(count);
      copy.set(codes.subarray(from, from + count));
      if (this.#range === undefined) kernels.addToBloom(copy.byteOffset, count, this.#shift, this.#words.byteOffset);
      else kernels.addToBitmap(copy.byteOffset, count, this.#summary.least, this.#words.byteOffset);
    }
  }

  /** Nulls may pass or not, since the join drops them anyway. */
  #test(column: Column, length: number): Int32Array | undefined {
    const { kernels } = this.#scratch.arena;
    const { coding, least } = this.#summary;
    const [codes, picks] = [this.#scratch.i32(length), this.#scratch.i32(length)];
    if (coding === 'hashes') this.#hasher.hash(column, length, codes);
    else if (plainCoding(column) !== coding) return undefined;
    else kernels.codesOfNumbers((column as ColumnOf<'f64' | 'i53'>).values.byteOffset, length, codes.byteOffset);
    const to = [this.#words.byteOffset, picks.byteOffset] as const;
    const picked =
      this.#range === undefined
        ? kernels.pickInBloom(codes.byteOffset, length, this.#shift, ...to)
        : kernels.pickInBitmap(codes.byteOffset, length, least, this.#range, ...to);
    return picks.subarray(0, picked);
  }
}
