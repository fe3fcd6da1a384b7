// For millrace's other packages. Nothing here is promised to users: it may change in any release.

export { checksumOf, readFully, verify } from './checksum.ts';
export { type Chunks, openChunks } from './chunks.ts';
export * from './commit/folder-modes.ts';
export { codeOf, doing, ioFailed } from './io-failed.ts';
export * from './listing/glob.ts';
export * from './listing/markers.ts';
export { localFileSystem } from './local-file-system.ts';
export { hasEnded, newOwner } from './owner.ts';
export * from './part-names.ts';
export * from './partition-values.ts';
export { listCurrentFiles } from './table-formats/current-files.ts';
