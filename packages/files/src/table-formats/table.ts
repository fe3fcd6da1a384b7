import { type FileInfo, type FileSystem, isMillraceError, MillraceError } from '@millrace/core';

export const REQUESTS_AT_ONCE = 8;

/** A table whose rows are exactly those of some of its files. Paths are absolute. */
export interface Table {
  readonly root: string;
  readonly current: ReadonlySet<string>;
}

/** `format` has its article. */
export function refusal(path: string, format: string, reason: string): MillraceError {
  const message = `${path} is ${format} table that cannot be read as plain files: ${reason}. Export it as Parquet with a tool for that format, or name the files to read one by one.`;
  return new MillraceError('UNSUPPORTED', message, { file: path });
}

/** The files in a folder, which may not exist, or lie outside what the job is allowed to list. */
export function listIfAny(folder: string, files: FileSystem): Promise<FileInfo[]> {
  return files.list(folder).catch((error) => {
    if (!isMillraceError(error)) throw error;
    const { code, status } = (error.cause ?? {}) as { code?: string; status?: number };
    if (error.code === 'FILE_NOT_FOUND' || code === 'EACCES' || status === 403) return [];
    throw error;
  });
}

export async function readWhole(file: FileInfo, files: FileSystem): Promise<Buffer> {
  const bytes = Buffer.alloc(file.size ?? 0);
  const input = await files.open(file);
  try {
    for (let at = 0, count = 1; at < bytes.length && count > 0; at += count)
      count = await input.read(bytes.subarray(at), at);
  } finally {
    await input.close();
  }
  return bytes;
}

/** Runs `parse` on a file of metadata, and names the file in what it throws. */
export function parsing<T>({ path }: FileInfo, parse: () => T): T {
  try {
    return parse();
  } catch (cause) {
    throw new MillraceError('BAD_ROW', `The table's metadata in ${path} is damaged.`, { file: path, cause });
  }
}
