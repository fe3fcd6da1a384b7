import { type FileSystem, type FolderRequest, isMillraceError, MillraceError, type OutputFolder } from '@millrace/core';
import { filesToReplace, SUCCESS } from '@millrace/files';

async function namesIn(files: FileSystem, path: string): Promise<string[]> {
  const listed = await files.list(path);
  return listed.filter((file) => file.path.startsWith(path)).map((file) => file.path.slice(path.length));
}

const isAbsent = (error: unknown) =>
  isMillraceError(error) ? error.code === 'FILE_NOT_FOUND' : (error as NodeJS.ErrnoException)?.code === 'ENOENT';

/**
 * A folder on a plug-in's file system that does not support modes. Appending always works, and replacing needs
 * `createFolder`.
 */
export async function pluginFolder(files: FileSystem, path: string, request: FolderRequest): Promise<OutputFolder> {
  const { mode, partitionBy } = request;
  const isPlain = mode === undefined && partitionBy.length === 0;
  // A plain write does not need a file system that can list.
  const held = await namesIn(files, path).catch((error) => (isPlain || isAbsent(error) ? [] : Promise.reject(error)));
  if (!isPlain || held.some((name) => name.includes('/'))) filesToReplace(path, request, [...held, SUCCESS]);
  if (files.createFolder && (mode ?? 'replace') === 'replace') return files.createFolder(path, request);
  if (held.length > 0 && mode !== undefined && mode !== 'append') {
    const message = `The file system of ${path} cannot delete parts, which \`mode: '${mode}'\` needs. Write elsewhere.`;
    throw new MillraceError('UNSUPPORTED', message, { file: path });
  }
  // The files appear one by one. It is `_SUCCESS`, written last, that says they are whole.
  return { create: (name) => files.create(`${path}${name}`), commit() {}, abort() {} };
}
