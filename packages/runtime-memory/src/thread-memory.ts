import { join } from 'node:path';
import { KiB, type MemoryManager, type Reservation, type SpillFile } from '@millrace/core';
import { type BudgetHandle, Ledger } from './ledger.ts';
import { TempSpillFile } from './spill-file.ts';
import { LARGEST_SHARE, PAGE_BYTES } from './split.ts';
import { makeFolder } from './temp-folder.ts';

/** One thread's share of a budget. */
export interface ThreadMemory extends MemoryManager {
  /** Closes its reservations and spill files. Pages and `tempPath` files outlive it: other threads read them. */
  close(): void;
}

/** Only its own thread touches a share, so nobody waits or races for it. */
class Share implements ThreadMemory {
  readonly share: number;
  readonly pageSize = PAGE_BYTES;
  readonly #ledger: Ledger;
  readonly #open = new Set<Reservation | SpillFile>();
  #claimed = 0;
  #limit: number;
  #hasFolder = false;

  constructor(ledger: Ledger) {
    this.share = ledger.handle.share;
    this.#limit = this.share;
    this.#ledger = ledger;
  }

  useShares(count: number): void {
    this.#limit = Math.min(LARGEST_SHARE, this.share * count);
  }

  reserve(name: string): Reservation {
    let held = 0;
    const reservation: Reservation = {
      resize: (wanted) => {
        const bytes = Math.ceil(wanted);
        if (!(bytes >= 0)) throw new RangeError(`The reservation '${name}' cannot hold ${bytes} bytes.`);
        if (!this.#open.has(reservation)) return bytes === 0;
        if (!this.#claim(bytes - held, bytes)) return false;
        held = bytes;
        return true;
      },
      page: (leaveRoom = false) => this.#ledger.takePage(leaveRoom),
      close: () => {
        if (!this.#open.delete(reservation)) return;
        this.#claim(-held, 0);
        this.#ledger.add('reservations', -1);
      },
    };
    this.#open.add(reservation);
    this.#ledger.add('reservations', 1);
    return reservation;
  }

  view(page: number): Uint8Array {
    return this.#ledger.viewPage(page);
  }

  free(page: number): void {
    this.#ledger.freePage(page);
  }

  tempPath(): string {
    const { folder } = this.#ledger.handle;
    // Counting comes first, so that a job which closes at this moment knows that it has a folder to remove.
    const number = this.#ledger.add('paths', 1);
    this.#ledger.assertOpen();
    if (!this.#hasFolder) makeFolder(folder);
    this.#hasFolder = true;
    return join(folder, String(number));
  }

  spillFile(): SpillFile {
    const file: SpillFile = new TempSpillFile(this.tempPath(), {
      wrote: (bytes) => this.countSpill(bytes),
      closed: () => this.#open.delete(file),
    });
    this.#open.add(file);
    return file;
  }

  countSpill(bytes: number): void {
    this.#ledger.add('spilled', bytes);
  }

  close(): void {
    for (const resource of this.#open) resource.close();
  }

  /**
   * An operator cannot make another release memory. So each may always have an eighth of the share, even if the others
   * hold all of it. That is enough to spill in runs of a useful length, and too little to matter to the budget.
   */
  #claim(growth: number, total: number): boolean {
    if (growth === 0) return true;
    if (growth > 0 && total > Math.max(this.share / 8, 64 * KiB) && this.#claimed + growth > this.#limit) return false;
    this.#claimed += growth;
    this.#ledger.charge(growth);
    return true;
  }
}

/** Gives the calling thread its share of a budget. Call it once on each thread. */
export function attachBudget(handle: BudgetHandle): ThreadMemory {
  return new Share(new Ledger(handle));
}
