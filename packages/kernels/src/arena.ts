import { type Heap, roomFor } from './heap.ts';
import type { Kernels } from './module.generated.ts';

/** A set of allocations that are counted together and freed together, with those of its children. @unstable */
export class Arena {
  readonly heap: Heap;
  readonly kernels: Kernels;
  /** The bytes that this arena and its children hold, which is the figure to charge to a reservation. */
  bytes = 0;
  readonly #parent: Arena | undefined;
  readonly #addresses = new Set<number>();
  readonly #children = new Set<Arena>();

  constructor(heap: Heap, parent?: Arena) {
    this.heap = heap;
    this.kernels = heap.kernels;
    this.#parent = parent;
  }

  child(): Arena {
    const child = new Arena(this.heap, this);
    this.#children.add(child);
    return child;
  }

  /** Returns an address. What is there is arbitrary. */
  allocate(bytes: number): number {
    const address = this.heap.allocate(bytes);
    this.#addresses.add(address);
    this.#count(roomFor(bytes));
    return address;
  }

  free(address: number): void {
    if (!this.#addresses.delete(address)) throw new RangeError(`This arena holds nothing at ${address}.`);
    this.#count(-this.heap.free(address));
  }

  u8(length: number): Uint8Array {
    return new Uint8Array(this.heap.buffer, this.allocate(length), length);
  }

  i32(length: number): Int32Array {
    return new Int32Array(this.heap.buffer, this.allocate(length * 4), length);
  }

  f64(length: number): Float64Array {
    return new Float64Array(this.heap.buffer, this.allocate(length * 8), length);
  }

  /**
   * Returns `array` if it has room for `length` items. Otherwise it gives it up for one that is at least twice as long,
   * with the same items and then arbitrary ones. The array must have come from this arena.
   */
  grown<View extends Uint8Array | Int32Array | Float64Array>(array: View, length: number): View {
    if (length <= array.length) return array;
    const longer = Math.max(length, array.length * 2);
    const Kind = array.constructor as new (buffer: SharedArrayBuffer, address: number, length: number) => View;
    const size = this.heap.sizeOf(array.byteOffset);
    if (this.heap.extend(array.byteOffset, Math.max(longer * array.BYTES_PER_ELEMENT, size))) {
      this.#count(this.heap.sizeOf(array.byteOffset) - size);
      return new Kind(this.heap.buffer, array.byteOffset, longer);
    }
    const copy = new Kind(this.heap.buffer, this.allocate(longer * array.BYTES_PER_ELEMENT), longer);
    this.heap.move(copy.byteOffset, array.byteOffset, array.byteLength);
    this.free(array.byteOffset);
    return copy;
  }

  /** Frees everything. It must not be used afterwards, but it may be closed again. */
  close(): void {
    for (const child of this.#children) child.close();
    for (const address of this.#addresses) this.heap.free(address);
    this.#addresses.clear();
    this.#count(-this.bytes);
    if (this.#parent) this.#parent.#children.delete(this);
  }

  #count(bytes: number): void {
    for (let arena: Arena | undefined = this; arena; arena = arena.#parent) arena.bytes += bytes;
  }
}
