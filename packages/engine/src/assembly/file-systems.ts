import { type FileSystem, MillraceError } from '@millrace/core';
import { localFileSystem } from '@millrace/files';
import { normalPath, schemeOf } from '@millrace/files/platform';
import type { Parts } from './parts.ts';
import { pluginFolder } from './plugin-folder.ts';

let loadingS3: Promise<Required<FileSystem>> | undefined;

function loadS3(): Promise<Required<FileSystem>> {
  loadingS3 ??= import('@millrace/s3').then(({ s3FileSystem }) => s3FileSystem());
  return loadingS3;
}

/** A proxy that loads the S3 package only when a job names an `s3://` URL. */
const s3: FileSystem = {
  list: async (pattern) => (await loadS3()).list(pattern),
  open: async (file) => (await loadS3()).open(file),
  create: async (path) => (await loadS3()).create(path),
  createFolder: async (path, request) => (await loadS3()).createFolder(path, request),
  createPart: async (staging, name) => (await loadS3()).createPart(staging, name),
  hasModes: true,
};

/** One file system that hands each path to the one for its URL scheme. */
export function routeFiles(
  { fileSystems }: Parts,
  options: { peek?: boolean; replicas?: boolean } = {},
): Required<FileSystem> {
  const local = localFileSystem(options);
  function route(given: string): [FileSystem, string] {
    const path = normalPath(given);
    const scheme = schemeOf(path);
    if (scheme === undefined) return [local, path];
    if (Object.hasOwn(fileSystems, scheme)) return [fileSystems[scheme], path];
    if (scheme === 's3') return [s3, path];
    // Only the scheme is repeated: the rest of a URL may hold a password.
    const message = `No file system serves ${scheme}:// URLs. Add a plug-in that has one under fileSystems.`;
    throw new MillraceError('UNSUPPORTED', message);
  }
  return {
    list(pattern) {
      const [files, path] = route(pattern);
      return files.list(path);
    },
    open: (file) => route(file.path)[0].open(file),
    create(target) {
      const [files, path] = route(target);
      return files.create(path);
    },
    createFolder(target, request) {
      const [files, path] = route(target);
      return files.hasModes && files.createFolder
        ? files.createFolder(path, request)
        : pluginFolder(files, path, request);
    },
    createPart: (staging, name) => route(staging.path)[0].createPart?.(staging, name),
    hasModes: true,
  };
}
