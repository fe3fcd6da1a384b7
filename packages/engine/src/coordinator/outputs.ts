import {
  declaredType,
  type FileOutput,
  type FolderRequest,
  type FormatWriter,
  type LogicalNode,
  MillraceError,
  matchColumn,
  type PhysicalPlan,
  suggestNames,
  type WriteMode,
} from '@millrace/core';
import { formats, refuseArchiveOutput } from '@millrace/formats';
import { FileSink, FolderSink } from '@millrace/runtime';
import { formatByExtension, loadFormat, unknownFormat } from '../assembly/formats.ts';
import type { Parts } from '../assembly/parts.ts';
import type { Action } from './action.ts';
import { outputTypes } from './output-types.ts';

/** An output whose format is known and can be written. Its `options` are now only the format's. */
export interface Destination extends FileOutput {
  readonly format: string;
  readonly writer: Pick<FormatWriter, 'assemble' | 'isFinal'>;
  /** For a path that ends in `/`. */
  readonly folder?: FolderRequest;
  readonly rowsPerFile?: number;
}

/** The options that lay out a folder, and that no format sees. */
interface FolderOptions {
  readonly mode?: unknown;
  readonly partitionBy?: unknown;
  readonly partExtension?: unknown;
  readonly rowsPerFile?: unknown;
}

/** The formats' options that name columns. */
interface ColumnOptions {
  readonly columns?: readonly string[];
  readonly header?: unknown;
  readonly types?: Readonly<Record<string, string>>;
  readonly decimals?: Readonly<Record<string, number>>;
}

const MODES: readonly WriteMode[] = ['append', 'replace-partitions', 'replace'];

const isFolder = (path: string) => path.endsWith('/');
const badOption = (message: string) => new MillraceError('BAD_OPTION', message);

function partitionFields(given: unknown): readonly string[] {
  if (given === undefined) return [];
  const names: unknown[] = Array.isArray(given) ? given : [given];
  const areNames = names.every((name): name is string => typeof name === 'string' && name !== '');
  if (areNames && names.length > 0 && new Set(names).size === names.length) return names;
  throw badOption('`partitionBy` must name one field, or several different ones.');
}

function folderRequest(path: string, format: string, options: FolderOptions): FolderRequest | undefined {
  const { partExtension } = options;
  const partitionBy = partitionFields(options.partitionBy);
  const mode = MODES.find((known) => known === options.mode);
  if (mode === undefined && options.mode !== undefined) {
    throw badOption(`\`mode\` cannot be '${options.mode}'. ${suggestNames(String(options.mode), MODES, 'modes')}`);
  }
  if (partExtension !== undefined && (typeof partExtension !== 'string' || !/^(\.\w+)*$/.test(partExtension))) {
    throw badOption("`partExtension` must be empty, or like '.txt' or '.txt.gz'.");
  }
  if (!isFolder(path)) {
    if (partitionBy.length === 0 && (mode ?? 'replace') === 'replace') return undefined;
    const option = partitionBy.length > 0 ? 'partitionBy' : `mode: '${mode}'`;
    throw badOption(`\`${option}\` writes a folder. End the path ${path} with a slash.`);
  }
  if (mode === 'replace-partitions' && partitionBy.length === 0) {
    throw badOption("`mode: 'replace-partitions'` needs `partitionBy`, to tell which partitions get rows.");
  }
  const extension =
    partExtension ?? `.${format === 'text' ? 'txt' : format}${/(\.gz|\.zst)\/$/i.exec(path)?.[1].toLowerCase() ?? ''}`;
  return { mode, partitionBy, extension, plainNames: partExtension !== undefined };
}

function shardRows(path: string, given: unknown): number | undefined {
  if (given === undefined) return undefined;
  if (!isFolder(path)) throw badOption(`\`rowsPerFile\` writes a folder. End the path ${path} with a slash.`);
  if (Number.isSafeInteger(given) && (given as number) > 0) return given as number;
  throw badOption('`rowsPerFile` must be a whole number of at least 1.');
}

/**
 * A sort brings each partition's rows together, in the order that they had, so that they make few files. A file is
 * written by one task, so with `rowsPerFile`, a task gets whole partitions or whole shards.
 */
function arranged(node: LogicalNode, fields: readonly string[], rowsPerFile: number | undefined): LogicalNode {
  if (fields.length === 0) {
    if (rowsPerFile === undefined) return node;
    const by = { kind: 'run', count: rowsPerFile } as const;
    return { kind: 'sortByPlace', by, site: { call: 'rowsPerFile', at: '' }, inputs: [node] };
  }
  const order = fields.map((name) => ({ by: { kind: 'field', name } as const, descending: false }));
  return {
    kind: 'sort',
    order,
    wholeKeys: rowsPerFile !== undefined,
    site: { call: 'partitionBy', at: '' },
    inputs: [node],
  };
}

