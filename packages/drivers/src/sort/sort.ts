import type { DriverOf } from '../context.ts';
import { BatchSorter } from '../rows/batch-sorter.ts';

/** Sorts one task's rows. A total order is this after a range exchange. Ranges that come in turn are sorted apart. */
export const sort: DriverOf<'sort'> = async function* (node, [input], context) {
  for (const range of context.exchangeInput(0)?.ranges ?? [input]) {
    const sorter = new BatchSorter(context, node.order);
    for await (const batch of range) sorter.add(batch);
    yield* sorter.sorted();
  }
};
