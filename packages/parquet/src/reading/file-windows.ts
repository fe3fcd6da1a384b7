import { type FileSystem, KiB, MiB } from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import { RangeReader, type TableFile } from '@millrace/tables';
import type { Extent } from './footer.ts';

/** Unwanted bytes between two chunks cost less than another read, up to this many. */
const WIDEST_GAP = { local: 4 * KiB, remote: 512 * KiB };
const READ_AHEAD = { least: 8 * KiB, local: 64 * KiB };
const REQUESTS_AT_ONCE = 8;

/** The bytes that have been read of one part of a file. Several short chunks share one, which is read whole. */
export class FileWindow {
  readonly #arena: Arena;
  readonly #reader: RangeReader;
  readonly #extent: Extent;
  readonly #ahead: number;
  #held: Extent = { start: 0, length: 0 };
  #address: number | undefined;

  constructor(arena: Arena, reader: RangeReader, extent: Extent, ahead: number) {
    this.#arena = arena;
    this.#reader = reader;
    this.#extent = extent;
    this.#ahead = ahead;
  }

  get isWhole(): boolean {
    return this.#extent.length <= this.#ahead;
  }

  /** The address of these bytes of the file. They stay there until the next call. */
  async load(start: number, length: number, reader: RangeReader = this.#reader): Promise<number> {
    const held = this.#held;
    const old = this.#address;
    const heldEnd = held.start + held.length;
    if (old !== undefined && start >= held.start && start + length <= heldEnd) return old + start - held.start;
    const extentEnd = this.#extent.start + this.#extent.length;
    const from = this.isWhole ? this.#extent.start : start;
    const to = Math.max(start + length, Math.min(from + this.#ahead, extentEnd));
    const kept = old !== undefined && from >= held.start ? Math.max(0, heldEnd - from) : 0;
    const address = this.#arena.allocate(to - from);
    if (kept > 0) this.#arena.heap.move(address, (old as number) + from - held.start, kept);
    this.#drop();
    await reader.fill(this.#arena.heap.bytes.subarray(address + kept, address + to - from), from + kept);
    this.#address = address;
    this.#held = { start: from, length: to - from };
    return address + start - from;
  }

  /** Lets go of a page that was longer than the window is meant to be. */
  trim(): void {
    if (this.#held.length > this.#ahead) this.#drop();
  }

  #drop(): void {
    if (this.#address !== undefined) this.#arena.free(this.#address);
    this.#address = undefined;
  }
}

/** A window for each of a row group's chunks. Between them they hold about `budget` bytes at most. */
export async function openWindows(
  arena: Arena,
  { files, file, reader }: { readonly files: FileSystem; readonly file: TableFile; readonly reader: RangeReader },
  chunks: readonly Extent[],
  budget: number,
): Promise<Map<Extent, FileWindow>> {
  const { isRemote } = reader;
  const total = chunks.reduce((sum, { length }) => sum + length, 0);
  const fetchesAll = isRemote && total <= budget / 2;
  const each = Math.max(
    READ_AHEAD.least,
    Math.min(Math.floor(budget / chunks.length), isRemote ? 8 * MiB : READ_AHEAD.local),
  );
  const ahead = fetchesAll ? Infinity : each;
  const gap = fetchesAll ? Math.min(WIDEST_GAP.remote, budget / 2 / chunks.length) : WIDEST_GAP.local;

  const ranges: { start: number; length: number; chunks: Extent[] }[] = [];
  for (const chunk of chunks.toSorted((a, b) => a.start - b.start)) {
    const last = ranges.at(-1);
    const length = last ? Math.max(last.length, chunk.start + chunk.length - last.start) : Infinity;
    if (last && length <= ahead && chunk.start - last.start - last.length <= gap) {
      last.length = length;
      last.chunks.push(chunk);
    } else ranges.push({ start: chunk.start, length: chunk.length, chunks: [chunk] });
  }
  const windows = ranges.map((range) => new FileWindow(arena, reader, range, ahead));

  // One open file has one request under way at a time, so each worker opens its own.
  let next = 0;
  async function fetchAhead(): Promise<void> {
    const own = await RangeReader.open(files, file);
    try {
      while (next < ranges.length) await windows[next].load(ranges[next].start, ranges[next++].length, own);
    } finally {
      await own.close();
    }
  }
  if (fetchesAll) {
    // No request may still be writing to the heap when an error frees it.
    const workers = Array.from({ length: Math.min(ranges.length, REQUESTS_AT_ONCE) }, fetchAhead);
    await Promise.allSettled(workers);
    await Promise.all(workers);
  }
  return new Map(ranges.flatMap((range, i) => range.chunks.map((chunk) => [chunk, windows[i]] as const)));
}
