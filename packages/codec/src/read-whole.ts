import { readSync } from 'node:fs';

/** Fills `length` bytes of `into` from `at`, however little each read gives. Returns false if the file ends sooner. */
export function readWhole(fd: number, into: Uint8Array, at: number, length: number, position: number): boolean {
  for (let done = 0; done < length; ) {
    const count = readSync(fd, into, at + done, length - done, position + done);
    if (count === 0) return false;
    done += count;
  }
  return true;
}
