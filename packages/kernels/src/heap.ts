import { type Kernels, MODULE_BASE64 } from './module.generated.ts';
import { Instance, Memory, Module } from './webassembly.ts';

const PAGE = 2 ** 16;
/** Addresses must fit an `Int32Array`. */
const LARGEST = 2 ** 31 - PAGE;
/** The first page holds the kernels' constants. */
const FIRST_ADDRESS = PAGE;
/** Kernels work in whole vectors, and may touch this much past the end of what they were given. */
const SLACK = 64;

/** What an allocation of so many bytes takes. */
export const roomFor = (bytes: number) => Math.ceil(bytes / 64) * 64 + SLACK;

/** Compiles the kernels. Threads that are sent one module share its optimized code. */
export function compileKernels(): object {
  return new Module(Buffer.from(MODULE_BASE64, 'base64'));
}

/** Thrown when the heap has no free range that is long enough. */
export class HeapFullError extends RangeError {
  override readonly name = 'HeapFullError';
}

/**
 * One thread's WebAssembly memory, and the kernels that work in it. It never grows, so views on it stay valid, and a
 * page costs nothing until it is touched. Touching one is slow, so the lowest free address is always used first.
 *
 * No other thread sees it, but it is declared shared: V8 takes a private buffer of this size for a sign of garbage, and
 * answers with a full collection. The price is that `set`, `copyWithin` and `fill` are slow on it; see `move`,
 * `zeroed` and `copyBytes`.
 */
export class Heap {
  readonly kernels: Kernels;
  readonly buffer: SharedArrayBuffer;
  /** The whole heap: an index here is an address. */
  readonly bytes: Buffer;
  /** The bytes that are allocated now. */
  used = 0;
  /** Free ranges by address, as start, end, start, end, … */
  readonly #free: number[];
  /** For each power of two, an address below which no free range is that long. They never fall from one to the next. */
  readonly #noneBelow = new Int32Array(32);
  readonly #sizes = new Map<number, number>();
  #transit: number | undefined;

  constructor(module: object = compileKernels(), size: number = LARGEST) {
    const pages = Math.ceil(size / PAGE);
    const memory = new Memory({ initial: pages, maximum: pages, shared: true });
    this.kernels = new Instance(module, { env: { memory } }).exports as Kernels;
    this.buffer = memory.buffer;
    this.bytes = Buffer.from(this.buffer);
    this.#free = [FIRST_ADDRESS, pages * PAGE];
  }

  /** Returns an address that is a multiple of 64. What is there is arbitrary. */
  allocate(bytes: number): number {
    const size = roomFor(bytes);
    const free = this.#free;
    const power = 31 - Math.clz32(size);
    let first = this.#placeOf(this.#noneBelow[power]);
    const least = (1 << power) >>> 0;
    while (first < free.length && free[first + 1] - free[first] < least) first += 2;
    if (first < free.length) {
      const noneBelow = this.#noneBelow;
      for (let larger = power; larger < 32 && noneBelow[larger] < free[first]; larger++)
        noneBelow[larger] = free[first];
    }
    for (let i = first; i < free.length; i += 2) {
      const address = free[i];
      if (free[i + 1] - address < size) continue;
      free[i] += size;
      if (free[i] === free[i + 1]) free.splice(i, 2);
      this.#sizes.set(address, size);
      this.used += size;
      return address;
    }
    throw new HeapFullError(`A thread's heap of ${this.buffer.byteLength} bytes has no room for ${bytes} more.`);
  }

  /** Makes an allocation longer where it lies, if what follows it is free. Returns whether it could. */
  extend(address: number, bytes: number): boolean {
    const free = this.#free;
    const end = address + this.sizeOf(address);
    const more = address + roomFor(bytes) - end;
    const i = this.#placeOf(end);
    if (free[i] !== end || free[i + 1] - end < more) return false;
    free[i] += more;
    if (free[i] === free[i + 1]) free.splice(i, 2);
    this.#sizes.set(address, roomFor(bytes));
    this.used += more;
    return true;
  }

  /** The address of 64 KiB that anyone may use until they next call out. It is never freed, and is not in `used`. */
  get transit(): number {
    if (this.#transit === undefined) {
      this.#transit = this.allocate(PAGE);
      this.used -= this.sizeOf(this.#transit);
    }
    return this.#transit;
  }

  /** Returns the size of what it has freed. */
  free(address: number): number {
    const size = this.sizeOf(address);
    this.#sizes.delete(address);
    this.used -= size;
    const free = this.#free;
    const end = address + size;
    let i = this.#placeOf(address);
    if (i > 0 && free[i - 1] === address) {
      i -= 2;
      if (i + 2 < free.length && free[i + 2] === end) free.splice(i + 1, 2);
      else free[i + 1] = end;
    } else if (i < free.length && free[i] === end) free[i] = address;
    else free.splice(i, 0, address, end);
    const start = free[i];
    const noneBelow = this.#noneBelow;
    for (let power = 31 - Math.clz32(free[i + 1] - start); power >= 0 && noneBelow[power] > start; power--)
      noneBelow[power] = start;
    return size;
  }

  /** The place in `#free` of the first range that starts at or after an address. */
  #placeOf(address: number): number {
    const free = this.#free;
    let low = 0;
    let high = free.length >> 1;
    while (low < high) {
      const middle = (low + high) >> 1;
      if (free[middle * 2] < address) low = middle + 1;
      else high = middle;
    }
    return low * 2;
  }

  /** Copies bytes within the heap. The two ranges may overlap. */
  move(to: number, from: number, length: number): void {
    this.kernels.moveBytes(to, from, length);
  }

  /** Fills an array on the heap with zeros, many times faster than its own `fill` does. */
  zeroed<View extends ArrayBufferView>(array: View): View {
    this.kernels.clearBytes(array.byteOffset, array.byteLength);
    return array;
  }

  sizeOf(address: number): number {
    const size = this.#sizes.get(address);
    if (size === undefined) throw new RangeError(`Nothing is allocated at ${address}.`);
    return size;
  }
}
