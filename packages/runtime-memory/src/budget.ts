import { existsSync, readdirSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { dirname } from 'node:path';
import { parseSize } from '@millrace/core';
import { onExit } from '@millrace/files/exit';
import { type BudgetHandle, Ledger, newCounts } from './ledger.ts';
import { borrowPool } from './page-pool.ts';
import { defaultBudget, PAGE_BYTES, splitBudget } from './split.ts';
import { clearOrphans, nameFolder, removeFolder, removeFolderNow } from './temp-folder.ts';
import { attachBudget, type ThreadMemory } from './thread-memory.ts';

/** If a job ends with tasks still running, its pages are kept from other jobs for this long. */
const QUARANTINE_MS = 5000;

/** How large a budget is, how many threads share it, and where it spills. */
export interface BudgetOptions {
  /** A number of bytes, or a size such as `'512MiB'`. The default fits the machine. */
  readonly bytes?: number | string;
  /** How many threads get a share. The default is 1. */
  readonly threads?: number;
  /** Where the job's private folder goes. The default is the system's temporary folder. */
  readonly tempDir?: string;
  /** With `false` there are no shared pages, and the whole budget is working memory. */
  readonly pages?: boolean;
}

/** A job's memory and temporary folder, as the thread that made them sees them. */
export interface Budget {
  /** Send this to each thread, for `attachBudget`. */
  readonly handle: BudgetHandle;
  readonly bytes: number;
  /** How much of the budget is shared pages. */
  readonly pageBytes: number;
  /** What reservations and pages hold now. */
  readonly used: number;
  /** The most that reservations and pages have held at once. */
  readonly peak: number;
  readonly spilledBytes: number;
  /** Describes what any thread has not yet returned to the budget. A test expects `[]` before it closes the budget. */
  leaks(): string[];
  /** Takes back every page and removes the folder. Call it when no task is running. */
  close(): Promise<void>;
}

let jobs = 0;

/** Makes a budget, or refuses one that is too small to work in. */
export function createBudget(options: BudgetOptions = {}): Budget {
  const bytes = parseSize(options.bytes ?? defaultBudget(), 'memory');
  const { share, pageBytes } = splitBudget(bytes, options.threads ?? 1, options.pages);
  const folder = nameFolder(options.tempDir ?? tmpdir());
  const pool = borrowPool(pageBytes);
  const handle = { job: ++jobs, share, pages: pageBytes / PAGE_BYTES, pool: pool.memory, folder, counts: newCounts() };
  const ledger = new Ledger(handle);
  const orphansCleared = clearOrphans(dirname(folder));
  const stopWatching = onExit(() => {
    ledger.add('closed', 1);
    if (ledger.get('paths') > 0) removeFolderNow(folder);
  });
  let closing: Promise<void> | undefined;

  async function close(): Promise<void> {
    ledger.add('closed', 1);
    // A task that is still running fails at its next look at a page, but it may be in the middle of a copy.
    if (ledger.get('reservations') > 0) setTimeout(() => ledger.freeAllPages(), QUARANTINE_MS).unref();
    else ledger.freeAllPages();
    pool.giveBack();
    try {
      await Promise.all([orphansCleared, ledger.get('paths') > 0 && removeFolder(folder)]);
    } finally {
      stopWatching();
    }
  }

  return {
    handle,
    bytes,
    pageBytes,
    get used() {
      return ledger.get('used');
    },
    get peak() {
      return ledger.get('peak');
    },
    get spilledBytes() {
      return ledger.get('spilled');
    },
    leaks() {
      const files = existsSync(folder) ? readdirSync(folder).length : 0;
      const held = { reservations: ledger.get('reservations'), pages: ledger.get('pages'), 'temporary files': files };
      return Object.entries(held).flatMap(([what, count]) => (count === 0 ? [] : [`${what}: ${count}`]));
    },
    close() {
      closing ??= close();
      return closing;
    },
  };
}

/** A budget with its only thread's manager. */
export interface LocalMemory extends Budget {
  readonly memory: ThreadMemory;
}

/** A budget for the calling thread alone. Closing it closes the manager too. */
export function localMemory(options: Omit<BudgetOptions, 'threads'> = {}): LocalMemory {
  const budget = createBudget({ ...options, threads: 1 });
  const memory = attachBudget(budget.handle);
  const { close } = budget;
  return Object.assign(budget, {
    memory,
    close() {
      memory.close();
      return close();
    },
  });
}
