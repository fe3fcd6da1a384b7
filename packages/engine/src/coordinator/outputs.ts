import { resolve } from 'node:path';
import { type FileOutput, type FormatWriter, MillraceError, matchColumn } from '@millrace/core';
import { FileSink, FolderSink, PartitionedSink } from '@millrace/runtime';
import { formatByExtension, loadFormat, unknownFormat } from '../assembly/formats.ts';
import type { Parts } from '../assembly/parts.ts';
import type { Action } from './action.ts';

/** An output whose format is known and can be written. */
export interface Destination extends FileOutput {
  readonly format: string;
  /** The field that gets a folder for each of its values. */
  readonly partitionBy?: string;
  readonly partExtension?: string;
  readonly writer: Pick<FormatWriter, 'assemble'>;
}

const isFolder = (path: string) => path.endsWith('/');

/** Sorting each task's rows by the field lets it write one file at a time, however many values there are. */
function partitioning({ node, path, options }: FileOutput): Pick<Destination, 'node' | 'partitionBy'> {
  const name = 'partitionBy' in options ? options.partitionBy : undefined;
  if (name === undefined) return { node };
  if (typeof name !== 'string') throw new MillraceError('BAD_OPTION', '`partitionBy` must be the name of one field.');
  if (!isFolder(path)) {
    throw new MillraceError('BAD_OPTION', `\`partitionBy\` writes a folder. End the path ${path} with a slash.`);
  }
  const order = [{ by: { kind: 'field', name }, descending: false }] as const;
  return {
    node: { kind: 'sortPartition', order, site: { call: 'partitionBy', at: '' }, inputs: [node] },
    partitionBy: name,
  };
}

/** Takes out `partExtension`, which is no format's business. */
function partNaming({ options }: FileOutput): Pick<Destination, 'options' | 'partExtension'> {
  const { partExtension, ...others }: FileOutput['options'] & { partExtension?: unknown } = options;
  if (partExtension === undefined || (typeof partExtension === 'string' && /^(\.\w+)*$/.test(partExtension))) {
    return { options: others, partExtension };
  }
  throw new MillraceError('BAD_OPTION', "`partExtension` must be empty, or like '.txt' or '.txt.gz'.");
}

/** Finds what is wrong with the outputs before any input is read. */
export function destinationsOf(outputs: readonly FileOutput[], parts: Parts): Promise<Destination[]> {
  const taken = new Set<string>();
  const destinations = outputs.map(async (output) => {
    const { path, options } = output;
    if (taken.has(resolve(path))) throw new MillraceError('BAD_OPTION', `Two results go to ${path}.`, { file: path });
    taken.add(resolve(path));
    const usual = isFolder(path) ? 'jsonl' : undefined;
    const format = options.format ?? formatByExtension(path.replace(/\/$/, ''), parts) ?? usual;
    if (format === undefined) throw unknownFormat(path, parts);
    const { writer } = await loadFormat(parts, format);
    if (!writer) throw new MillraceError('UNSUPPORTED', `The format '${format}' can be read, but not written.`);
    return { ...output, format, writer, ...partitioning(output), ...partNaming(output) };
  });
  return Promise.all(destinations);
}

export function sinkFor(
  { path, options, format, writer, partitionBy, partExtension }: Destination,
  fields: readonly string[] | null,
  { files, host, signal }: Action,
): FileSink | FolderSink {
  const assemble = (file: string, known = fields) => writer.assemble(file, options, known);
  const writing = { format, storage: host.environment, signal, assemble };
  if (!isFolder(path)) return new FileSink(path, { ...writing, create: (file) => files.create(file) });
  const extension = partExtension ?? `.${format === 'text' ? 'txt' : format}${/\.gz\/$/i.test(path) ? '.gz' : ''}`;
  const create = async () => files.createFolder(path);
  if (partitionBy === undefined) return new FolderSink(path, extension, writing, create);
  return new PartitionedSink(matchColumn(partitionBy, fields ?? []) ?? partitionBy, path, extension, writing, create);
}
