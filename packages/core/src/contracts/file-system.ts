import type { Block, Soon } from '../batch.ts';

export interface FileInfo {
  readonly path: string;
  /** Null for what can only be read once from the start, such as standard input or a pipe. */
  readonly size: number | null;
  /** Changes when the file does. Opening a file that has changed since it was listed is an error. */
  readonly version: string;
}

export interface FileSystem {
  /** The files that a path, a folder or a glob names, by name. */
  list(pattern: string): Promise<FileInfo[]>;
  open(file: FileInfo): Soon<InputFile>;
  create(path: string): Soon<OutputFile>;
}

export interface InputFile {
  /** Returns how many bytes it read, which is 0 only at the end. A file without a size is read in order. */
  read(into: Uint8Array, position: number): Soon<number>;
  close(): Soon<void>;
}

/** Appears whole on `commit`, or not at all. */
export interface OutputFile {
  append(block: Block): Soon<void>;
  commit(): Soon<void>;
  abort(): Soon<void>;
}
