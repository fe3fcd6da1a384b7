import type { DriverOf } from '../context.ts';
import { BatchSorter } from '../rows/batch-sorter.ts';

/** Sorts one task's rows. A total order is this after a range exchange. */
export const sort: DriverOf<'sort'> = async function* (node, [input], context) {
  const sorter = new BatchSorter(context, node.order);
  for await (const batch of input) sorter.add(batch);
  yield* sorter.sorted();
};
