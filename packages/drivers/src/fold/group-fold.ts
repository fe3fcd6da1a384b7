import type { Entries, Lookup } from '@millrace/codec';
import type { Batch } from '@millrace/core';
import type { Classes } from './group-keys.ts';

/** The aggregation state of all the groups in one table. Groups are numbered from 0, in order of arrival. */
export interface GroupFold {
  /** About how much it keeps on the JavaScript heap. What it keeps in its arena is counted there. */
  readonly heapBytes: number;
  /**
   * Called before a table of `size` groups looks up a batch. It may return the address of a list of updates for the
   * table to apply during the lookup, which `add` then skips.
   */
  prepare?(batch: Batch, size: number): number;
  /**
   * Folds each row into its group. There are now `size` groups, and `groups.newRows` are the first rows of the new
   * ones. It returns any results that are already final.
   */
  add(batch: Batch, groups: Lookup, size: number): Batch | undefined;
  /** The results that it still holds, in group order. */
  drain(size: number): Iterable<Batch>;
  /** For a combiner that has given up: makes each row the partial result of its own group. The fold must be empty. */
  alone(batch: Batch): Batch;
  /** The same with a group for each class. */
  runs?(batch: Batch, classes: Classes): Batch;
}

/** A fold lives in the arena of its table's entries, and may claim room in them. */
export type GroupFoldFactory = (entries: Entries) => GroupFold;
