import { type Arena, KeyTable, type Lookup } from '@millrace/codec';
import type { Batch, Keys } from '@millrace/core';
import type { Folder, FolderFactory } from './folder.ts';

/** Groups in memory: a table from key to group number, and a folder with each group's state. */
export class GroupTable {
  /** How many rows have been folded in. */
  rows = 0;
  readonly #arena: Arena;
  readonly #numbers: KeyTable;
  readonly #folder: Folder;

  constructor(parent: Arena, createFolder: FolderFactory) {
    this.#arena = parent.child();
    this.#numbers = new KeyTable(this.#arena);
    this.#folder = createFolder(this.#numbers.entries);
  }

  get size(): number {
    return this.#numbers.size;
  }

  /** Arrays double as they fill, so half as much again is claimed: a refusal must come before the doubling does. */
  get bytes(): number {
    return this.#arena.bytes * 1.5 + this.#folder.heapBytes;
  }

  find(keys: Keys): Lookup {
    return this.#numbers.find(keys);
  }

  /** Returns any results that are final already. */
  add(batch: Batch, keys: Keys): Batch | undefined {
    this.rows += batch.length;
    const groups = this.#numbers.add(keys, this.#folder.prepare?.(batch, this.size));
    return this.#folder.add(batch, groups, this.size);
  }

  /** Gives the results, and frees the table. */
  *drain(): Generator<Batch> {
    yield* this.#folder.drain(this.size);
    this.#arena.close();
  }
}
