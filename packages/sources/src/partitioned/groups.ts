// A format expects the files that it binds together to have the same columns. In one table, some may hold a partition
// field that others leave to their folders. So the files are bound in groups, of which there is nearly always one.
import { posix } from 'node:path';
import type { Arena } from '@millrace/columns';
import {
  type BindContext,
  type BoundSource,
  type FileInfo,
  type Format,
  isMillraceError,
  isPlainObject,
  membersOf,
  type SourceFacts,
} from '@millrace/core';
import { partitionValuesOf } from '@millrace/files';
import { type PartitionField, valuesOf } from './fields.ts';
import { searchFiles } from './own-fields.ts';

export type AnyFormat = Format<unknown, unknown, Arena>;

/** Files that were bound together. */
export interface Group {
  readonly bound: BoundSource;
  /** The first file that was bound. */
  readonly path: string;
  /** The files to read. With none, one was bound for its columns. */
  readonly kept: readonly FileInfo[];
  /** The partition fields that these files hold themselves. */
  readonly own: readonly string[];
  /** The partition fields that files were skipped by, without proof that those files do not hold them. */
  readonly trusted: readonly string[];
}

/** All that it takes to bind a group. */
export interface Binding {
  readonly format: AnyFormat;
  readonly options: object;
  readonly context: BindContext<Arena>;
  readonly fields: readonly PartitionField[];
  /** The columns that the options name, and that the files of another group may be the ones to have. */
  readonly optional: readonly string[];
  /** Whether the job may need a file, judging by its partition values for all fields but `unknown`. */
  isWanted(file: FileInfo, unknown: readonly string[]): boolean;
}

/** Parts with the same partition fields go together, and so do all other files. */
export function groupsOf(files: readonly FileInfo[], { namesFiles }: AnyFormat): FileInfo[][] {
  const groups = new Map<string, FileInfo[]>();
  for (const file of files) {
    const tagged = partitionValuesOf(file.path) ?? [];
    const folder = namesFiles ? [] : [posix.dirname(file.path), tagged.map(({ type }) => type)];
    const key = JSON.stringify([tagged.map(({ name }) => name), folder]);
    if (!groups.get(key)?.push(file)) groups.set(key, [file]);
  }
  return [...groups.values()];
}

/** The options without this column in `columns` or `types`. */
function without(options: object, column: string): object {
  const others = (given: unknown) => {
    if (Array.isArray(given)) return given.filter((name) => name !== column);
    return isPlainObject(given) ? Object.fromEntries(Object.entries(given).filter(([name]) => name !== column)) : given;
  };
  const entries = Object.entries(options);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, /^(columns|types)$/.test(name) ? others(value) : value]),
  );
}

/**
 * The options may name a partition field that the files lack. The only way to find out is to bind them, and see if the
 * format refuses.
 */
async function bindFiles(files: readonly FileInfo[], binding: Binding, allFiles?: readonly FileInfo[]) {
  const { format, context } = binding;
  const unrefused = new Set([...binding.fields.map(({ name }) => name), ...binding.optional]);
  for (let { options } = binding; ; ) {
    try {
      return await format.bind(files, options, { ...context, allFiles });
    } catch (error) {
      const column = isMillraceError(error) && error.code === 'UNKNOWN_FIELD' ? error.place.column : undefined;
      if (column === undefined || !unrefused.delete(column)) throw error;
      options = without(options, column);
    }
  }
}

/** Inferred types are those of all the files, unless something is wrong with one that the job does not read. */
async function bindSome(some: readonly FileInfo[], all: readonly FileInfo[], binding: Binding): Promise<BoundSource> {
  const alone = await bindFiles(some, binding);
  const among = alone.facts.guesses && (await bindFiles(some, binding, all).catch(() => undefined));
  const namesOf = ({ facts: { schema } }: BoundSource) => (schema ? membersOf(schema.shape) : []);
  const names = new Set(among ? namesOf(among) : []);
  const [chosen, other] = among && namesOf(alone).every((name) => names.has(name)) ? [among, alone] : [alone, among];
  await other?.close?.(false);
  return chosen;
}

function fieldsHeld({ schema, sample }: SourceFacts, fields: readonly PartitionField[]): string[] {
  const isHeld = (name: string) =>
    schema
      ? schema.shape.kind === 'object' && schema.shape.fields.includes(name)
      : sample().some((record) => isPlainObject(record) && Object.hasOwn(record, name));
  return fields.map(({ name }) => name).filter(isHeld);
}

/** A record may lack a field of its own where its folder's is null, so without a schema such a file proves nothing. */
async function fieldsHeldElsewhere(bound: readonly FileInfo[], files: readonly FileInfo[], binding: Binding) {
  const hasValues = ({ path }: FileInfo) => valuesOf(path, binding.fields).every(({ value }) => value !== null);
  const other = hasValues(bound[0]) ? undefined : (bound.find(hasValues) ?? files.find(hasValues));
  const probe = other && (await bindFiles([other], binding).catch(() => undefined));
  const held = probe ? fieldsHeld(probe.facts, binding.fields) : [];
  await probe?.close?.(false);
  return held;
}

/** Binds those of the files that the job may want. */
export async function bindGroup(files: readonly FileInfo[], binding: Binding): Promise<Group> {
  for (let unknown: readonly string[] = []; ; ) {
    const kept = files.filter((file) => binding.isWanted(file, unknown));
    const some = kept.length > 0 ? kept : files.slice(0, 1);
    const bound = await (some.length === files.length ? bindFiles(files, binding) : bindSome(some, files, binding));
    const elsewhere = bound.facts.schema ? [] : await fieldsHeldElsewhere(some, files, binding);
    const sampled = new Set([...unknown, ...fieldsHeld(bound.facts, binding.fields), ...elsewhere]);
    const others = binding.fields.map(({ name }) => name).filter((name) => !sampled.has(name));
    const isUnsure = !bound.facts.schema && !bound.facts.guesses && others.length > 0;
    const skipped = isUnsure ? files.filter((file) => !binding.isWanted(file, unknown)) : [];
    const { found, isWhole } = await searchFiles(skipped, others, binding);
    const own = [...sampled, ...found];
    const trusted = isWhole ? [] : others.filter((name) => !found.includes(name));
    // A field that the files hold may differ from their folder's value, so folders cannot be skipped by it.
    const isRight =
      own.length === unknown.length || files.filter((file) => binding.isWanted(file, own)).length === kept.length;
    if (isRight) return { bound, path: some[0].path, kept, own, trusted };
    await bound.close?.(false);
    unknown = own;
  }
}
