import { Arena, Heap } from '@millrace/columns';
import { MillraceError } from '@millrace/core';
import { localMemory } from '@millrace/runtime-memory';
import { sortByComparator } from './sort-by-comparator.ts';
import { sortByKey } from './sort-by-key.ts';
import { sorters } from './sorters.ts';

/** Say how to order the rows with either `key` or `compare`. */
export type ExternalSortOptions<T> = {
  /** The budget, such as `'64MiB'` or a number of bytes. The default fits the machine. */
  readonly memory?: string | number;
  /** Where runs are spilled. The default is the system's temporary folder. */
  readonly tempDir?: string;
} & (
  | {
      /** What to sort by; an array sorts by each element in turn. Without it, rows sort by their whole value. */
      readonly key?: (row: T) => unknown;
      readonly descending?: boolean;
      readonly compare?: undefined;
    }
  | {
      /** As for `Array.prototype.sort`. It is slower than `key`, and the budget is then an estimate. */
      readonly compare: (a: T, b: T) => number;
      readonly key?: undefined;
    }
);

/** V8 does not count WebAssembly memory and is slow to free it, so each sort reuses the previous one's heap. */
let spareHeap: WeakRef<Heap> | undefined;

/**
 * Sorts any number of rows, stably, within a memory budget. It gives copies, so rows must be values that millrace can
 * store. Spill files are removed when the iteration ends, however it ends.
 */
export async function* externalSort<T>(
  rows: Iterable<T> | AsyncIterable<T>,
  options: ExternalSortOptions<T> = {},
): AsyncGenerator<T, void> {
  if (options.key && options.compare)
    throw new MillraceError('BAD_OPTION', 'externalSort takes key or compare, not both.');
  const budget = localMemory({ bytes: options.memory, tempDir: options.tempDir, pages: false });
  const arena = new Arena(spareHeap?.deref() ?? new Heap());
  spareHeap = undefined;
  try {
    const context = { arena, memory: budget.memory };
    const sorted = options.compare
      ? sortByComparator(rows, options.compare, context)
      : sortByKey(rows, options.key, options.descending ?? false, context.arena, sorters.radix(context));
    for await (const part of sorted) for (const row of part) yield row as T;
  } finally {
    arena.close();
    spareHeap = new WeakRef(arena.heap);
    await budget.close();
  }
}
