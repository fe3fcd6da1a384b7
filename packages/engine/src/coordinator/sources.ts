import type { Arena } from '@millrace/columns';
import {
  type BindContext,
  describeOperator,
  type FileInfo,
  type FileSystem,
  type JobSource,
  type LogicalNode,
  MillraceError,
  mapConcurrently,
  type OffsetRange,
  type Source,
} from '@millrace/core';
import { listCurrentFiles } from '@millrace/files';
import { refuseArchiveInput } from '@millrace/formats';
import {
  bindPartitioned,
  bindRange,
  bindValues,
  type Listing,
  type PartitionedTable,
  partitionFieldsOf,
  withFileColumn,
} from '@millrace/sources';
import { loadConnector, readerName } from '../assembly/connectors.ts';
import { formatByExtension, loadFormat, unknownFormat } from '../assembly/formats.ts';
import type { Parts } from '../assembly/parts.ts';
import { skipsRows } from './bad-row-files.ts';

export type SourceNode = LogicalNode & { readonly kind: 'source' };

/** What a source is bound with. */
export interface SourceContext extends BindContext<Arena> {
  /** Gives a test of whether the job may use a record that has some known fields. Absent if it is not optimized. */
  readonly recordsWanted?: () => Promise<PartitionedTable['mayKeep']>;
  /** Set if nothing will run, and only this source's description is wanted. */
  readonly isLook: boolean;
  addRange(range: OffsetRange): void;
}

/** How many paths are listed, or sources bound or sampled, at once. This overlaps a remote store's latency. */
export const SOURCES_AT_ONCE = 8;

export function listSource(source: Source, files: FileSystem): Promise<Listing[]> {
  return mapConcurrently(source.kind === 'files' ? source.paths : [], SOURCES_AT_ONCE, async (pattern) => ({
    pattern,
    files: await listCurrentFiles(pattern, files),
  }));
}

function formatOf(files: readonly FileInfo[], parts: Parts): string {
  const names = files.map(({ path }) => formatByExtension(path, parts));
  const [first] = names;
  if (first === undefined) refuseArchiveInput(files[0].path);
  if (first === undefined) throw unknownFormat(files[0].path, parts);
  const other = files.find((_, i) => names[i] !== first);
  if (!other) return first;
  const message = `${files[0].path} and ${other.path} differ in format. Narrow the paths, or set \`format\` to read all alike.`;
  throw new MillraceError('AMBIGUOUS_INPUT', message, { file: other.path });
}

/** Settles, once and on the coordinator, all that the tasks of a source must agree on. */
export async function bindSource(
  node: SourceNode,
  listings: readonly Listing[],
  parts: Parts,
  context: SourceContext,
): Promise<JobSource> {
  return { ...(await bindByKind(node, listings, parts, context)), skipsRows: skipsRows(node.source) };
}

async function bindByKind(
  { source, site }: SourceNode,
  listings: readonly Listing[],
  parts: Parts,
  context: SourceContext,
): Promise<JobSource> {
  if (source.kind === 'range') return bindRange(source.count);
  if (source.kind === 'values') return bindValues(source.values, describeOperator(site), context.arena);
  if (source.kind === 'connector') {
    const bound = await (await loadConnector(source.connector)).bind(source.options, context.signal);
    context.addRange(bound.range);
    return { format: readerName(source.connector), bound };
  }
  const files = listings.flatMap((listing) => listing.files);
  const formatName = source.format ?? formatOf(files, parts);
  const format = await loadFormat(parts, formatName);
  const { fileColumn, ...others } = source.options as { fileColumn?: unknown };
  if (fileColumn === undefined || !format.namesFiles)
    return bindFiles(source, listings, { formatName, format }, context);
  if (typeof fileColumn !== 'string')
    throw new MillraceError('BAD_OPTION', '`fileColumn` must be the name for a column.');
  const bound = await bindFiles({ ...source, options: others }, listings, { formatName, format }, context);
  return withFileColumn(bound, fileColumn, files[0].path);
}

async function bindFiles(
  source: Source & { readonly kind: 'files' },
  listings: readonly Listing[],
  { formatName, format }: Pick<PartitionedTable, 'formatName' | 'format'>,
  context: SourceContext,
): Promise<JobSource> {
  const { options } = source;
  const files = listings.flatMap((listing) => listing.files);
  const fields = partitionFieldsOf(listings, options);
  if (fields.length === 0) return { format: formatName, bound: await format.bind(files, options, context) };

  // Skip no files if a schema may change records before the filters see them, or if a pipe would have to be bound
  // twice.
  const maySkip = !source.check && files.every(({ size }) => size !== null);
  const mayKeep = (maySkip && (await context.recordsWanted?.())) || (() => true);
  const table = { files, fields, formatName, format, options, mayKeep };
  const binding = bindPartitioned(table, context);
  if (!context.isLook || !maySkip) return binding;
  // A command looks at the columns before it has built its filter, which may then skip the file that is unreadable.
  const bindOne = (at: number) => bindPartitioned({ ...table, files: [files.at(at) as FileInfo] }, context);
  return binding.catch((error) => bindOne(-1).catch(() => bindOne(0).catch(() => Promise.reject(error))));
}
