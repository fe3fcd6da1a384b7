import { randomBytes } from 'node:crypto';
import { existsSync, linkSync, mkdirSync, rmSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import { newOwner } from '@millrace/files';
import { renamePatiently } from '@millrace/files/platform';
import { makePrivateFolder, WORK, writing } from '../folder.ts';
import { readEntry, sealEntry } from './entry-file.ts';
import { evict, removeAbandonedRuns, removeRun } from './eviction.ts';

/** A long job evicts each time that it has written this share of the limit. */
const EVICTING_SHARE = 1 / 8;

export interface StoreOptions {
  /** The most bytes that entries may take. */
  readonly limit: number;
  /** Whether to ignore all that earlier runs have kept. */
  readonly fresh: boolean;
  /** Whether nothing is written, not even the time at which an entry was used. */
  readonly readOnly: boolean;
}

const pathInRun = (run: string): string => join(run, `${randomBytes(16).toString('hex')}.tmp`);

/**
 * One job's handle on the entries in a state folder. An entry appears by a rename and never changes, and a job reads it
 * through its own hard link. So jobs need no lock, even if one replaces or evicts what another is reading.
 */
export class Store {
  /** The job's own folder. Its files must be named by 32 hexadecimal digits and `.tmp`, or they are never removed. */
  readonly run: string;
  readonly #work: string;
  readonly #options: StoreOptions;
  /** The names of the entries that this job has written. */
  readonly #own = new Set<string>();
  #sinceEviction = 0;

  constructor(state: string, options: StoreOptions) {
    this.#work = join(state, WORK);
    this.#options = options;
    this.run = join(this.#work, `run-${newOwner()}`);
    if (options.readOnly) return;
    makePrivateFolder(this.#work);
    removeAbandonedRuns(this.#work);
    writing(this.run, () => mkdirSync(this.run, { mode: 0o700 }));
  }

  metadata<T>(key: string): T | undefined {
    const path = this.#pathOf(`${key}.meta`);
    return path === undefined ? undefined : this.#use<T>(path, key);
  }

  /** Whether the note is there, but cannot be read. */
  isDamaged(key: string): boolean {
    const path = this.#pathOf(`${key}.meta`);
    return path !== undefined && existsSync(path) && readEntry(path, key) === undefined;
  }

  setMetadata(key: string, value: unknown): void {
    if (this.#options.readOnly) return;
    const path = pathInRun(this.run);
    writing(path, () => this.#publish(path, `${key}.meta`, sealEntry(path, key, value)));
  }

  /** The entry stays at `path` until the caller lets that go. */
  task<T>(key: string): { readonly value: T; readonly path: string } | undefined {
    const entry = this.#pathOf(`${key}.task`);
    if (entry === undefined) return undefined;
    const path = this.#options.readOnly ? entry : pathInRun(this.run);
    try {
      if (path !== entry) linkSync(entry, path);
    } catch {
      return undefined;
    }
    const value = this.#use<T>(path, key);
    if (value === undefined) this.letGo(path);
    return value === undefined ? undefined : { value, path };
  }

  letGo(path: string): void {
    if (!this.#options.readOnly) rmSync(path, { force: true });
  }

  /** `file` has the task's blocks, if there are any. It lies in the job's folder, and stays there too. */
  setTask(key: string, value: unknown, file: { readonly path: string; readonly indexAt: number } | null): void {
    const path = pathInRun(this.run);
    writing(path, () => {
      if (file) linkSync(file.path, path);
      this.#publish(path, `${key}.task`, sealEntry(path, key, value, file?.indexAt));
    });
  }

  close(): void {
    if (this.#options.readOnly) return;
    removeRun(this.run);
    evict(this.#work, this.#options.limit);
  }

  #pathOf(name: string): string | undefined {
    return this.#options.fresh && !this.#own.has(name) ? undefined : join(this.#work, name);
  }

  #use<T>(path: string, key: string): T | undefined {
    const value = readEntry<T>(path, key);
    try {
      const now = new Date();
      if (value !== undefined && !this.#options.readOnly) utimesSync(path, now, now);
    } catch {
      // Another job has just evicted it.
    }
    return value;
  }

  #publish(path: string, name: string, size: number): void {
    renamePatiently(path, join(this.#work, name));
    this.#own.add(name);
    this.#sinceEviction += size;
    if (this.#sinceEviction <= this.#options.limit * EVICTING_SHARE) return;
    this.#sinceEviction = 0;
    evict(this.#work, this.#options.limit);
  }
}
