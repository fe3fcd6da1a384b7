import { randomUUID } from 'node:crypto';
import {
  accessSync,
  constants,
  existsSync,
  lstatSync,
  mkdirSync,
  promises,
  readdirSync,
  realpathSync,
  renameSync,
  rmdirSync,
  statSync,
  unlinkSync,
} from 'node:fs';
import { basename, dirname, join, posix } from 'node:path';
import { type FolderRequest, MillraceError, type OutputFile, type OutputFolder, pace } from '@millrace/core';
import { codeOf, doing, ioFailed } from '../io-failed.ts';
import { isDataName } from '../listing/markers.ts';
import { parsePartitionFolder, percentEncoded } from '../part-names.ts';
import { renamePatiently } from '../platform.ts';
import { FolderCommit, lockOf, type Move, removeIfEmpty } from './folder-commit.ts';
import { filesToReplace, SUCCESS } from './folder-modes.ts';
import { followLinks, plainFile, SLOW_TO_FREE } from './output-files.ts';
import { unchangedPartitions } from './same-parts.ts';
import type { LocalStaging } from './staged-parts.ts';
import { type Staging, stageBeside } from './staging.ts';

// A result may have thousands of folders, so every walk of one yields to the event loop.

const SET_GROUP_ID = 0o2000;

/** The names beneath a folder, relative to it. Hidden folders, those of markers and links are not entered. */
interface Contents {
  readonly files: string[];
  readonly folders: Set<string>;
}

async function contentsOf(root: string): Promise<Contents> {
  const contents: Contents = { files: [], folders: new Set() };
  async function add(folder: string): Promise<void> {
    for (const entry of readdirSync(join(root, folder), { withFileTypes: true })) {
      const name = posix.join(folder, entry.name);
      if (!entry.isDirectory()) contents.files.push(name);
      // A disk's root has `lost+found`, which only its administrator may list.
      else if (isDataName(entry.name) && name !== 'lost+found') await add(name);
    }
    contents.folders.add(folder);
    await pace();
  }
  await add('');
  return contents;
}

/** What a folder holds, without taking its lock. Another job's commit may remove a partition or `_SUCCESS` meanwhile. */
async function committedContents(folder: string): Promise<Contents> {
  for (;;) {
    await FolderCommit.awaitEnd(folder);
    try {
      const contents = await contentsOf(folder);
      if (contents.files.includes(SUCCESS) || !existsSync(lockOf(folder))) return contents;
    } catch (error) {
      if (codeOf(error) !== 'ENOENT' || !existsSync(folder)) throw error;
    }
  }
}

/** Only a large file is worth a trip through the thread pool. */
async function removeTree(path: string): Promise<void> {
  const stats = lstatSync(path);
  if (stats.isDirectory()) {
    for (const name of readdirSync(path)) await removeTree(join(path, name));
    rmdirSync(path);
  } else if (stats.size < SLOW_TO_FREE) unlinkSync(path);
  else await promises.unlink(path);
  await pace();
}

/** Whether a file that is made beside a folder can be renamed into it, and is then like one that was made there. */
function canStageBeside(folder: string): boolean {
  const [own, parent] = [statSync(folder), statSync(dirname(folder))];
  if (own.dev !== parent.dev || dirname(folder) === folder || own.mode & SET_GROUP_ID) return false;
  try {
    accessSync(dirname(folder), constants.W_OK);
    // Both sides of a bind mount are on one device. A rename finds the mount before it looks for the file.
    renameSync(join(folder, '.millrace-absent'), join(dirname(folder), '.millrace-absent'));
    return true;
  } catch (error) {
    return codeOf(error) === 'ENOENT';
  }
}

/**
 * Another name for a partition, for a case-insensitive file system that confuses `k=A` with `k=a`. It decodes to the
 * same value.
 */
function respelled(folder: string): string {
  const name = basename(folder);
  const value = percentEncoded(parsePartitionFolder(name)?.text ?? '');
  return posix.join(posix.dirname(folder), name.slice(0, name.indexOf('=') + 1) + value);
}

