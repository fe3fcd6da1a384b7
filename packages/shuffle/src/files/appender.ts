import type { Buffers } from './buffers.ts';
import { appendTo } from './disk.ts';

/** Gathers bytes from the heap into few large writes. */
export class Appender {
  /** How much has been appended, to whichever files. */
  size = 0;
  #path: string;
  readonly #buffers: Buffers;
  readonly #address: number;
  #waiting = 0;

  constructor(buffers: Buffers, path: string) {
    this.#buffers = buffers;
    this.#path = path;
    this.#address = buffers.take(buffers.transfer);
  }

  append(address: number, length: number): void {
    const { arena, bytes, transfer } = this.#buffers;
    this.size += length;
    if (this.#waiting + length > transfer) this.flush();
    if (length > transfer) {
      appendTo(this.#path, bytes.subarray(address, address + length));
    } else {
      arena.kernels.copyBlock(this.#address + this.#waiting, address, length);
      this.#waiting += length;
    }
  }

  /** Sends what follows to another file. */
  switchTo(path: string): void {
    if (path !== this.#path) this.flush();
    this.#path = path;
  }

  flush(): void {
    if (this.#waiting === 0) return;
    appendTo(this.#path, this.#buffers.bytes.subarray(this.#address, this.#address + this.#waiting));
    this.#waiting = 0;
  }
}
