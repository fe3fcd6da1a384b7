import { KiB, type Reservation, type ShuffleContext } from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import { openArena } from '../own-heap.ts';

/** The memory of one writer or reader. It is on the kernels' heap, where checksums are computed. */
export class Buffers {
  readonly arena: Arena;
  readonly bytes: Buffer;
  readonly words: DataView;
  /** How much one read or write moves: enough to hide the call, and little enough to stay in cache. */
  readonly transfer: number;
  readonly #reservation: Reservation;

  constructor(context: ShuffleContext, name: string) {
    this.arena = openArena(context);
    this.bytes = this.arena.heap.bytes;
    this.words = new DataView(this.arena.heap.buffer);
    this.transfer = Math.floor(Math.min(256 * KiB, Math.max(16 * KiB, context.memory.share / 16)));
    this.#reservation = context.memory.reserve(name);
  }

  /** Allocates memory that work cannot go on without, such as room for one block, even if the budget refuses. */
  take(bytes: number): number {
    const address = this.arena.allocate(bytes);
    this.#reservation.resize(this.arena.bytes);
    return address;
  }

  /** Allocates optional memory, or returns `null` if the budget refuses. */
  tryToTake(bytes: number): number | null {
    return this.#reservation.resize(this.arena.bytes + bytes) ? this.arena.allocate(bytes) : null;
  }

  free(address: number): void {
    this.arena.free(address);
    this.#reservation.resize(this.arena.bytes);
  }

  close(): void {
    this.arena.close();
    this.#reservation.close();
  }
}

/** A reusable buffer on the heap. Claiming memory for each small block would cost more than the block does. */
export class Room {
  address: number;
  size: number;
  readonly #buffers: Buffers;

  constructor(buffers: Buffers, size = 0) {
    this.#buffers = buffers;
    this.address = buffers.take(size);
    this.size = size;
  }

  /** Returns the address of at least `size` bytes. If the room has to grow, what it held is lost. */
  fit(size: number): number {
    if (size > this.size) {
      this.#buffers.free(this.address);
      this.address = this.#buffers.take(size);
      this.size = size;
    }
    return this.address;
  }
}
