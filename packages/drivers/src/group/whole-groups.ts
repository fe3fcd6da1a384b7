import { gatherSpans, Scratch, sliceBatch } from '@millrace/columns';
import type { Batch, Batches, Ref, Spans } from '@millrace/core';
import type { Space } from '../context.ts';
import { RowSpool } from '../rows/row-spool.ts';
import { BoundsFinder } from './bounds-finder.ts';

/** One or more whole groups, lent until the next are asked for. */
export interface Groups {
  readonly count: number;
  /** Each group's key. */
  readonly keys: Spans;
  /** Group `i` is the rows from `bounds[i]` to `bounds[i + 1]`. */
  readonly batch: Batch;
  readonly bounds: Int32Array;
  /** Holds the one group, if it is too large for a batch. `batch` is then only its head, until the spool is read. */
  readonly spool?: RowSpool;
}

/**
 * Regroups a stream that is clustered by key into batches of whole groups, so that each group can be read without
 * waiting. A batch's last group may continue in the next batch, so it is spooled. The others are not copied.
 */
export async function* wholeGroups(
  space: Space,
  name: string,
  input: Batches | Iterable<Batch>,
  key: readonly Ref[],
): AsyncGenerator<Groups> {
  const arena = space.arena.child();
  const open = new RowSpool(space, name);
  try {
    const finder = new BoundsFinder(arena, key);
    const scratch = new Scratch(arena);
    const openBounds = arena.i32(2).fill(0);
    const openGroup = (): Groups => {
      const batch = open.head();
      openBounds[1] = batch.length;
      return {
        count: 1,
        keys: finder.remembered,
        batch,
        bounds: openBounds,
        spool: open.isOneBatch ? undefined : open,
      };
    };

    for await (const batch of input) {
      const { keys, bounds, count, continues } = finder.find(batch);
      const first = continues ? 1 : 0;
      if (continues) open.add(sliceBatch(batch, 0, bounds[1]));
      if (first === count) continue;
      if (open.length > 0) yield openGroup();
      open.clear();

      const from = bounds[first];
      const to = bounds[count - 1];
      if (from < to) {
        scratch.reset();
        const inner = bounds.subarray(first, count);
        const groupKeys = gatherSpans(scratch, keys, inner, inner.length - 1);
        for (let i = 0; i < inner.length; i++) inner[i] -= from;
        yield { count: inner.length - 1, keys: groupKeys, batch: sliceBatch(batch, from, to), bounds: inner };
      }
      finder.remember(keys, to);
      open.add(sliceBatch(batch, to, batch.length));
    }
    if (open.length > 0) yield openGroup();
  } finally {
    open.close();
    arena.close();
  }
}
