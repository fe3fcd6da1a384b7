import type { Arena } from '@millrace/columns';
import { KiB } from '@millrace/core';
import type { ByteSource } from './byte-source.ts';
import type { Syntax } from './syntax.ts';

const LF = 0x0a;
const CR = 0x0d;
const SPACE = 0x20;
const NARROW = 256 * KiB;
/** Enough for a full batch of ordinary rows, and few enough to stay in cache from the read until they are parsed. */
const WIDE = 512 * KiB;
const CRLF_BYTES = 2;
/** The next batch's rows may be a little shorter than the last one's. */
const MARGIN = 0.98;

type LineRules = Pick<Syntax<unknown, unknown>, 'loneCr' | 'recoding'>;

/**
 * A buffer on the heap that slides over a source. It grows only for very wide rows, and for a record that does not fit.
 *
 *     consumed | whole lines | part of a line | free
 *              at            end
 */
export class Window {
  at = 0;
  end = 0;
  /** Whether the source has no more. Its last line has been given a line end if it had none. */
  done = false;
  readonly arena: Arena;
  readonly maxRecordSize: number;
  readonly #rules: LineRules;
  readonly #share: number;
  #longestStep: number;
  #step: number;
  #source: ByteSource | undefined;
  #address: number;
  #capacity: number;
  #filled = 0;
  /** The place in the source of the buffer's first byte. */
  #origin = 0;

  /** `share` is the memory of the task that reads through it. With plenty, it takes longer steps. */
  constructor(arena: Arena, rules: LineRules, maxRecordSize: number, share = 0) {
    this.#longestStep = share >= 32 * WIDE ? WIDE : NARROW;
    this.#step = this.#longestStep;
    this.#share = share;
    this.arena = arena;
    this.maxRecordSize = maxRecordSize;
    this.#rules = rules;
    this.#capacity = Math.min(this.#step, maxRecordSize + CRLF_BYTES);
    this.#address = arena.allocate(this.#capacity + 1);
  }

  /** The place of `at` in the source. */
  get position(): number {
    return this.#origin + this.at - this.#address;
  }

  /** The bytes that are not consumed, a part of a line included. */
  get rest(): Buffer {
    return this.arena.heap.bytes.subarray(this.at, this.#filled);
  }

  get wholeLines(): Buffer {
    return this.arena.heap.bytes.subarray(this.at, this.end);
  }

  open(source: ByteSource, position: number): void {
    this.#source = source;
    this.#origin = position;
    this.at = this.end = this.#filled = this.#address;
    this.done = false;
  }

  /** The address of a place in the source, or `end` if that comes first. */
  addressOf(position: number): number {
    return Math.min(this.end, this.#address + position - this.#origin);
  }

  countLines(start: number, end: number): number {
    const { loneCr, recoding } = this.#rules;
    return this.arena.kernels.countLineEnds(start, end, recoding?.lineMark ?? LF, Number(loneCr && !recoding));
  }

  /** The address after the first line end from `start` on, which must be before `end`. */
  afterLine(start: number): number {
    const { bytes } = this.arena.heap;
    let at = start;
    while (bytes[at] !== LF && !(this.#rules.loneCr && bytes[at] === CR)) at++;
    return bytes[at] === CR && bytes[at + 1] === LF && at + 1 < this.end ? at + 2 : at + 1;
  }

  /** The last line that is not blank of those consumed since `start`, if it is short. */
  lastLine(start: number): string {
    const { bytes } = this.arena.heap;
    let end = this.at;
    while (end > start && bytes[end - 1] <= SPACE) end--;
    let from = end;
    for (; from > start && bytes[from - 1] !== LF && bytes[from - 1] !== CR; from--) if (end - from > KiB) return '';
    return bytes.toString('utf8', from, end);
  }

  /** A batch costs much the same however few rows it has. So a step reads whole batches of `bytes`, and no odd end. */
  fitStepsTo(bytes: number): void {
    const batches = Math.floor(this.#longestStep / bytes);
    this.#step = batches === 0 ? this.#longestStep : Math.ceil(batches * bytes * MARGIN);
  }

  /** Takes steps of `bytes` from now on, as far as its share of memory allows. */
  widenTo(bytes: number): void {
    const longest = Math.ceil(Math.min(bytes, this.#share / 16, this.maxRecordSize));
    if (longest > this.#longestStep * 1.25) this.#step = this.#longestStep = longest;
  }

  /**
   * Drops the consumed bytes and reads about `wanted` more. Returns false if an unfinished record exceeds the size
   * limit.
   */
  async fill(wanted = this.#step): Promise<boolean> {
    const { arena } = this;
    const { bytes } = arena.heap;
    const kept = this.#filled - this.at;
    const former = this.#address;
    this.#origin = this.position;
    if (kept >= this.#capacity) {
      if (kept >= this.maxRecordSize + CRLF_BYTES) return false;
      // The last step goes straight to the limit, so that the limit is never held twice.
      this.#capacity = kept * 3 > this.maxRecordSize ? this.maxRecordSize + CRLF_BYTES : kept * 2;
      this.#address = arena.allocate(this.#capacity + 1);
    } else if (this.#capacity < Math.min(this.#longestStep, this.maxRecordSize)) {
      this.#capacity = this.#longestStep;
      this.#address = arena.allocate(this.#capacity + 1);
    }
    arena.heap.move(this.#address, this.at, kept);
    if (former !== this.#address) arena.free(former);
    this.at = this.#address;
    let filled = this.at + kept;
    const full = this.at + Math.min(this.#capacity, kept + Math.max(Math.min(wanted, this.#step), kept));
    while (filled < full && !this.done) {
      const count = await (this.#source as ByteSource).read(bytes.subarray(filled, full));
      this.done = count === 0;
      filled += count;
    }
    if (this.done && filled > this.at && bytes[filled - 1] !== LF) {
      // A CR that ends a text file is part of its last line, so it must not turn into a CRLF.
      if (bytes[filled - 1] === CR && !this.#rules.loneCr) bytes[filled++] = CR;
      bytes[filled++] = LF;
    }
    this.#filled = filled;
    this.end = this.#afterLastLine();
    return true;
  }

  /** A CR that comes last may be half of a CRLF, so it ends no line yet. */
  #afterLastLine(): number {
    const { rest } = this;
    const afterFeed = rest.lastIndexOf(LF) + 1;
    const afterReturn = this.#rules.loneCr ? rest.subarray(afterFeed, -1).lastIndexOf(CR) + 1 : 0;
    return this.at + afterFeed + afterReturn;
  }

  /** Moves to the start of the next line, and keeps none of what it passes. It gives up past `limit`. */
  async skipLine(limit: number, wanted: number): Promise<void> {
    for (;;) {
      await this.fill(wanted);
      if (this.end > this.at) this.at = this.afterLine(this.at);
      else if (!this.done) {
        this.at = this.end = this.#filled - 1;
        if (this.position < limit) continue;
      }
      return;
    }
  }
}
