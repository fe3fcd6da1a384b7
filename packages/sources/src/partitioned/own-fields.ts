// A field that a record has itself wins over its folder's, so no folder may be skipped by it. Without a schema, as in
// JSON, only the records can tell whether any has one.

import { type Arena, recordsOf } from '@millrace/columns';
import { type Batch, type FileInfo, isPlainObject, MISSING, MiB } from '@millrace/core';
import { partitionValuesOf } from '@millrace/files';
import type { Binding } from './groups.ts';

/** How much of the files to be skipped is searched. Skipping should stay far cheaper than reading. */
const [MOST_BYTES, MOST_FILES] = [32 * MiB, 64];

export interface Search {
  /** The fields that some record has. */
  readonly found: readonly string[];
  /** Whether no file was left out. */
  readonly isWhole: boolean;
}

function fieldsIn(arena: Arena, piece: Batch | readonly unknown[], names: readonly string[]): string[] {
  if ('columns' in piece && piece.shape.kind === 'object') {
    const { fields } = piece.shape;
    const isMissing = (i: number) =>
      piece.columns[i].nulls?.subarray(0, piece.length).every((state) => state === MISSING);
    return fields.filter((field, i) => names.includes(field) && !isMissing(i));
  }
  const records = 'columns' in piece ? recordsOf(arena, piece) : piece;
  return names.filter((name) => records.some((record) => isPlainObject(record) && Object.hasOwn(record, name)));
}

/** Looks for these fields in the records of some files. What is wrong with a file is no reason to fail. */
export async function searchFiles(
  files: readonly FileInfo[],
  names: readonly string[],
  { format, options, context }: Binding,
): Promise<Search> {
  // millrace's own parts say in their names which fields they have left out.
  const foreign = files.filter(({ path }) =>
    names.some((name) => !partitionValuesOf(path)?.some((each) => each.name === name)),
  );
  const step = Math.ceil(foreign.length / MOST_FILES);
  const found = new Set<string>();
  const request = { members: names, conditions: [] };
  let bytes = 0;
  for (let at = 0; at < foreign.length && bytes < MOST_BYTES; at += step) {
    const arena = context.arena.child();
    const advance = (more: number) => {
      bytes += more;
    };
    const quiet = { ...context, arena, note() {}, skipped() {}, receipt() {}, advance };
    try {
      const bound = await format.bind([foreign[at]], options, quiet);
      try {
        for await (const split of bound.scan({ ...request, bytes: MiB, exact: true }).splits) {
          for await (const piece of format.read(split, request, quiet))
            for (const name of fieldsIn(arena, piece, names)) found.add(name);
          if (bytes >= MOST_BYTES) break;
        }
      } finally {
        await bound.close?.(false);
      }
    } catch {
      context.signal.throwIfAborted();
    } finally {
      arena.close();
    }
  }
  return { found: [...found], isWhole: step <= 1 && bytes < MOST_BYTES };
}
