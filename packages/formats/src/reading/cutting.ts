import { setImmediate } from 'node:timers/promises';
import { copyBytes } from '@millrace/columns';
import { type FileInfo, KiB, MiB, mapAhead, mapConcurrently, type SplitRequest } from '@millrace/core';
import { compressionOfPath } from '../compression.ts';
import { fileSource } from './byte-source.ts';
import { type OpenFile, tooLongError } from './opening.ts';
import type { Source } from './source.ts';
import type { Carried, Part, Range, Split } from './split.ts';
import type { Syntax } from './syntax.ts';
import type { Window } from './window.ts';

/** Opening a file takes about as long as reading this much of it. */
const FILE_COST = 16 * KiB;
/** Splits that carry their bytes wait in memory, so they stay small. */
const MOST_CARRIED = 8 * MiB;
/** With `state`, a compressed file up to this size is one task, so that reusing it needs no decompression. */
const MOST_KEPT_WHOLE = 512 * MiB;
const COMPRESSION_RATIO = 4;
/** The heads of this many files are read at once, which overlaps a remote store's latency. */
const FILES_AT_ONCE = 4;
/** Local reads never wait, so the coordinator yields to the event loop after this many. */
const FILLS_A_TURN = 16;

/** About how many bytes a file holds once it is inflated. */
export function inflatedSize({ path, size }: FileInfo): number | null {
  return size === null ? null : size * (compressionOfPath(path) ? COMPRESSION_RATIO : 1);
}

/**
 * Moves a window to the first record that starts at or after `position`, and shows `pass` each stretch on the way. It
 * stops short, with false, at a record that is too long.
 */
export async function walkRecords<FileSettings>(
  syntax: Syntax<unknown, FileSettings>,
  fileSettings: FileSettings,
  window: Window,
  position: number,
  pass?: (start: number, end: number) => void,
): Promise<boolean> {
  for (let fills = 1; ; fills++) {
    const { at, end } = window;
    const stop = window.addressOf(position);
    if (at < stop) {
      window.at = syntax.skipRecords?.(window.arena, fileSettings, at, stop, end) ?? window.afterLine(stop - 1);
      // What is left at the end is a record that never closes, which is for a task to report.
      if (window.done && window.at < stop) window.at = end;
      pass?.(at, window.at);
    }
    if (window.position >= position || window.done) return true;
    if (fills % FILLS_A_TURN === 0) await setImmediate();
    if (!(await window.fill())) return false;
  }
}

async function* ranges<Settings, FileSettings>(
  { syntax }: Source<Settings, FileSettings>,
  { file, window, input }: OpenFile,
  fileSettings: FileSettings,
  linesAbove: number,
  request: SplitRequest,
): AsyncGenerator<Range<FileSettings>> {
  const size = file.size as number;
  const start = window.position;
  const step = Math.ceil((size - start) / Math.max(1, Math.round((size - start) / request.bytes)));
  // Where no record can hold a line end, the first one is the end of a record, and the guess is always right.
  const scans = request.exact && syntax.skipRecords !== undefined;
  if (scans) window.open(fileSource(input, size, start), start);
  for (let from = start; from < size; ) {
    let to = from + step;
    // The task that meets a record over the limit reports it.
    if (scans && to < size) to = (await walkRecords(syntax, fileSettings, window, to)) ? window.position : size;
    const range = { kind: 'range', file, fileSettings, from, to: Math.min(to, size) } as const;
    yield from === start ? { guess: false, linesAbove, ...range } : { guess: !scans, ...range };
    from = to;
  }
}

async function* carried<Settings, FileSettings>(
  { syntax }: Source<Settings, FileSettings>,
  { file, window }: OpenFile,
  fileSettings: FileSettings,
  linesAbove: number,
  request: SplitRequest,
): AsyncGenerator<Carried<FileSettings>> {
  const size = Math.min(request.bytes, MOST_CARRIED);
  const heap = window.arena.heap.bytes;
  for (let lines = linesAbove, last = false; !last; ) {
    const [above, from] = [lines, window.position];
    let bytes = Buffer.allocUnsafeSlow(size + Math.min(size, 4 * KiB));
    let length = 0;
    const fits = await walkRecords(syntax, fileSettings, window, from + size, (start, end) => {
      const needed = length + end - start;
      if (needed > bytes.length) bytes = Buffer.concat([bytes.subarray(0, length)], needed);
      copyBytes(heap.subarray(start, end), bytes, length);
      length = needed;
      lines += window.countLines(start, end);
    });
    if (!fits) throw tooLongError(window, file.path, lines + 1);
    last = window.done && window.at === window.end;
    yield { kind: 'bytes', file, fileSettings, bytes: bytes.subarray(0, length), from, last, linesAbove: above };
  }
}

