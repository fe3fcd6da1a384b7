import { Entries, KeyTable, type Lookup } from '@millrace/codec';
import type { Arena } from '@millrace/columns';
import type { Batch } from '@millrace/core';
import type { Space } from '../context.ts';
import { DenseGroups } from './dense-groups.ts';
import type { GroupFold, GroupFoldFactory } from './group-fold.ts';
import type { Classes, GroupKeys } from './group-keys.ts';

/** Up to this many classes, a pass over a batch for each costs less than updating their states row by row. */
const FEW_CLASSES = 8;
/** The part of a task's memory that the keys of a dense index may span. */
const DENSE_SHARE = 1 / 16;

/** Groups in memory: a table from key to group number, and a fold with each group's state. */
export class GroupTable {
  /** How many rows have been folded in. */
  rows = 0;
  readonly #arena: Arena;
  readonly #entries: Entries;
  readonly #groupFold: GroupFold;
  readonly #keys: GroupKeys;
  /** Keys are taken to be dense whole numbers until they prove otherwise. */
  #numbers: DenseGroups | KeyTable;

  constructor({ arena, memory }: Space, keys: GroupKeys, createFold: GroupFoldFactory) {
    this.#arena = arena.child();
    this.#keys = keys;
    this.#numbers = new DenseGroups(this.#arena, memory.share * DENSE_SHARE);
    this.#entries = new Entries(this.#arena);
    this.#groupFold = createFold(this.#entries);
  }

  get size(): number {
    return this.#numbers.size;
  }

  /**
   * The memory to claim. Arrays double as they fill, so it is half more than they hold, to be refused before they
   * double.
   */
  get bytes(): number {
    return this.#arena.bytes * 1.5 + this.#groupFold.heapBytes;
  }

  find(batch: Batch): Lookup {
    return this.#hashed().find(this.#keys.keys(batch));
  }

  /** Returns any results that are final already. */
  add(batch: Batch, classes: Classes | undefined): Batch | undefined {
    this.rows += batch.length;
    const updates = this.#groupFold.prepare?.(batch, this.size) ?? 0;
    const groups = classes
      ? this.#spread(this.#lookUp(batch, classes, 0), classes, batch.length, updates)
      : this.#lookUp(batch, undefined, updates);
    return this.#groupFold.add(batch, groups, this.size);
  }

  #lookUp(batch: Batch, classes: Classes | undefined, updates: number): Lookup {
    const dense = this.#numbers instanceof DenseGroups ? this.#numbers : undefined;
    const column = dense && this.#keys.numbers(batch, classes);
    const groups = column && dense.add(column, classes?.count ?? batch.length);
    if (!groups) return this.#hashed().add(this.#keys.keys(batch, classes), updates);
    const entries = this.#entries;
    entries.reserve(this.size);
    if (updates !== 0) {
      const states = [entries.address, entries.stride, this.size] as const;
      this.#arena.kernels.touchAndUpdate(updates, ...states, groups.numbers.byteOffset, batch.length);
    }
    return groups;
  }

  /** Gives up on dense keys, if it has not yet. The groups keep their numbers, and so their states. */
  #hashed(): KeyTable {
    if (this.#numbers instanceof KeyTable) return this.#numbers;
    const table = new KeyTable(this.#arena, this.#entries);
    for (const { column, length } of this.#numbers.drain()) table.add(this.#keys.keysOfParts([column], length));
    this.#numbers = table;
    return table;
  }

  /** Gives each row the group that was found for its class. */
  #spread({ numbers, newRows, newCount }: Lookup, classes: Classes, length: number, updates: number): Lookup {
    const { kernels } = this.#arena;
    const groups = classes.numbers.byteOffset;
    const { address, stride } = this.#entries;
    if (updates !== 0 && classes.count <= FEW_CLASSES) {
      const picks = this.#arena.allocate(length * 4);
      kernels.applyUpdatesByClass(updates, address, stride, groups, length, numbers.byteOffset, classes.count, picks);
      this.#arena.free(picks);
    }
    kernels.gatherInts(numbers.byteOffset, groups, length, groups);
    kernels.gatherInts(classes.firstRows.byteOffset, newRows.byteOffset, newCount, newRows.byteOffset);
    if (updates !== 0) kernels.applyUpdates(updates, address, stride, groups, 0, length);
    return { numbers: classes.numbers, newRows, newCount };
  }

  /** Gives the results, and frees the table. */
  *drain(): Generator<Batch> {
    yield* this.#groupFold.drain(this.size);
    this.#arena.close();
  }
}
