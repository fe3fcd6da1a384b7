// What a syntax may read of a source's files, beyond the head of the first, while the source is bound.
import { setImmediate } from 'node:timers/promises';
import { type FileInfo, KiB } from '@millrace/core';
import { fileSource } from './byte-source.ts';
import type { OpenFile } from './opening.ts';
import type { Evidence, Head } from './syntax.ts';

const MOST_OTHER_HEADS = 16;
export const GLIMPSE_BYTES = 16 * KiB;

export interface Opener {
  readonly signal: AbortSignal;
  open(file: FileInfo, wanted?: number): Promise<OpenFile>;
  release(file: OpenFile): Promise<void>;
}

/** Whole lines from the middle and the end of a file. */
export async function glimpses({ file, input, source, window }: OpenFile): Promise<Buffer[]> {
  if (!source.seekable || window.done || file.size === null) return [];
  const pieces: Buffer[] = [];
  for (const position of [Math.floor(file.size / 2), Math.max(0, file.size - GLIMPSE_BYTES)]) {
    const bytes = Buffer.allocUnsafe(GLIMPSE_BYTES);
    const piece = bytes.subarray(0, await fileSource(input, file.size, position).read(bytes));
    pieces.push(piece.subarray(piece.indexOf('\n') + 1, piece.lastIndexOf('\n') + 1));
  }
  return pieces;
}

/** The heads of a few files from all over the list. */
export async function someHeads(files: readonly FileInfo[], { open, release }: Opener): Promise<Head[]> {
  const filled = files.filter(({ size }) => size);
  const count = Math.min(filled.length, MOST_OTHER_HEADS);
  const heads: Head[] = [];
  for (let i = 1; i <= count; i++) {
    const file = await open(filled[Math.floor((i * filled.length) / count) - 1], GLIMPSE_BYTES);
    heads.push({ ...file.head, bytes: Buffer.from(file.head.bytes) });
    await release(file);
  }
  return heads;
}

/** `Evidence.readOn`, for at most `bytes` of these files. */
export function readerOf(
  files: readonly FileInfo[],
  bytes: number,
  { open, release, signal }: Opener,
): Evidence['readOn'] {
  return async (preamble, take) => {
    let left = bytes;
    for (const info of files) {
      if (left <= 0) return false;
      const file = await open(info);
      const { window } = file;
      try {
        const { bytes: above, fileSettings } = await file.study(preamble);
        window.at += above;
        for (;;) {
          const next = take(fileSettings, info.path, window.at, window.end);
          if (next === null) return true;
          window.at = next;
          if (window.done) break;
          await setImmediate();
          signal.throwIfAborted();
          // A record that is too long is for the scan to report.
          if (window.position >= left || !(await window.fill())) return false;
        }
        left -= Math.max(window.position, GLIMPSE_BYTES);
      } finally {
        await release(file);
      }
    }
    return true;
  };
}
