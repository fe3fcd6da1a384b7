import { closeSync, openSync, writeFileSync } from 'node:fs';
import { gzipSync } from 'node:zlib';

/** Seeded random numbers (Marsaglia's xorshift128), so that every run on every machine reads the same bytes. */
export class Random {
  #state;

  constructor(seed) {
    this.#state = Int32Array.of(seed, 362436069, 521288629, 88675123);
    for (let i = 0; i < 16; i++) this.fraction();
  }

  fraction() {
    const state = this.#state;
    const mixed = state[0] ^ (state[0] << 11);
    state[0] = state[1];
    state[1] = state[2];
    state[2] = state[3];
    state[3] ^= (state[3] >>> 19) ^ mixed ^ (mixed >>> 8);
    return (state[3] >>> 0) / 2 ** 32;
  }

  below(bound) {
    return Math.floor(this.fraction() * bound);
  }

  /** Rank k comes up in proportion to about 1 / k. */
  zipf(bound) {
    return Math.floor(Math.exp(this.fraction() * Math.log(bound + 1))) - 1;
  }

  pick(items) {
    return items[this.below(items.length)];
  }

  /** `count` different words, as bytes. */
  words(count, shortest, longest, alphabet = 'abcdefghijklmnopqrstuvwxyz') {
    const letters = [...alphabet];
    const words = new Set();
    while (words.size < count) {
      let word = '';
      for (let left = shortest + this.below(longest - shortest + 1); left > 0; left--) word += this.pick(letters);
      words.add(word);
    }
    return [...words].map((word) => Buffer.from(word));
  }
}

const FLUSH_AT = 2 ** 22;
const LONGEST_LINE = 2 ** 16;

/** Writes lines straight into a buffer, which is several times faster than joining strings. */
export class LineWriter {
  static #buffer = Buffer.allocUnsafe(FLUSH_AT + LONGEST_LINE);
  #at = 0;
  #file;
  /** A gzip file is kept until the end, so that it is one member, as the gzip command makes it. */
  #held;

  constructor(path) {
    this.#file = openSync(path, 'w');
    this.#held = path.endsWith('.gz') ? [] : undefined;
  }

  byte(code) {
    LineWriter.#buffer[this.#at++] = code;
    return this;
  }

  bytes(bytes) {
    for (let i = 0; i < bytes.length; i++) this.byte(bytes[i]);
    return this;
  }

  ascii(text) {
    for (let i = 0; i < text.length; i++) this.byte(text.charCodeAt(i));
    return this;
  }

  /** A whole number below 2^31, padded with zeros to `width`. */
  whole(value, width = 1) {
    let digits = 1;
    for (let power = 10; power <= value; power *= 10) digits++;
    const start = this.#at;
    this.#at += Math.max(digits, width);
    for (let at = this.#at - 1, rest = value; at >= start; at--, rest = (rest / 10) | 0) {
      LineWriter.#buffer[at] = 48 + (rest % 10);
    }
    return this;
  }

  /** `units` of a tenth, a hundredth and so on, by `places`. */
  decimal(units, places) {
    const size = Math.abs(units);
    const one = 10 ** places;
    if (units < 0) this.ascii('-');
    return this.whole((size / one) | 0)
      .ascii('.')
      .whole(size % one, places);
  }

  comma() {
    return this.byte(44);
  }

  endLine() {
    if (this.byte(10).#at >= FLUSH_AT) this.#flush();
  }

  close() {
    this.#flush();
    if (this.#held) writeFileSync(this.#file, gzipSync(Buffer.concat(this.#held), { level: 3 }));
    closeSync(this.#file);
  }

  #flush() {
    const filled = LineWriter.#buffer.subarray(0, this.#at);
    if (this.#held) this.#held.push(Buffer.from(filled));
    else writeFileSync(this.#file, filled);
    this.#at = 0;
  }
}

export const scaled = (count, scale) => Math.max(10, Math.round(count * scale));

/**
 * An input of one file. `start(random, rows, scale)` gives the function that writes row `i`, without its line end.
 */
export function file(name, rows, header, start) {
  return {
    name,
    make(path, scale) {
      const count = scaled(rows, scale);
      const seed = [...name].reduce((hash, letter) => Math.imul(hash, 31) + letter.charCodeAt(0), 7);
      writeRows(path, header, count, start(new Random(seed), count, scale));
    },
  };
}

export function writeRows(path, header, count, writeRow) {
  const out = new LineWriter(path);
  if (header) out.ascii(header).endLine();
  for (let i = 0; i < count; i++) {
    writeRow(out, i);
    out.endLine();
  }
  out.close();
}
