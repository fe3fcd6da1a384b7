import { MillraceError } from '@millrace/core';
import { PagePool, type PoolMemory } from './page-pool.ts';
import { PAGE_BYTES } from './split.ts';

/** All that a thread needs to draw on a budget. It can be sent with `postMessage`. @unstable */
export interface BudgetHandle {
  /** Marks the job's pages in the pool. It is never 0. */
  readonly job: number;
  readonly share: number;
  /** The most pages that the job may hold. */
  readonly pages: number;
  readonly pool: PoolMemory;
  readonly folder: string;
  readonly counts: SharedArrayBuffer;
}

const COUNTS = { used: 0, peak: 1, pages: 2, reservations: 3, spilled: 4, paths: 5, closed: 6 } as const;
type Count = keyof typeof COUNTS;

export function newCounts(): SharedArrayBuffer {
  return new SharedArrayBuffer(Object.keys(COUNTS).length * 8);
}

/** One thread's view of what a job holds on all its threads. */
export class Ledger {
  readonly handle: BudgetHandle;
  readonly #counts: BigInt64Array;
  /** The same flag without a bigint, since it is read for every block. */
  readonly #closed: Int32Array;
  readonly #pool: PagePool;

  constructor(handle: BudgetHandle) {
    this.handle = handle;
    this.#counts = new BigInt64Array(handle.counts);
    this.#closed = new Int32Array(handle.counts, COUNTS.closed * 8, 2);
    this.#pool = new PagePool(handle.pool);
  }

  get(count: Count): number {
    return Number(Atomics.load(this.#counts, COUNTS[count]));
  }

  /** Returns the new total. */
  add(count: Count, amount: number): number {
    return Number(Atomics.add(this.#counts, COUNTS[count], BigInt(amount))) + amount;
  }

  charge(bytes: number): void {
    const used = this.add('used', bytes);
    for (let peak = this.get('peak'); peak < used; peak = this.get('peak')) {
      Atomics.compareExchange(this.#counts, COUNTS.peak, BigInt(peak), BigInt(used));
    }
  }

  /**
   * Throws if the job has ended. A task can outlive a cancelled job, and must not touch pages that another job now
   * owns.
   */
  assertOpen(): void {
    if (this.#closed[0] | this.#closed[1])
      throw new MillraceError('ABORTED', 'The job has ended, and its memory and files are gone.');
  }

  takePage(leaveRoom: boolean): number | null {
    this.assertOpen();
    const { job, pages } = this.handle;
    const most = leaveRoom ? Math.floor(pages * 0.75) : pages;
    const page = this.add('pages', 1) <= most ? this.#pool.take(job) : null;
    if (page === null) this.add('pages', -1);
    else this.charge(PAGE_BYTES);
    return page;
  }

  viewPage(page: number): Uint8Array {
    this.assertOpen();
    if (!this.#pool.holds(this.handle.job, page)) throw notHeld(page);
    return this.#pool.view(page);
  }

  freePage(page: number): void {
    if (this.get('closed')) return;
    if (!this.#pool.free(this.handle.job, page)) throw notHeld(page);
    this.charge(-PAGE_BYTES);
    this.add('pages', -1);
  }

  freeAllPages(): void {
    if (this.get('pages') > 0) this.#pool.freeAll(this.handle.job);
  }
}

function notHeld(page: number): RangeError {
  return new RangeError(`This job does not hold page ${page}. It may have been freed already.`);
}
