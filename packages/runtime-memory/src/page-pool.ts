import { reserving } from './address-space.ts';
import { defaultBudget, PAGE_BYTES } from './split.ts';

const SLAB_PAGES = 1024;
const NONE = -1;
const IDLE_MS = 60_000;

/** The memory of a pool, which can be sent to another thread. */
export interface PoolMemory {
  readonly slabs: readonly SharedArrayBuffer[];
  readonly control: SharedArrayBuffer;
}

/**
 * One thread's view of the pages that all jobs of the process draw on. Slabs are only address space until they are
 * touched, so all are made at the start and no thread ever has to be sent another.
 *
 *   control: [ top of the free stack, i64 ][ first page never used, i32 ][ below, i32 a page ][ owner, i32 a page ]
 *
 * Freed pages go on a stack and are used first, since touching a new page costs more than filling it. The stack has no
 * lock, which a worker could die holding. Its top is a page plus one, under a count of changes that keeps a stale
 * compare-and-swap from succeeding.
 */
export class PagePool {
  readonly #slabs: readonly SharedArrayBuffer[];
  readonly #top: BigInt64Array;
  readonly #unused: Int32Array;
  readonly #below: Int32Array;
  readonly #owners: Int32Array;

  constructor({ slabs, control }: PoolMemory) {
    const pages = slabs.length * SLAB_PAGES;
    this.#slabs = slabs;
    this.#top = new BigInt64Array(control, 0, 1);
    this.#unused = new Int32Array(control, 8, 1);
    this.#below = new Int32Array(control, 12, pages);
    this.#owners = new Int32Array(control, 12 + pages * 4, pages);
  }

  take(job: number): number | null {
    const page = this.#pop() ?? this.#fresh();
    if (page !== null) Atomics.store(this.#owners, page, job);
    return page;
  }

  holds(job: number, page: number): boolean {
    return page >= 0 && page < this.#owners.length && Atomics.load(this.#owners, page) === job;
  }

  view(page: number): Uint8Array {
    return new Uint8Array(this.#slabs[Math.floor(page / SLAB_PAGES)], (page % SLAB_PAGES) * PAGE_BYTES, PAGE_BYTES);
  }

  /** Returns whether the page was the job's to free. */
  free(job: number, page: number): boolean {
    if (!this.holds(job, page) || Atomics.compareExchange(this.#owners, page, job, 0) !== job) return false;
    for (;;) {
      const top = Atomics.load(this.#top, 0);
      Atomics.store(this.#below, page, pageAt(top));
      if (this.#replaceTop(top, page)) return true;
    }
  }

  freeAll(job: number): void {
    for (let page = Atomics.load(this.#unused, 0) - 1; page >= 0; page--) this.free(job, page);
  }

  #pop(): number | null {
    for (;;) {
      const top = Atomics.load(this.#top, 0);
      const page = pageAt(top);
      if (page === NONE) return null;
      if (this.#replaceTop(top, Atomics.load(this.#below, page))) return page;
    }
  }

  #fresh(): number | null {
    for (;;) {
      const page = Atomics.load(this.#unused, 0);
      if (page === this.#owners.length) return null;
      if (Atomics.compareExchange(this.#unused, 0, page, page + 1) === page) return page;
    }
  }

  #replaceTop(top: bigint, page: number): boolean {
    return Atomics.compareExchange(this.#top, 0, top, (((top >> 32n) + 1n) << 32n) | BigInt(page + 1)) === top;
  }
}

function pageAt(top: bigint): number {
  return Number(top & 0xffffffffn) - 1;
}

function allocate(bytes: number): PoolMemory {
  const length = Math.ceil(bytes / PAGE_BYTES / SLAB_PAGES);
  return {
    slabs: reserving(bytes, () => Array.from({ length }, () => new SharedArrayBuffer(SLAB_PAGES * PAGE_BYTES))),
    control: new SharedArrayBuffer(12 + length * SLAB_PAGES * 8),
  };
}

let current: PoolMemory | undefined;
let borrowers = 0;
let idle: NodeJS.Timeout | undefined;

/**
 * The process's pool, with room for at least `bytes`. Jobs that run at once share it, so that together they spill
 * rather than outgrow the machine. A pool that nobody has used for a while is left to the garbage collector.
 */
export function borrowPool(bytes: number): { memory: PoolMemory; giveBack(): void } {
  if (bytes === 0) return { memory: allocate(0), giveBack() {} };
  clearTimeout(idle);
  if (!current || current.slabs.length * SLAB_PAGES * PAGE_BYTES < bytes) {
    current = allocate(Math.max(bytes, defaultBudget()));
  }
  borrowers++;
  return { memory: current, giveBack };
}

function giveBack(): void {
  if (--borrowers > 0) return;
  idle = setTimeout(() => {
    current = undefined;
  }, IDLE_MS).unref();
}
