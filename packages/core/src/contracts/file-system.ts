import type { Block, Soon } from '../batch.ts';

/** A file as it was when it was listed. */
export interface FileInfo {
  readonly path: string;
  /** Null for what can only be read once from the start, such as standard input or a pipe. */
  readonly size: number | null;
  /** Changes when the file does. Opening a file that has changed since it was listed is an error. */
  readonly version: string;
  /**
   * The file's change time. Unlike `version`, it also reveals a rewrite that kept the size and modification time, but a
   * rename or `chmod` changes it too.
   */
  readonly changed?: number;
}

/** Where files are listed, read and written: the local disk, or the store behind a URL scheme. */
export interface FileSystem {
  /** The files that a path, a folder or a glob refers to, sorted by name. */
  list(pattern: string): Promise<FileInfo[]>;
  open(file: FileInfo): Soon<InputFile>;
  create(path: string): Soon<OutputFile>;
  /** Optional. Without it, a folder's files are created one by one, and only `_SUCCESS` shows that it is complete. */
  createFolder?(path: string, request: FolderRequest): Soon<OutputFolder>;
  /**
   * Whether `createFolder` honours the request's `mode`. If not, it is assumed to replace all that the folder holds.
   */
  readonly hasModes?: boolean;
  /**
   * Starts a part file from within a task attempt, in the folder that `staging` came from. If it returns nothing, as
   * when this machine cannot reach the folder, the coordinator writes the part instead.
   */
  createPart?(staging: PartStaging, name: string): Soon<PartWriter | undefined>;
}

/** A file that is open for reading at any position. */
export interface InputFile {
  /**
   * Returns how many bytes it read, which is 0 only at the end. A file without a size is read in order. `into` may lie
   * in shared memory, as a `Block` may.
   */
  read(into: Uint8Array, position: number): Soon<number>;
  /** A hint that `[from, to)` is about to be read in order, for a store that gains by fetching ahead. */
  willRead?(from: number, to: number): void;
  close(): Soon<void>;
}

/** What becomes of the data that a folder already holds. */
export type WriteMode = 'append' | 'replace-partitions' | 'replace';

/** What is to be written to a folder. */
export interface FolderRequest {
  /** With no mode, only an earlier result may be replaced, and only if neither result is partitioned. */
  readonly mode?: WriteMode | undefined;
  /** The fields that name its folders, outermost first. */
  readonly partitionBy: readonly string[];
  /** How the parts' names end. */
  readonly extension: string;
  /** Asks for names like `part-00000`, which other programs expect, wherever those are safe. */
  readonly plainNames?: boolean;
  /** The id that sets this write's parts apart from those of other runs, where names must be unique. */
  readonly run?: string;
  /**
   * For a job with state: ids that mark parts as this job's own. The first one ends this run's name. Marked parts are
   * replaced without a `mode`, and may be left in place if the new ones are identical.
   */
  readonly marks?: readonly string[];
}

/**
 * An output that is written but not yet visible, with a two-phase commit. The job prepares all of its outputs, commits
 * each, and then releases each. If a step fails, it undoes the committed ones and aborts the others.
 */
export interface Output {
  /** Does everything that can fail before the commit. `undo` may be called later only if `undoable` is set. */
  prepare?(undoable: boolean): Soon<void>;
  commit(): Soon<void>;
  /** Puts back what the commit replaced. */
  undo?(): Soon<void>;
  /** Deletes what the commit replaced. A file needs this only if it was prepared as `undoable`. */
  release?(): Soon<void>;
  abort(): Soon<void>;
}

/** Appears whole on `commit`, or not at all. */
export interface OutputFile extends Output {
  /** Set for a pipe or a device, where appended bytes cannot be taken back. */
  readonly direct?: boolean;
  append(block: Block): Soon<void>;
  /**
   * Moves the bytes written so far to a local path, and starts the file again. For a part, this may be called after its
   * commit and until its folder is prepared. The part is then committed again.
   */
  takeBack?(path: string): Soon<void>;
}

/** Appears on `commit` with all the files that were committed in it, or not at all. */
export interface OutputFolder extends Output {
  /** New parts lie beside old ones for a time, so their names must differ from those of every other run. */
  readonly needsRunNames?: boolean;
  /** `name` is relative to the folder, and may hold slashes. */
  create(name: string): Soon<OutputFile>;
  /**
   * Set if tasks can write the parts themselves. Releasing or aborting the folder removes any that it has not adopted.
   */
  readonly staging?: PartStaging;
  /**
   * Takes over a part that a task has written, as if `create` had made it. It still needs its own `commit` or `abort`.
   */
  adopt?(name: string, handle: unknown): OutputFile;
}

/** Cloneable data that tells tasks where to write a folder's parts. A file system adds what it needs. */
export interface PartStaging {
  /** The folder's own path or URL. */
  readonly path: string;
  /** Whether adopted parts support `takeBack`. */
  readonly isReadable?: boolean;
}

/** A part that a task is writing. Nobody sees it until its folder has adopted it, and been committed. */
export interface PartWriter {
  append(block: Block): Soon<void>;
  /** Finishes writing the part, and returns a cloneable handle for `adopt`. */
  finish(): Soon<unknown>;
  /** May also come after `finish`. */
  abort(): Soon<void>;
}
