import { type FolderRequest, MillraceError } from '@millrace/core';
import { isDataName, isMarker } from '../listing/markers.ts';
import { isMarked, parsePartitionFolder } from '../part-names.ts';

/** Written last, and empty. Hadoop's tools take it to mean that a folder is whole. */
export const SUCCESS = '_SUCCESS';

/** A part that millrace wrote, in either format, and its extension. */
const OWN_PART = /^part-(?:\d+(?:-\d+)?|\d{8}T\d{9}-[\w-]+)(\.[\w.]+)?$/;
const HADOOP_PART = /^part-([mr]-)?\d/;
/** Within a partition, each writer has its own names: `data_0.parquet`, `000000_0`. */
const PARTITION_DATA = /\.(csv|tsv|jsonl?|ndjson|parquet|pq|arrows?|feather|ipc|orc|avro)(\.\w+)?$|^\d+_\d+/i;

interface Entry {
  readonly name: string;
  readonly base: string;
  /** The fields of the folders that it is in, or null if one of them is no `name=value`. */
  readonly fields: readonly string[] | null;
  /** Equal for files of one partition, however its folders are escaped. */
  readonly partition: string;
}

function entryOf(name: string): Entry {
  const names = name.split('/');
  const folders = names.slice(0, -1).map(parsePartitionFolder);
  const fields = folders.every((folder) => folder !== undefined) ? folders.map((folder) => folder.name) : null;
  // Format 1 gave a calendar date a time.
  const texts = folders.map((folder) => folder?.text?.replace(/(?<=^\d{4}-\d\d-\d\d)T00:00:00\.000Z$/, ''));
  return { name, base: names[names.length - 1], fields, partition: JSON.stringify([fields, texts]) };
}

function isPart({ base, fields }: Entry): boolean {
  return fields !== null && (HADOOP_PART.test(base) || (fields.length > 0 && PARTITION_DATA.test(base)));
}

function needsMode(path: string, problem: string, { partitionBy }: FolderRequest, canAdd: boolean): MillraceError {
  const choices = [
    ...(canAdd ? ["`mode: 'append'` adds to it"] : []),
    ...(canAdd && partitionBy.length > 0 ? ["`mode: 'replace-partitions'` replaces the partitions that get rows"] : []),
    "`mode: 'replace'` deletes all its data",
  ];
  const message = `${path} ${problem}. Write elsewhere, or say what is to happen: ${choices.join('; ')}.`;
  return new MillraceError('BAD_OPTION', message, { file: path });
}

const layoutOf = (fields: readonly string[]) =>
  fields.length === 0 ? 'not partitioned' : `partitioned by ${fields.join(', ')}`;

/** Parts that differ in their folders or their format could not be read as one table. */
function refuseMisfit(path: string, parts: readonly Entry[], { partitionBy, extension }: FolderRequest): void {
  const format = (ending = '') => ending.replace(/\.(gz|zst)$/, '');
  for (const { fields, base } of parts) {
    const own = OWN_PART.exec(base);
    let problem: string | undefined;
    if (fields?.join('/') !== partitionBy.join('/')) {
      problem = `is ${layoutOf(fields ?? [])}, and this result is ${layoutOf(partitionBy)}. Change \`partitionBy\``;
    } else if (own && format(own[1]) !== format(extension)) {
      problem = `holds parts such as ${base}, and this result's end in '${extension}'. Change \`format\``;
    }
    if (problem) throw new MillraceError('BAD_OPTION', `${path} ${problem}, or write elsewhere.`, { file: path });
  }
}

/**
 * Which of a folder's files are to be deleted when `written` are committed. All names are relative to the folder. It
 * throws if the request does not allow the write, which it can check without `written`. Hidden files are ignored.
 */
export function filesToReplace(
  path: string,
  request: FolderRequest,
  held: readonly string[],
  written: readonly string[] = [],
): string[] {
  const { partitionBy, marks } = request;
  const data = held.filter((name) => name.split('/').every(isDataName)).map(entryOf);
  const parts = data.filter(isPart);
  const mode = request.mode ?? (marks && data.every(({ name }) => isMarked(name, marks)) ? 'replace' : undefined);
  if (mode === 'append' || mode === 'replace-partitions') {
    refuseMisfit(path, parts, request);
    const replaced = new Set(mode === 'append' ? [] : written.map((name) => entryOf(name).partition));
    return parts.filter(({ partition }) => replaced.has(partition)).map(({ name }) => name);
  }
  if (mode === undefined && data.length > 0) {
    const fields = data.find(({ fields }) => fields?.length)?.fields;
    if (fields) throw needsMode(path, `holds data that is ${layoutOf(fields)}`, request, partitionBy.length > 0);
    if (partitionBy.length > 0) throw needsMode(path, 'already holds data', request, parts.length === 0);
  }
  const foreign = data.find((entry) => !isPart(entry) || (mode === undefined && !OWN_PART.test(entry.base)));
  if (foreign) {
    const message = `${path} holds files that millrace did not write, such as ${foreign.name}, so it is not replaced. Remove them, or write elsewhere.`;
    throw new MillraceError('IO_FAILED', message, { file: path });
  }
  if (mode === undefined && data.length > 0 && !held.includes(SUCCESS)) {
    throw needsMode(path, `holds parts but no ${SUCCESS}`, request, true);
  }
  // Markers that describe the old parts would mislead a reader of the new ones.
  const markers = held.map(entryOf).filter(({ name, base, fields }) => fields && name !== SUCCESS && isMarker(base));
  return [...parts, ...markers].map(({ name }) => name);
}