/** Finds what is wrong with the outputs before any input is read. */
export function destinationsOf(outputs: readonly FileOutput[], parts: Parts): Promise<Destination[]> {
  const destinations = outputs.map(async ({ node, path, options: given }) => {
    const {
      mode,
      partitionBy,
      partExtension,
      rowsPerFile: rows,
      ...options
    }: FileOutput['options'] & FolderOptions = given;
    const usual = isFolder(path) ? 'jsonl' : undefined;
    const format = options.format ?? formatByExtension(path.replace(/\/$/, ''), parts) ?? usual;
    refuseArchiveOutput(
      path.replace(/\/$/, '') + (partExtension ?? ''),
      format ?? 'csv',
      Object.hasOwn(formats, format ?? 'csv'),
    );
    if (format === undefined) throw unknownFormat(path, parts);
    const { writer } = await loadFormat(parts, format);
    if (!writer) throw new MillraceError('UNSUPPORTED', `The format '${format}' can be read, but not written.`);
    const folder = folderRequest(path, format, { mode, partitionBy, partExtension });
    const rowsPerFile = shardRows(path, rows);
    const root = arranged(node, folder?.partitionBy ?? [], rowsPerFile);
    return { node: root, path, options, format, writer, folder, rowsPerFile };
  });
  return Promise.all(destinations);
}

/** Whether an output writes a cell's kept text unchanged, whatever its type. */
export function takesCellsAsRead({ format, options }: Destination): boolean {
  const { decimal, decimals } = options as { decimal?: unknown; decimals?: unknown };
  return (format === 'csv' || format === 'tsv') && decimal === undefined && decimals === undefined;
}

/** The options for files that lack the partition fields. */
function optionsWithout(fields: readonly string[], options: ColumnOptions): ColumnOptions {
  const stays = (name: string) => !fields.includes(name);
  const rest = <T>(byColumn: Readonly<Record<string, T>>) =>
    Object.fromEntries(Object.entries(byColumn).filter(([name]) => stays(name)));
  const { columns, types, decimals } = options;
  return {
    ...options,
    ...(Array.isArray(columns) && { columns: columns.filter(stays) }),
    ...(typeof types === 'object' && { types: rest(types) }),
    ...(typeof decimals === 'object' && { decimals: rest(decimals) }),
  };
}

export function sinkFor(
  { node, path, options, format, writer, folder, rowsPerFile }: Destination,
  { fields, schema }: PhysicalPlan['sinks'][number],
  action: Action,
  create = action.scope.files.create,
): FileSink | FolderSink {
  const { files, host, signal } = action.scope;
  const outputs = outputTypes(node, schema, action);
  const writing = { format, writer, storage: host.environment, signal, workspace: () => host.workspace() };
  if (!folder) {
    const assemble = (file: string, known = fields) => writer.assemble(file, options, known, outputs);
    return new FileSink(path, { ...writing, assemble, create });
  }

  // A bad option is refused even if there turn out to be no parts.
  writer.assemble(path, options, fields, { ...outputs });
  const partitionBy = folder.partitionBy.map((name) => matchColumn(name, fields ?? []) ?? name);
  return new FolderSink(path, {
    ...writing,
    ...(partitionBy.length === 0
      ? { options, fields }
      : partitioned(partitionBy, format, options as ColumnOptions, fields)),
    types: outputs,
    rowsPerFile,
    request: { ...folder, partitionBy },
    createFolder: async (request) => files.createFolder(path, request),
    note: (text) => action.scope.report.note(text),
  });
}

/** How rows are split among folders, and the options and fields of the files in those. */
function partitioned(by: readonly string[], format: string, options: ColumnOptions, fields: readonly string[] | null) {
  const { columns, header = true, types = {} } = options;
  const order = columns ?? fields;
  const others = (names: readonly string[] | null) => names?.filter((name) => !by.includes(name)) ?? null;
  // Lines, and rows without their own header, have no named fields that a reader could add the folders' to.
  const keepsFields = format === 'text' || header !== true || others(order)?.length === 0;
  const declared = by.map((name) => (Object.hasOwn(types, name) ? declaredType(types[name], name) : undefined));
  return {
    partitioning: { fields: by, declared, keepsFields, order },
    ...(keepsFields ? { options, fields } : { options: optionsWithout(by, options), fields: others(fields) }),
  };
}
