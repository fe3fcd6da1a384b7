import type { Arena, Scratch } from '@millrace/kernels';
import { HeapBuffer } from '@millrace/tables';
import { ORDER, type Physical } from './schema.ts';

/** Longer bounds are cut, since the footer has two for every chunk. */
const LONGEST = 64;

/** No value of a chunk is outside them. Each is in the PLAIN encoding, without a length, as Latin-1 text. */
export type Bounds = readonly [min: string, max: string, isMinExact: boolean, isMaxExact: boolean];

/** The first `LONGEST` bytes, or for text as many of them as are whole characters. */
function prefixOf(bytes: Buffer, isText: boolean): Buffer {
  let end = LONGEST;
  while (isText && (bytes[end] & 0xc0) === 0x80) end--;
  return bytes.subarray(0, end);
}

/** The least value that is greater than everything that begins with `prefix`, if there is one. */
function successorOf(prefix: Buffer, isText: boolean): Buffer | undefined {
  const units = isText ? Array.from(prefix.toString(), (character) => character.codePointAt(0) as number) : [...prefix];
  const last = units.findLastIndex((unit) => unit < (isText ? 0x10ffff : 0xff));
  if (last < 0) return undefined;
  // The surrogates are no characters.
  const next = [...units.slice(0, last), units[last] === 0xd7ff ? 0xe000 : units[last] + 1];
  return isText ? Buffer.from(String.fromCodePoint(...next)) : Buffer.from(next);
}

/** Keeps the least and the greatest value of a column chunk. */
export class Statistics {
  readonly #physical: Physical;
  readonly #isText: boolean;
  /** Those of each page, in the PLAIN encoding. Of a long value, enough is kept to tell that it is long. */
  readonly #candidates: HeapBuffer;

  constructor(arena: Arena, physical: Physical, isText: boolean) {
    this.#physical = physical;
    this.#isText = isText;
    this.#candidates = new HeapBuffer(arena);
  }

  add(scratch: Scratch, values: HeapBuffer): void {
    if (values.length === 0) return;
    const { bytes } = scratch.arena.heap;
    for (const value of this.#extremes(scratch, values)) {
      const length = Math.min(value.length, LONGEST + 1);
      if (this.#physical.width === 0) bytes.writeInt32LE(length, this.#candidates.claim(4));
      this.#candidates.append(value.byteOffset, length);
    }
  }

  bounds(scratch: Scratch): Bounds | undefined {
    if (this.#candidates.length === 0) return undefined;
    const [least, greatest] = this.#extremes(scratch, this.#candidates).map((value) => Buffer.from(value));
    if (this.#physical.order === ORDER.floats) {
      const [low, high] = [least, greatest].map((value) =>
        value.length === 4 ? value.readFloatLE() : value.readDoubleLE(),
      );
      // Readers do not agree on where NaN belongs. Zero must be given with both of its signs.
      if (Number.isNaN(low) || Number.isNaN(high)) return undefined;
      if (low === 0) least[least.length - 1] = 0x80;
      if (high === 0) greatest[greatest.length - 1] = 0;
    }
    const [isMinExact, isMaxExact] = [least.length <= LONGEST, greatest.length <= LONGEST];
    const min = isMinExact ? least : prefixOf(least, this.#isText);
    const max = isMaxExact ? greatest : successorOf(prefixOf(greatest, this.#isText), this.#isText);
    return max && [min.toString('latin1'), max.toString('latin1'), isMinExact, isMaxExact];
  }

  #extremes(scratch: Scratch, { address, length }: HeapBuffer): Buffer[] {
    const { kernels, heap } = scratch.arena;
    const { width, order } = this.#physical;
    const found = scratch.i32(2);
    kernels.findPlainBounds(address, address + length, width, order, found.byteOffset);
    return Array.from(found, (at) =>
      width > 0
        ? heap.bytes.subarray(at, at + width)
        : heap.bytes.subarray(at + 4, at + 4 + heap.bytes.readInt32LE(at)),
    );
  }
}