/**
 * Parts wait in a staging folder: beside the target, where no other program's glob finds them, or else inside it. A
 * new target appears by one rename. One that exists is changed under a `FolderCommit`, and is never itself replaced.
 *
 *   STAGING/attempts/RANDOM    a part as any attempt writes it
 *   STAGING/new/NAME           one whose task has committed
 *   STAGING/old/NUMBER         one that the folder's commit replaces
 */
class StagedFolder implements OutputFolder {
  readonly staging: LocalStaging;
  readonly #path: string;
  readonly #target: string;
  readonly #request: FolderRequest;
  readonly #staging: Staging;
  readonly #parts: string;
  /** Old data may go, so the new must be on the disk first. */
  readonly #durable: boolean;
  /** Where each folder that was asked for is, among the parts. */
  readonly #folders = new Map([['.', '']]);
  #undoable = false;
  #madeTarget = false;
  #commit: FolderCommit | undefined;
  #replaced: readonly string[] = [];

  constructor(path: string, target: string, request: FolderRequest, holdsFiles: boolean) {
    this.#path = path;
    this.#target = target;
    this.#request = request;
    this.#durable = holdsFiles && request.mode !== 'append';
    const inside = existsSync(target) && !canStageBeside(target);
    this.#staging = stageBeside(inside ? join(target, 'parts') : target, {
      beforeExit: () => this.#takeBack(),
      orphansAreNeeded: () => existsSync(lockOf(target)),
    });
    this.#parts = join(this.#staging.fresh, 'new');
    this.staging = { path, isReadable: true, folder: join(this.#staging.fresh, 'attempts'), durable: this.#durable };
    try {
      mkdirSync(this.#staging.fresh, { mode: 0o700 });
      mkdirSync(this.#parts);
      mkdirSync(this.staging.folder);
    } catch (error) {
      this.#staging.clear();
      throw error;
    }
  }

  create(name: string): OutputFile {
    const at = join(this.staging.folder, randomUUID());
    return this.#part(name, at, plainFile(join(this.#path, name), at, this.#durable));
  }

  adopt(name: string, handle: unknown): OutputFile {
    return this.#part(name, join(this.staging.folder, handle as string));
  }

  prepare(undoable: boolean): void {
    this.#undoable = undoable;
  }

  async commit(): Promise<void> {
    try {
      if (!this.#undoable && !existsSync(this.#target) && this.#appearWhole()) return;
      this.#madeTarget = mkdirSync(this.#target, { recursive: true }) !== undefined;
      this.#commit = await FolderCommit.begin(this.#target, this.#staging.fresh);
      await this.#commit.move(this.#staging.fresh, await this.#moves(), this.#durable);
      if (!this.#undoable) this.#commit.complete();
    } catch (cause) {
      throw ioFailed('write', this.#path, cause);
    }
  }

  async release(): Promise<void> {
    if (this.#undoable) doing('write', this.#path, () => this.#commit?.complete());
    for (const name of this.#replaced) {
      let folder = posix.dirname(name);
      while (folder !== '.' && removeIfEmpty(join(this.#target, folder))) folder = posix.dirname(folder);
      await pace();
    }
    this.#commit?.unlock();
    await this.#clear();
  }

  undo(): Promise<void> {
    return this.abort();
  }

  async abort(): Promise<void> {
    doing('restore', this.#path, () => this.#takeBack());
    await this.#clear();
  }

  /** A part that lies at `at`, and is `open` there unless it is finished. */
  #part(name: string, at: string, open?: OutputFile): OutputFile {
    const shown = join(this.#path, name);
    return {
      append: (block) => (open as OutputFile).append(block),
      takeBack: async (to) => {
        await open?.abort();
        await promises
          .copyFile(at, to)
          .catch((cause) => Promise.reject(ioFailed('write the temporary file', to, cause)));
        await promises.rm(at);
        open = plainFile(shown, at, this.#durable);
      },
      commit: async () => {
        await open?.commit();
        doing('write', shown, () => {
          const place = join(this.#parts, this.#folderFor(posix.dirname(name)), basename(name));
          if (place !== at) renamePatiently(at, place);
          at = place;
        });
      },
      async abort() {
        await open?.abort();
        await promises.rm(at, { force: true });
      },
    };
  }

  #takeBack(): void {
    this.#commit?.undo();
    if (this.#madeTarget) removeIfEmpty(this.#target);
  }

  async #clear(): Promise<void> {
    await removeTree(this.#staging.fresh).catch(() => {});
    this.#staging.clear();
  }

  #folderFor(asked: string): string {
    let folder = this.#folders.get(asked);
    if (folder !== undefined) return folder;
    folder = posix.join(this.#folderFor(posix.dirname(asked)), basename(asked));
    if (existsSync(join(this.#parts, folder))) folder = respelled(folder);
    mkdirSync(join(this.#parts, folder));
    this.#folders.set(asked, folder);
    return folder;
  }

  /** Returns false if another job has just made the target. */
  #appearWhole(): boolean {
    try {
      renamePatiently(this.#parts, this.#target);
      return true;
    } catch (error) {
      if (existsSync(this.#target)) return false;
      throw error;
    }
  }

  /** `_SUCCESS` is removed first and added last, for readers that do not know about the lock. */
  async #moves(): Promise<Move[]> {
    const [held, staged] = [await contentsOf(this.#target), await contentsOf(this.#parts)];
    this.#replaced = filesToReplace(this.#path, this.#request, held.files, staged.files);
    const { marks } = this.#request;
    const [before, after] = [
      { root: this.#target, names: this.#replaced },
      { root: this.#parts, names: staged.files },
    ];
    const unchanged = marks && (await unchangedPartitions(before, after, marks));
    if (unchanged) this.#replaced = this.#replaced.filter((name) => !unchanged.has(posix.dirname(name)));
    const old = join(this.#staging.fresh, 'old');
    mkdirSync(old);
    const leaving = [...(held.files.includes(SUCCESS) ? [SUCCESS] : []), ...this.#replaced];
    const moves = leaving.map((name, i): Move => [join(this.#target, name), join(old, String(i))]);

    /** A folder that the target lacks moves with all that is in it. */
    const bring = async (from: string, into: string) => {
      await pace();
      for (const name of readdirSync(join(this.#parts, from))) {
        const source = posix.join(from, name);
        if (unchanged?.has(source)) continue;
        let place = posix.join(into, name);
        const isFolder = staged.folders.has(source);
        if (isFolder && !held.folders.has(place) && existsSync(join(this.#target, place))) place = respelled(place);
        if (isFolder && held.folders.has(place)) await bring(source, place);
        else if (source !== SUCCESS) moves.push([join(this.#parts, source), join(this.#target, place)]);
      }
    };
    await bring('', '');
    return [...moves, [join(this.#parts, SUCCESS), join(this.#target, SUCCESS)]];
  }
}

/** Refuses at once what the request does not allow. The commit checks again. */
export async function createFolder(path: string, request: FolderRequest): Promise<OutputFolder> {
  try {
    const linked = followLinks(path);
    mkdirSync(dirname(linked), { recursive: true });
    const target = join(realpathSync(dirname(linked)), basename(linked));
    const old = statSync(target, { throwIfNoEntry: false });
    if (old && !old.isDirectory()) {
      const message = `${path} is a file, so it is not replaced. Remove it, or write elsewhere.`;
      throw new MillraceError('IO_FAILED', message, { file: path });
    }
    if (old) accessSync(target, constants.W_OK);
    const { files } = old ? await committedContents(target) : { files: [] };
    filesToReplace(path, request, files);
    return new StagedFolder(path, target, request, files.length > 0);
  } catch (cause) {
    throw ioFailed('write', path, cause);
  }
}
