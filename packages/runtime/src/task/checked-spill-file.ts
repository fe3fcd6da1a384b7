import type { Heap } from '@millrace/columns';
import type { SpillFile } from '@millrace/core';
import { checksumOf, verify } from '@millrace/files';

/**
 * A spill file with a checksum for each `append`. It verifies reads of exactly one appended block, which is how all
 * operators read.
 */
export class CheckedSpillFile implements SpillFile {
  readonly #file: SpillFile;
  readonly #heap: Heap;
  /** Block `i` lies from `bounds[i]` to `bounds[i + 1]`. */
  readonly #bounds = [0];
  readonly #checksums: number[] = [];

  constructor(file: SpillFile, heap: Heap) {
    this.#file = file;
    this.#heap = heap;
  }

  get size(): number {
    return this.#file.size;
  }

  append(bytes: Uint8Array): number {
    const position = this.#file.append(bytes);
    if (bytes.length === 0) return position;
    this.#bounds.push(position + bytes.length);
    this.#checksums.push(checksumOf(this.#heap, bytes));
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
    if (isBlock) verify(this.#heap, 'a spill file', into, this.#checksums[low]);
  }

  close(): void {
    this.#file.close();
  }
}
