import type { Entries } from '@millrace/codec';
import type { NodeOf } from '@millrace/core';
import type { Context, DriverOf } from '../context.ts';
import { AggregateFold } from './aggregate-fold.ts';
import type { GroupFold } from './group-fold.ts';
import { BestRowFold, ContendersFold, FirstSeenFold } from './pick-folds.ts';
import { ReduceFold } from './reduce-fold.ts';
import { combineByHash, foldByHash, foldSorted } from './strategies.ts';

function groupFoldFor(node: NodeOf<'fold'>, entries: Entries, context: Context): GroupFold {
  const { fold } = node;
  switch (fold.kind) {
    case 'aggregate':
      return new AggregateFold(entries, node, fold, context);
    case 'reduce':
      return new ReduceFold(entries, node, fold.fn, context);
    case 'pick':
      if (fold.count !== undefined) return new ContendersFold(entries, fold.order, fold.count);
      return fold.order.length === 0 && fold.keep === 'first'
        ? new FirstSeenFold(entries.arena)
        : new BestRowFold(entries.arena, fold);
  }
}

/** Makes one row of each group. A strategy brings a key's rows together, and a `GroupFold` aggregates them. */
export const fold: DriverOf<'fold'> = (node, [input], context) => {
  const strategy = node.strategy === 'sorted' ? foldSorted : node.phase === 'partial' ? combineByHash : foldByHash;
  return strategy(input, {
    key: node.key.parts,
    createFold: (entries) => groupFoldFor(node, entries, context),
    context,
  });
};
