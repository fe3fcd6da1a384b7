import { readSync } from 'node:fs';
import { compileKernels, copyBytes, Heap } from '@millrace/codec';
import { KiB, MillraceError, type SpillFile } from '@millrace/core';
import { doing } from './io-failed.ts';

/** The kernel reads only its own heap. A piece of this size is still in cache after the copy. */
const PIECE_BYTES = 64 * KiB;

let room: { heap: Heap; address: number } | undefined;

/** A checksum against accidents, of bytes that may lie anywhere. With the copy, it is several times as fast as CRC-32. */
export function checksumOf(bytes: Uint8Array): number {
  if (!room) {
    const heap = new Heap(compileKernels(), 4 * PIECE_BYTES);
    room = { heap, address: heap.allocate(PIECE_BYTES) };
  }
  const { heap, address } = room;
  let sum = 0;
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    const piece = bytes.length <= PIECE_BYTES ? bytes : bytes.subarray(at, at + PIECE_BYTES);
    copyBytes(piece, heap.bytes, address);
    sum = (Math.imul(sum, 31) + heap.kernels.checksumBytes(address, piece.length)) | 0;
  }
  return sum;
}

function damaged(what: string, how: string): MillraceError {
  const message = `Cannot read ${what}: it ${how}. Check the disk under \`tempDir\`, and run the job again.`;
  return new MillraceError('IO_FAILED', message);
}

/** Throws unless `bytes`, which were read from `what`, are those that gave `checksum`. */
export function verify(what: string, bytes: Uint8Array, checksum: number): void {
  if (checksumOf(bytes) !== checksum) throw damaged(what, 'is not as it was written');
}

/** Fills `into` from an open file, which errors call `what`. */
export function readFully(what: string, fd: number, into: Uint8Array, position: number): void {
  for (let done = 0; done < into.length; ) {
    const read = doing('read', what, () => readSync(fd, into, done, into.length - done, position + done));
    if (read === 0) throw damaged(what, 'was cut short');
    done += read;
  }
}

/** A spill file that checks a read of just what one `append` wrote, which is how all the engine's operators read. */
export class CheckedSpillFile implements SpillFile {
  readonly #file: SpillFile;
  /** Block `i` lies from `bounds[i]` to `bounds[i + 1]`. */
  readonly #bounds = [0];
  readonly #checksums: number[] = [];

  constructor(file: SpillFile) {
    this.#file = file;
  }

  get size(): number {
    return this.#file.size;
  }

  append(bytes: Uint8Array): number {
    const position = this.#file.append(bytes);
    if (bytes.length === 0) return position;
    this.#bounds.push(position + bytes.length);
    this.#checksums.push(checksumOf(bytes));
    return position;
  }

  read(into: Uint8Array, position: number): void {
    this.#file.read(into, position);
    const bounds = this.#bounds;
    let [low, high] = [0, bounds.length - 1];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (bounds[middle] < position) low = middle + 1;
      else high = middle;
    }
    const isBlock = bounds[low] === position && bounds[low + 1] === position + into.length;
    if (isBlock) verify('a spill file', into, this.#checksums[low]);
  }

  close(): void {
    this.#file.close();
  }
}
