import {
  type BindContext,
  type BoundSource,
  type DataType,
  type FileInfo,
  MiB,
  type ScanRequest,
} from '@millrace/core';
import type { Arena } from '@millrace/kernels';
import {
  type RangeReader,
  readMetadata,
  type TableFacts,
  type TableFile,
  type TableMetadata,
  tableFacts,
  Unsupported,
} from '@millrace/tables';
import { type Entry, listMessages } from './messages.ts';
import type { Field } from './schema.ts';

/** Some rows of a record batch, or a dictionary. */
interface Part {
  readonly entry: Entry;
  readonly from: number;
  readonly to: number;
}

/** Neighbouring rows of one file, after the dictionaries that they need. */
export interface ArrowSplit {
  readonly file: TableFile;
  readonly schema: readonly Field[];
  readonly fields: readonly string[];
  readonly declared: ReadonlyMap<string, DataType>;
  readonly parts: readonly Part[];
  /** For a sample: only every so many rows are wanted. */
  readonly stride?: number;
}

interface Metadata extends TableMetadata {
  readonly schema: readonly Field[];
  readonly entries: readonly Entry[];
}

/** A record batch is shared among tasks only in parts of at least this size. */
const SMALLEST_PART = 16 * MiB;

/** For each column, the places of its leaves among a record batch's arrays. */
function leafArrays(schema: readonly Field[]): Map<string, number[]> {
  let next = 0;
  function leavesOf({ children }: Field): number[] {
    const own = next++;
    return children.length === 0 ? [own] : children.flatMap(leavesOf);
  }
  return new Map(schema.map((field) => [field.name, leavesOf(field)]));
}

async function readOutline(reader: RangeReader, file: TableFile): Promise<Metadata> {
  const { fields: schema, entries } = await listMessages(reader, file.size);
  const columns = new Map<string, DataType>();
  for (const { name, type } of schema) {
    if (columns.has(name)) throw new Unsupported(`two columns named '${name}'`);
    columns.set(name, type);
  }
  const rows = entries.reduce((sum, entry) => sum + (entry.dictionary ? 0 : entry.rows), 0);
  const leaves = leafArrays(schema);
  const isEmpty = (array: number) => entries.every((entry) => entry.dictionary || entry.emptyArrays.includes(array));
  const emptyLeaves = (column: string) => leaves.get(column)?.map(isEmpty) ?? [];
  return { file, columns, emptyLeaves, rows, bytes: file.size, schema, entries };
}

function* splitsOf(
  outlines: readonly Metadata[],
  facts: TableFacts,
  request: ScanRequest,
  bytesOf: (file: FileInfo) => number,
): Generator<ArrowSplit> {
  const wanted = { fields: facts.wanted(request), declared: facts.declared };
  for (const { file, schema, entries } of outlines) {
    const bytes = bytesOf(file.info);
    let dictionaries: Part[] = [];
    let parts: Part[] = [];
    let size = 0;
    for (const entry of entries) {
      const { dictionary, rows } = entry;
      if (dictionary) {
        const part = { entry, from: 0, to: rows };
        if (!dictionary.isDelta)
          dictionaries = dictionaries.filter((other) => other.entry.dictionary?.id !== dictionary.id);
        dictionaries.push(part);
        parts.push(part);
        continue;
      }
      const count = entry.isCompressed ? 1 : Math.max(1, Math.floor(entry.bytes / Math.max(bytes, SMALLEST_PART)));
      for (let i = 0; i < count; i++) {
        parts.push({ entry, from: Math.floor((rows * i) / count), to: Math.floor((rows * (i + 1)) / count) });
        size += 1 + entry.bytes / count;
        if (size < bytes) continue;
        yield { ...wanted, file, schema, parts };
        [parts, size] = [[...dictionaries], 0];
      }
    }
    if (size > 0) yield { ...wanted, file, schema, parts };
  }
}

/** Lists every file's messages, once. Record batches are what tasks share out. */
export async function bindArrow(
  files: readonly FileInfo[],
  options: object,
  context: BindContext<Arena>,
): Promise<BoundSource<ArrowSplit, never>> {
  const outlines = await readMetadata(files, 'Arrow', context, readOutline);
  const facts = tableFacts(outlines, options);
  return {
    facts,
    scan: (request) => ({
      splits: splitsOf(outlines, facts, request, request.bytesOf ?? (() => request.bytes)),
      identify: (split) => ({ ...split, file: split.file.info }),
    }),
    pieces(request, count, bytes) {
      const all = [...splitsOf(outlines, facts, request, () => 0)];
      const taken = Math.min(all.length, count);
      return Array.from({ length: taken }, (_, i) => {
        const split = all[Math.floor(((i + 0.5) * all.length) / taken)];
        const { entry, from, to } = split.parts[split.parts.length - 1];
        const length = (entry.bytes * (to - from)) / Math.max(1, entry.rows);
        return { ...split, stride: Math.ceil((length * taken) / (count * bytes)) };
      });
    },
  };
}
