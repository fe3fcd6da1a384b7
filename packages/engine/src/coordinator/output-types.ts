import { type LogicalNode, membersOf, type OutputTypes, type Schema, walkPlan } from '@millrace/core';
import { formatByExtension } from '../assembly/formats.ts';
import type { Action } from './action.ts';

/** The format of each source that a result comes from, if its name or its binding tells. */
function sourceFormats(root: LogicalNode, action: Action): (string | undefined)[] {
  return walkPlan([root]).nodes.flatMap((node) => {
    if (node.kind !== 'source' || node.source.kind === 'range') return [];
    if (node.source.kind !== 'files') return [undefined];
    const named = node.source.format ?? formatByExtension(node.source.paths[0], action.scope.settings.parts);
    return [named ?? (action.sources.get(node)?.bound.facts?.schema === null ? 'jsonl' : undefined)];
  });
}

/** What a typed format is told of the result at `root`. Records that are no objects have the columns that it gives them. */
export function outputTypes(root: LogicalNode, { shape, types }: Schema, action: Action): OutputTypes {
  const members = shape.kind === 'value' ? ['value'] : membersOf(shape);
  const formats = sourceFormats(root, action);
  return {
    planned: new Map(members.map((member, i) => [typeof member === 'number' ? `column${member}` : member, types[i]])),
    isSampled: formats.some((format) => format !== 'parquet' && format !== 'arrow'),
    infersIntegers: formats.some((format) => format === 'json' || format === 'jsonl'),
  };
}
