// The folder of a Delta Lake, Iceberg or Hudi table also holds the files that the table has replaced, and those of writes
// that never committed. Only its metadata says which files count.
import { resolve } from 'node:path';
import { type FileInfo, type FileSystem, MillraceError, mapConcurrently } from '@millrace/core';
import { normalPath, schemeOf, withSlashes } from '../platform.ts';
import { deltaTable } from './delta.ts';
import { icebergTable } from './iceberg.ts';
import { REQUESTS_AT_ONCE, refusal, type Table } from './table.ts';

/** How these formats' writers name a data file. No other file is worth a request for a table's metadata. */
const DATA_FILE = /([\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}|\/snow_)[^/]*\.parquet$/;
/** It ends in a write token and the time of a commit. */
const HUDI_FILE = /_\d+-\d+-\d+_\d{14,17}\.parquet$/;
/** What lies between a Delta table and a file: partitions, a random prefix, or the feed of changes. */
const DELTA_FOLDER = /\/([^/]+=[^/]*|[A-Za-z\d]{2}|_change_data)$/;

const absolute = (path: string) => (schemeOf(path) === undefined ? withSlashes(resolve(path)) : path);
const parentOf = (path: string) => path.slice(0, path.lastIndexOf('/'));
const isScheme = (path: string) => path.endsWith(':/');

/** The tables that these files lie in. */
async function tablesOf(paths: readonly string[], files: FileSystem): Promise<Table[]> {
  const [deltaRoots, icebergRoots] = [new Set<string>(), new Set<string>()];
  for (let folder of new Set(paths.map((path) => parentOf(absolute(path))))) {
    const data = `${folder}/`.lastIndexOf('/data/');
    if (data >= 0 && !isScheme(folder.slice(0, data))) icebergRoots.add(folder.slice(0, data));
    for (; !isScheme(folder); folder = parentOf(folder)) {
      if (!/=[^/]*$/.test(folder)) deltaRoots.add(folder);
      if (!DELTA_FOLDER.test(folder)) break;
    }
  }
  const delta = await mapConcurrently(deltaRoots, REQUESTS_AT_ONCE, (root) => deltaTable(root, files));
  const iceberg = await mapConcurrently(icebergRoots, REQUESTS_AT_ONCE, (root) => icebergTable(root, files));
  return [...delta, ...iceberg].filter((table) => table !== undefined);
}

/**
 * The files that a pattern names, less those that lie in a table and are no part of it now. It refuses a table whose
 * rows are not simply those of some files. A file that is named by itself is always read.
 */
export async function listCurrentFiles(pattern: string, files: FileSystem): Promise<FileInfo[]> {
  const listed = await files.list(pattern);
  const paths = listed.map(({ path }) => path).filter((path) => path.endsWith('.parquet') && DATA_FILE.test(path));
  if (paths.length === 0 || listed[0].path === normalPath(pattern)) return listed;
  if (paths.some((path) => HUDI_FILE.test(path))) {
    throw refusal(pattern, 'a Hudi', 'its timeline and logs say which rows are current');
  }
  const tables = await tablesOf(paths, files);
  if (tables.length === 0) return listed;
  // A commit may have come between the first listing and the metadata.
  const kept = (await files.list(pattern)).filter(({ path }) => {
    const whole = absolute(path);
    return tables.every(({ root, current }) => !whole.startsWith(`${root}/`) || current.has(whole));
  });
  if (kept.length > 0) return kept;
  const message = `No file of ${pattern} is part of the table ${tables[0].root} any more.`;
  throw new MillraceError('FILE_NOT_FOUND', message, { file: pattern });
}
