import { join } from 'node:path';
import { KiB, type MemoryManager, type Reservation, type SpillFile } from '@millrace/core';
import { type BudgetHandle, Ledger } from './ledger.ts';
import { TempSpillFile } from './spill-file.ts';
import { PAGE_BYTES } from './split.ts';
import { makeFolder } from './temp-folder.ts';

/** A memory manager that knows what was made through it, and can let all of that go at once. */
export interface ScopedMemory extends MemoryManager {
  /** What was spilled through it and its scopes. */
  readonly spilledBytes: number;
  /** A manager for one task or operator, which draws on the same share. */
  scope(): ScopedMemory;
  /** The open reservations on this thread, the largest first. */
  holders(): { name: string; bytes: number }[];
  /** Closes its scopes, reservations and spill files. Pages and `tempPath` files outlive it: other tasks read them. */
  close(): void;
}

/** One thread's share of working memory. Only that thread touches it, so nobody waits or races for it. */
class Share {
  readonly ledger: Ledger;
  readonly claims = new Set<{ name: string; bytes: number }>();
  #claimed = 0;
  #hasFolder = false;

  constructor(ledger: Ledger) {
    this.ledger = ledger;
  }

  reserve(name: string, onClose: () => void): Reservation {
    const claim = { name, bytes: 0 };
    this.claims.add(claim);
    this.ledger.add('reservations', 1);
    return {
      resize: (bytes) => this.#resize(claim, Math.ceil(bytes)),
      page: (leaveRoom = false) => this.ledger.takePage(leaveRoom),
      close: () => {
        if (!this.claims.has(claim)) return;
        this.#resize(claim, 0);
        this.claims.delete(claim);
        this.ledger.add('reservations', -1);
        onClose();
      },
    };
  }

  tempPath(): string {
    const { folder } = this.ledger.handle;
    // Counting comes first, so that a job which closes at this moment knows that it has a folder to remove.
    const number = this.ledger.add('paths', 1);
    this.ledger.assertOpen();
    if (!this.#hasFolder) makeFolder(folder);
    this.#hasFolder = true;
    return join(folder, String(number));
  }

  /**
   * An operator cannot make another give memory back. So each may have an eighth of the share even when the others
   * hold all of it: enough to spill in runs of a useful length, and too little to matter to the budget.
   */
  #resize(claim: { name: string; bytes: number }, bytes: number): boolean {
    if (!(bytes >= 0)) throw new RangeError(`The reservation '${claim.name}' cannot hold ${bytes} bytes.`);
    if (!this.claims.has(claim)) return bytes === 0;
    const { share } = this.ledger.handle;
    const growth = bytes - claim.bytes;
    if (growth === 0) return true;
    if (growth > 0 && bytes > Math.max(share / 8, 64 * KiB) && this.#claimed + growth > share) return false;
    claim.bytes = bytes;
    this.#claimed += growth;
    this.ledger.charge(growth);
    return true;
  }
}

class Scope implements ScopedMemory {
  readonly share: number;
  readonly pageSize = PAGE_BYTES;
  spilledBytes = 0;
  readonly #thread: Share;
  readonly #parent: Scope | undefined;
  readonly #open = new Set<{ close(): void }>();

  constructor(thread: Share, parent?: Scope) {
    this.share = thread.ledger.handle.share;
    this.#thread = thread;
    this.#parent = parent;
  }

  scope(): ScopedMemory {
    return this.#own(new Scope(this.#thread, this));
  }

  reserve(name: string): Reservation {
    const reservation: Reservation = this.#thread.reserve(name, () => this.#open.delete(reservation));
    return this.#own(reservation);
  }

  spillFile(): SpillFile {
    const file: SpillFile = new TempSpillFile(this.tempPath(), {
      wrote: (bytes) => this.countSpill(bytes),
      closed: () => this.#open.delete(file),
    });
    return this.#own(file);
  }

  view(page: number): Uint8Array {
    return this.#thread.ledger.viewPage(page);
  }

  free(page: number): void {
    this.#thread.ledger.freePage(page);
  }

  tempPath(): string {
    return this.#thread.tempPath();
  }

  countSpill(bytes: number): void {
    this.spilledBytes += bytes;
    if (this.#parent) this.#parent.countSpill(bytes);
    else this.#thread.ledger.add('spilled', bytes);
  }

  holders(): { name: string; bytes: number }[] {
    return [...this.#thread.claims].map((claim) => ({ ...claim })).sort((a, b) => b.bytes - a.bytes);
  }

  close(): void {
    for (const resource of this.#open) resource.close();
    if (this.#parent) this.#parent.#open.delete(this);
  }

  #own<T extends { close(): void }>(resource: T): T {
    this.#open.add(resource);
    return resource;
  }
}

/** Gives the calling thread its share of a budget. Call it once on each thread, and use `scope` for each task. */
export function attachBudget(handle: BudgetHandle): ScopedMemory {
  return new Scope(new Share(new Ledger(handle)));
}
