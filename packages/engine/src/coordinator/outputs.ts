import { resolve } from 'node:path';
import { type FileOutput, type FormatWriter, MillraceError } from '@millrace/core';
import { FileSink, FolderSink } from '@millrace/runtime';
import { named, type Parts } from '../assembly/parts.ts';
import type { Action } from './action.ts';
import { formatByExtension, unknownFormat } from './format-choice.ts';

/** An output whose format is known and can be written. */
export interface Destination extends FileOutput {
  readonly format: string;
  readonly writer: Pick<FormatWriter, 'assemble'>;
}

const isFolder = (path: string) => path.endsWith('/');

/** Finds what is wrong with the outputs before any input is read. */
export function destinationsOf(outputs: readonly FileOutput[], parts: Parts): Destination[] {
  const taken = new Set<string>();
  return outputs.map((output) => {
    const { path, options } = output;
    if (taken.has(resolve(path))) throw new MillraceError('BAD_OPTION', `Two results go to ${path}.`, { file: path });
    taken.add(resolve(path));
    if ('partitionBy' in options && options.partitionBy !== undefined) {
      throw new MillraceError(
        'UNSUPPORTED',
        '`partitionBy` is not supported. Filter the set for each value, and use writeAll.',
      );
    }
    const usual = isFolder(path) ? 'jsonl' : undefined;
    const format = options.format ?? formatByExtension(path.replace(/\/$/, ''), parts) ?? usual;
    if (format === undefined) throw unknownFormat(path, parts);
    const { writer } = named(parts.formats, format, 'format');
    if (!writer) throw new MillraceError('UNSUPPORTED', `The format '${format}' can be read, but not written.`);
    return { ...output, format, writer };
  });
}

export function sinkFor(
  { path, options, format, writer }: Destination,
  fields: readonly string[] | null,
  { files, host, signal }: Action,
): FileSink | FolderSink {
  const assemble = (file: string) => writer.assemble(file, options, fields);
  const writing = { format, memory: host.environment.memory, signal, assemble };
  if (!isFolder(path)) return new FileSink(path, { ...writing, create: (file) => files.create(file) });
  const extension = `.${format === 'text' ? 'txt' : format}${/\.gz\/$/i.test(path) ? '.gz' : ''}`;
  return new FolderSink(path, extension, writing, async () => files.createFolder(path));
}
