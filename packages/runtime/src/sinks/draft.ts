import { appendFileSync, closeSync, openSync, readSync, rmSync } from 'node:fs';
import {
  type Block,
  type FileAssembly,
  type InputFile,
  MiB,
  MillraceError,
  type OutputFile,
  pace,
  type Soon,
  unlessAborted,
  type Workspace,
} from '@millrace/core';
import { doing } from '@millrace/files';
import type { Storage } from '../task/environment.ts';

/** The coordinator's resources that a file needs while it is being written. */
export interface Drafting {
  readonly storage: Storage;
  readonly signal: AbortSignal;
  workspace(): Workspace & { close(): void };
}

/** Makes a file count as one of its folder's. */
export async function commitPart(file: OutputFile): Promise<void> {
  try {
    await file.commit();
  } catch (error) {
    await file.abort();
    throw error;
  }
}

function* blocksOf(fd: number): Generator<Block> {
  const buffer = Buffer.allocUnsafe(MiB);
  for (let count = readSync(fd, buffer); count > 0; count = readSync(fd, buffer)) yield buffer.subarray(0, count);
}

/**
 * An output file that its format may revise once all tasks have ended. If the file can be read back, it is written in
 * place. Otherwise, as for a pipe or an upload, provisional bytes wait in the temporary folder.
 */
export class Draft {
  bytes = 0;
  readonly file: OutputFile;
  readonly #path: string;
  readonly #drafting: Drafting;
  /** The temporary path of the bytes, while they are not in `file`. */
  #aside: string | undefined;

  /** A part that a task has written. */
  static written(path: string, file: OutputFile, bytes: number, drafting: Drafting): Draft {
    return Object.assign(new Draft(path, file, {}, drafting), { bytes });
  }

  constructor(
    path: string,
    file: OutputFile,
    { isProvisional }: Pick<FileAssembly, 'isProvisional'>,
    drafting: Drafting,
  ) {
    this.file = file;
    this.#path = path;
    this.#drafting = drafting;
    if (isProvisional && !file.takeBack) this.#aside = drafting.storage.memory.tempPath();
  }

  get isRevisable(): boolean {
    return this.#aside !== undefined || this.file.takeBack !== undefined;
  }

  async append(blocks: Iterable<Block>): Promise<void> {
    const { signal } = this.#drafting;
    for (const block of blocks) {
      signal.throwIfAborted();
      this.bytes += block.length;
      const waiting = this.#write(block) ?? pace();
      if (waiting) await unlessAborted(waiting, signal);
    }
  }

  /** Commits a finished part early, so that few files are open. A part in the temporary folder is left for `settle`. */
  async endPart(): Promise<void> {
    if (this.#aside === undefined) await commitPart(this.file);
  }

  /** Leaves the final bytes in `file`. Returns whether it had to write any, which are then still to be committed. */
  async settle(assembly: FileAssembly): Promise<boolean> {
    const isOutdated = assembly.isOutdated?.() ?? false;
    if (!isOutdated && this.#aside === undefined) return false;
    const path = this.#aside ?? (await this.#takeBack());
    this.#aside = undefined;
    this.bytes = 0;
    const fd = doing('read the temporary file', path, () => openSync(path, 'r'));
    const workspace = this.#drafting.workspace();
    try {
      const draft: InputFile = { read: (into, position) => readSync(fd, into, 0, into.length, position), close() {} };
      const revised = isOutdated ? assembly.revise?.(draft, workspace) : undefined;
      for await (const block of revised ?? blocksOf(fd)) await this.append([block]);
    } finally {
      workspace.close();
      closeSync(fd);
      rmSync(path);
    }
    return true;
  }

  #write(block: Block): Soon<void> {
    const path = this.#aside;
    if (path === undefined) return this.file.append(block);
    doing('write the temporary file', path, () => appendFileSync(path, block, { mode: 0o600 }));
  }

  async #takeBack(): Promise<string> {
    if (!this.file.takeBack) {
      const problem = `The types of the columns changed after rows had gone to ${this.#path}, which cannot take them back.`;
      throw new MillraceError('BAD_VALUE', `${problem} Give the columns \`types\`, or write a local file.`, {
        file: this.#path,
      });
    }
    const path = this.#drafting.storage.memory.tempPath();
    await this.file.takeBack(path);
    return path;
  }
}
