import type { Arena } from '@millrace/codec';
import type { NodeOf } from '@millrace/core';
import type { Context, DriverOf } from '../context.ts';
import { AggregateFolder } from './aggregate-folder.ts';
import type { Folder } from './folder.ts';
import { BestRowFolder, ContendersFolder, FirstSeenFolder } from './pick-folders.ts';
import { ReduceFolder } from './reduce-folder.ts';
import { combineByHash, foldByHash, foldSorted } from './strategies.ts';

function folderFor(node: NodeOf<'fold'>, arena: Arena, context: Context): Folder {
  const { fold } = node;
  switch (fold.kind) {
    case 'aggregate':
      return new AggregateFolder(arena, node, fold, context);
    case 'reduce':
      return new ReduceFolder(arena, node, fold.fn, context);
    case 'pick':
      if (fold.count !== undefined) return new ContendersFolder(arena, fold.order, fold.count);
      return fold.order.length === 0 && fold.keep === 'first'
        ? new FirstSeenFolder(arena)
        : new BestRowFolder(arena, fold);
  }
}

/** Makes one row of each group. A strategy brings a key's rows together, and a folder says what becomes of them. */
export const fold: DriverOf<'fold'> = (node, [input], context) => {
  const strategy = node.strategy === 'sorted' ? foldSorted : node.phase === 'partial' ? combineByHash : foldByHash;
  return strategy(input, { key: node.key.parts, createFolder: (arena) => folderFor(node, arena, context), context });
};
