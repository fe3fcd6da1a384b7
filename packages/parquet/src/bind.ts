import { type Arena, type TableFile, tableFacts, tableFileOf, wantedFields } from '@millrace/codec';
import { type BindContext, type BoundSource, type FileInfo, MiB, type ScanRequest } from '@millrace/core';
import type { SchemaTree } from 'hyparquet';
import { type Footer, leavesOf, readFooter } from './footer.ts';
import { decimalOf } from './leaf-type.ts';
import type { Chunk } from './metadata.ts';
import { rulesOut } from './statistics.ts';

/** The wanted fields of one row group, with all that it takes to read them without the footer. */
export interface GroupPart {
  readonly file: TableFile;
  readonly rows: number;
  readonly fields: readonly {
    readonly name: string;
    readonly tree: SchemaTree;
    readonly wide: boolean;
    readonly chunks: readonly Chunk[];
  }[];
  /** For a sample: only every so many rows are wanted. */
  readonly stride?: number;
}

export type ParquetSplit = readonly GroupPart[];

/** A number has this many decimal digits for certain. */
const EXACT_DIGITS = 15;
/** About what a value weighs against a byte of text, when work is shared out. */
const VALUE_BYTES = 4;
/** A sample decodes whole row groups, since their first rows say little of a sorted file, so it takes few. */
const MOST_SAMPLED_GROUPS = 32;
/** Less than this is not worth a task of its own. */
const LEAST_SPLIT_BYTES = 2 * MiB;

function weightOf({ fields, rows }: GroupPart): number {
  return fields
    .flatMap(({ chunks }) => chunks)
    .reduce((sum, chunk) => sum + chunk.length + chunk.values * VALUE_BYTES, rows);
}

function* splitsOf(parts: Iterable<GroupPart>, bytes: number): Generator<ParquetSplit> {
  let split: GroupPart[] = [];
  let weight = 0;
  for (const part of parts) {
    split.push(part);
    weight += weightOf(part);
    if (weight < bytes) continue;
    yield split;
    split = [];
    weight = 0;
  }
  if (split.length > 0) yield split;
}

function noteLongDecimals(footers: readonly Footer[], fields: readonly string[], context: BindContext): void {
  const isLong = ({ element }: SchemaTree) => {
    const decimal = decimalOf(element);
    return decimal !== undefined && decimal.scale > 0 && decimal.precision > EXACT_DIGITS;
  };
  for (const name of fields) {
    const footer = footers.find(({ trees }) => leavesOf(trees.get(name) as SchemaTree).some(isLong));
    if (!footer) continue;
    context.note(
      `The decimals in the column '${name}' of ${footer.file.name} are read as numbers, which keep ${EXACT_DIGITS} digits.`,
    );
  }
}

/** Reads every file's footer, once. Row groups are what tasks share out, and what statistics can rule out. */
export async function bindParquet(
  files: readonly FileInfo[],
  options: object,
  context: BindContext<Arena>,
): Promise<BoundSource<ParquetSplit, never>> {
  const footers: Footer[] = [];
  for (const file of files) {
    context.signal.throwIfAborted();
    footers.push(await readFooter(context.files, await tableFileOf(file, context)));
  }
  const facts = tableFacts(footers, options);
  noteLongDecimals(footers, facts.fields, context);
  const wide = new Set(footers.flatMap((footer) => [...footer.wide]));

  function* partsFor(request: ScanRequest): Generator<GroupPart> {
    const wanted = wantedFields(facts.fields, request);
    const conditions = request.conditions.filter(({ field }) => facts.fields.includes(field));
    for (const { file, trees, groups } of footers) {
      for (const group of groups) {
        const { rows } = group;
        if (rows === 0 || conditions.some((condition) => rulesOut(group.field(condition.field).extent, condition)))
          continue;
        const partOf = (name: string) => ({
          name,
          tree: trees.get(name) as SchemaTree,
          wide: wide.has(name),
          chunks: group.field(name).chunks,
        });
        yield { file, rows, fields: wanted.map(partOf) };
      }
    }
  }

  return {
    facts,
    scan(request) {
      const parts = [...partsFor(request)];
      // The request is for a share of the whole files. The same share of the wanted columns keeps every thread busy.
      const share = (request.bytes / (facts.bytes || 1)) * parts.reduce((sum, part) => sum + weightOf(part), 0);
      return { splits: splitsOf(parts, Math.min(request.bytes, Math.max(LEAST_SPLIT_BYTES, share))) };
    },
    pieces(request, count, bytes) {
      const parts = [...partsFor(request)];
      const taken = Math.min(parts.length, MOST_SAMPLED_GROUPS);
      const chosen = Array.from({ length: taken }, (_, i) => parts[Math.floor(((i + 0.5) * parts.length) / taken)]);
      const stride = Math.ceil(chosen.reduce((sum, part) => sum + weightOf(part), 0) / (count * bytes));
      const splits = Array.from({ length: Math.min(count, taken) }, (): GroupPart[] => []);
      for (const [i, part] of chosen.entries())
        splits[Math.floor((i * splits.length) / taken)].push({ ...part, stride });
      return splits;
    },
  };
}