/**
 * The parts of each split. Small files go together, and a large one is cut into ranges, or if it is not seekable, into
 * chunks of bytes.
 */
async function* partsOf<Settings, FileSettings>(
  source: Source<Settings, FileSettings>,
  request: SplitRequest,
): AsyncGenerator<Part<FileSettings>[]> {
  const { syntax, settings, files, context } = source;
  // With enough compressed files to go round, inflating each in a task of its own beats one reader for all.
  const { bytesOf } = request;
  const largestWhole = (file: FileInfo) => {
    const isCompressed = inflatedSize(file) !== file.size;
    if (bytesOf) return isCompressed ? MOST_KEPT_WHOLE : bytesOf(file);
    return request.bytes * (files.length >= 4 && isCompressed ? 8 : 1);
  };
  let small: Part<FileSettings>[] = [];
  let smallBytes = 0;
  const isWhole = (file: FileInfo) => (inflatedSize(file) ?? Infinity) <= largestWhole(file);
  // A stream is opened only in its turn. What is opened ahead and never cut is closed with the source.
  const openAhead = async (file: FileInfo) => ({
    file,
    ahead: isWhole(file) || file.size === null ? undefined : await source.open(file),
  });
  for await (const { file, ahead } of mapAhead(files, FILES_AT_ONCE, openAhead)) {
    const [size, whole] = [inflatedSize(file) ?? Infinity, isWhole(file)];
    if (small.length > 0 && (!whole || bytesOf || smallBytes + size > request.bytes)) {
      yield small;
      [small, smallBytes] = [[], 0];
    }
    if (whole) {
      small.push({ kind: 'file', file });
      smallBytes += size + FILE_COST;
      continue;
    }
    const opened = ahead ?? (await source.open(file));
    try {
      const { fileSettings, lines, notes } = await opened.skipPreamble(syntax, settings);
      for (const note of notes) context.note(note);
      const cut = opened.source.seekable ? ranges : carried;
      for await (const part of cut(source, opened, fileSettings, lines, {
        ...request,
        bytes: bytesOf?.(file) ?? request.bytes,
      })) {
        context.signal.throwIfAborted();
        yield [part];
      }
    } finally {
      await source.release(opened);
    }
  }
  if (small.length > 0) yield small;
}

export async function* splitsOf<Settings, FileSettings>(
  source: Source<Settings, FileSettings>,
  request: SplitRequest,
): AsyncGenerator<Split<Settings, FileSettings>> {
  const { options, settings } = source;
  let index = 0;
  const bytes = Math.max(1, Math.ceil(options.splitSize ?? request.bytes));
  const bytesOf = request.bytesOf && (options.splitSize === undefined ? request.bytesOf : () => bytes);
  for await (const parts of partsOf(source, { ...request, bytes, bytesOf })) {
    yield { index: index++, options, settings, parts, premises: request.premises };
  }
}

const MOST_PIECES_A_SPLIT = 16;
const SMALLEST_PIECE = 4 * KiB;

/** `count` splits of about `bytes` each, whose pieces lie evenly over all the files. */
export async function piecesOf<Settings, FileSettings>(
  source: Source<Settings, FileSettings>,
  count: number,
  bytes: number,
): Promise<Split<Settings, FileSettings>[]> {
  const { syntax, settings, options, files } = source;
  const each = Math.max(1, Math.min(MOST_PIECES_A_SPLIT, Math.floor(bytes / SMALLEST_PIECE)));
  const length = Math.ceil(bytes / each);
  const total = files.reduce((sum, file) => sum + (file.size ?? 0), 0);
  const step = Math.max(length, total / (count * each));
  const wanted: { file: FileInfo; offsets: number[] }[] = [];
  let next = 0;
  for (const file of files) {
    const offsets: number[] = [];
    for (; next < (file.size ?? 0); next += step) offsets.push(Math.floor(next));
    if (offsets.length > 0) wanted.push({ file, offsets });
    next -= file.size ?? 0;
  }
  async function piecesIn({ file, offsets }: (typeof wanted)[number]): Promise<Part<FileSettings>[]> {
    const opened = await source.open(file);
    try {
      const { fileSettings } = await opened.skipPreamble(syntax, settings);
      return (opened.source.seekable ? offsets : []).map((offset) => {
        const from = opened.window.position + offset;
        return {
          kind: 'range',
          file,
          fileSettings,
          from,
          to: Math.min(file.size ?? 0, from + length),
          guess: offset > 0,
        };
      });
    } finally {
      await source.release(opened);
    }
  }
  const parts = (await mapConcurrently(wanted, FILES_AT_ONCE, piecesIn)).flat();
  const partsAt = (index: number) => Math.floor((index * parts.length) / count);
  return Array.from({ length: count }, (_, index) => {
    return { index, options, settings, parts: parts.slice(partsAt(index), partsAt(index + 1)), sample: true };
  });
}
