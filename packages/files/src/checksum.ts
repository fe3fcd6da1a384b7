import { readWhole } from '@millrace/codec';
import { copyBytes, type Heap } from '@millrace/columns';
import { KiB, MillraceError } from '@millrace/core';
import { doing } from './io-failed.ts';

/** The kernel reads only the heap, so other bytes pass through its `transit`, which is this long. */
const PIECE_BYTES = 64 * KiB;

/** A checksum against accidents, of bytes that may lie anywhere. Even with a copy, it is several times as fast as CRC-32. */
export function checksumOf(heap: Heap, bytes: Uint8Array): number {
  const room = bytes.buffer === heap.buffer ? undefined : heap.transit;
  let sum = 0;
  for (let at = 0; at < bytes.length; at += PIECE_BYTES) {
    const piece = bytes.length <= PIECE_BYTES ? bytes : bytes.subarray(at, at + PIECE_BYTES);
    if (room !== undefined) copyBytes(piece, heap.bytes, room);
    sum = (Math.imul(sum, 31) + heap.kernels.checksumBytes(room ?? piece.byteOffset, piece.length)) | 0;
  }
  return sum;
}

function damaged(what: string, how: string): MillraceError {
  const message = `Cannot read ${what}: it ${how}. Check the disk under \`tempDir\`, and run the job again.`;
  return new MillraceError('IO_FAILED', message);
}

/** Throws unless `bytes`, which were read from `what`, are those that gave `checksum`. */
export function verify(heap: Heap, what: string, bytes: Uint8Array, checksum: number): void {
  if (checksumOf(heap, bytes) !== checksum) throw damaged(what, 'is not as it was written');
}

/** Fills `into` from an open file, which errors call `what`. */
export function readFully(what: string, fd: number, into: Uint8Array, position: number): void {
  if (!doing('read', what, () => readWhole(fd, into, 0, into.length, position))) throw damaged(what, 'was cut short');
}
