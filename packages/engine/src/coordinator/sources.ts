import type { Arena } from '@millrace/codec';
import {
  type BindContext,
  describeOperator,
  type FileInfo,
  type FileSystem,
  type KafkaRange,
  type LogicalNode,
  MillraceError,
  type Source,
} from '@millrace/core';
import { bindRange, bindValues, type JobSource } from '@millrace/runtime';
import { formatByExtension, KAFKA, loadFormat, unknownFormat } from '../assembly/formats.ts';
import type { Parts } from '../assembly/parts.ts';

export type SourceNode = LogicalNode & { readonly kind: 'source' };

export async function listSource(source: Source, files: FileSystem): Promise<FileInfo[]> {
  const listed: FileInfo[][] = [];
  if (source.kind === 'files') for (const path of source.paths) listed.push(await files.list(path));
  return listed.flat();
}

function formatOf(files: readonly FileInfo[], parts: Parts): string {
  const names = files.map(({ path }) => formatByExtension(path, parts));
  const [first] = names;
  if (first === undefined) throw unknownFormat(files[0].path, parts);
  const other = files.find((_, i) => names[i] !== first);
  if (!other) return first;
  const message = `${files[0].path} and ${other.path} differ in format. Narrow the paths, or set \`format\` to read all alike.`;
  throw new MillraceError('AMBIGUOUS_INPUT', message, { file: other.path });
}

/** Settles, once and on the coordinator, all that the tasks of a source must agree on. */
export async function bindSource(
  { source, site }: SourceNode,
  files: readonly FileInfo[],
  parts: Parts,
  context: BindContext<Arena> & { addKafka(range: KafkaRange): void },
): Promise<JobSource> {
  if (source.kind === 'range') return bindRange(source.count);
  if (source.kind === 'values') return bindValues(source.values, describeOperator(site), context.arena);
  if (source.kind === 'kafka') {
    const bound = await (await import('@millrace/kafka')).bindTopic(source.options, context.signal);
    context.addKafka(bound.range);
    return { format: KAFKA, bound };
  }
  const format = source.format ?? formatOf(files, parts);
  return { format, bound: await (await loadFormat(parts, format)).bind(files, source.options, context) };
}
