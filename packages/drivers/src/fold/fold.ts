import type { Entries } from '@millrace/codec';
import type { NodeOf } from '@millrace/core';
import type { Context, DriverOf } from '../context.ts';
import { AggregateFolder } from './aggregate-folder.ts';
import type { Folder } from './folder.ts';
import { BestRowFolder, ContendersFolder, FirstSeenFolder } from './pick-folders.ts';
import { ReduceFolder } from './reduce-folder.ts';
import { combineByHash, foldByHash, foldSorted } from './strategies.ts';

function folderFor(node: NodeOf<'fold'>, entries: Entries, context: Context): Folder {
  const { fold } = node;
  switch (fold.kind) {
    case 'aggregate':
      return new AggregateFolder(entries, node, fold, context);
    case 'reduce':
      return new ReduceFolder(entries, node, fold.fn, context);
    case 'pick':
      if (fold.count !== undefined) return new ContendersFolder(entries, fold.order, fold.count);
      return fold.order.length === 0 && fold.keep === 'first'
        ? new FirstSeenFolder(entries.arena)
        : new BestRowFolder(entries.arena, fold);
  }
}

/** Makes one row of each group. A strategy brings a key's rows together, and a `Folder` aggregates them. */
export const fold: DriverOf<'fold'> = (node, [input], context) => {
  const strategy = node.strategy === 'sorted' ? foldSorted : node.phase === 'partial' ? combineByHash : foldByHash;
  return strategy(input, {
    key: node.key.parts,
    createFolder: (entries) => folderFor(node, entries, context),
    context,
  });
};
