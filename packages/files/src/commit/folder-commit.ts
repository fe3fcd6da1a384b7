import {
  closeSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmdirSync,
  rmSync,
  unlinkSync,
  utimesSync,
} from 'node:fs';
import { dirname, join, relative, resolve, sep } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { MillraceError, pace } from '@millrace/core';
import { codeOf, ioFailed } from '../io-failed.ts';
import { hasEnded, newOwner } from '../owner.ts';
import { renamePatiently, syncFolder } from '../platform.ts';
import { plainFile } from './output-files.ts';

// A commit changes a folder by renames alone, between it and a staging folder, and holds a lock meanwhile:
//
//   FOLDER/.millrace-commit/OWNER           an empty file, touched every second
//   FOLDER/.millrace-commit/journal.json    every rename, written before the first is made
//
// Deleting the journal completes the commit. Whoever finds a lock whose owner is gone takes it, and undoes the renames.

const JOURNAL = 'journal.json';
const STAGING = /^(\.\.[\\/])?\.[^\\/]*\.millrace-[a-z\d-]+\.new$/;
const HEARTBEAT_MS = 1000;
/** An owner on another machine, or whose process id has been reused, is gone once it has been silent for this long. */
const SILENCE_MS = 20_000;
const POLL_MS = 10;

/** Exists while a commit is changing the folder, or was killed doing so. */
export const lockOf = (folder: string): string => join(folder, '.millrace-commit');

export type Move = readonly [from: string, to: string];

/** Its paths are relative to the folder. */
interface Journal {
  readonly staging: string;
  readonly moves: readonly Move[];
}

const isThere = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined;

/**
 * The renames in a folder's journal. A journal is untrusted, so it may move nothing outside the folder and its staging.
 */
function movesIn(folder: string): Move[] {
  const { staging, moves }: Journal = JSON.parse(readFileSync(join(lockOf(folder), JOURNAL), 'utf8'));
  const roots = [realpathSync(folder)];
  roots.push(resolve(roots[0], staging));
  if (!STAGING.test(staging) || !isThere(roots[1])) throw new Error(`the old files were in ${roots[1]}, which is gone`);
  const checked = (name: string) => {
    const path = resolve(roots[0], name);
    const isInside = roots.some((root) => path.startsWith(root + sep)) && realpathSync(dirname(path)) === dirname(path);
    if (!isInside) throw new Error(`its journal names ${path}, which is outside it`);
    return path;
  };
  return moves.map(([from, to]) => [checked(from), checked(to)]);
}

/** A folder's lock, and the renames that have been made under it. */
export class FolderCommit {
  readonly #folder: string;
  readonly #owner: string;
  readonly #heartbeat: NodeJS.Timeout;

  /** Waits for its turn. `staging` is on the folder's file system. */
  static async begin(folder: string, staging: string): Promise<FolderCommit> {
    const [lock, owner] = [join(staging, 'lock'), newOwner()];
    mkdirSync(lock);
    closeSync(openSync(join(lock, owner), 'wx'));
    for (;;) {
      await FolderCommit.awaitEnd(folder);
      try {
        // A folder cannot be renamed over one that has something in it.
        renamePatiently(lock, lockOf(folder));
        return new FolderCommit(folder, owner);
      } catch (error) {
        if (!['ENOTEMPTY', 'EEXIST'].includes(codeOf(error) ?? '') && !existsSync(lockOf(folder))) throw error;
      }
    }
  }

  /** Returns when no commit is under way in the folder. It undoes one whose process has died. */
  static async awaitEnd(folder: string): Promise<void> {
    const lock = lockOf(folder);
    let heard = { sign: '', at: 0 };
    while (existsSync(lock)) {
      try {
        const names = readdirSync(lock);
        if (names.length === 0) {
          rmdirSync(lock);
          continue;
        }
        const owner = names.find((name) => name !== JOURNAL);
        if (owner === undefined) throw new Error(`${lock} is damaged. Remove it, to take the folder as it is`);
        const sign = `${owner} ${lstatSync(join(lock, owner)).mtimeMs}`;
        if (sign !== heard.sign) heard = { sign, at: performance.now() };
        if (hasEnded(owner) || performance.now() - heard.at > SILENCE_MS) FolderCommit.#takeOver(folder, owner);
        else await sleep(POLL_MS);
      } catch (cause) {
        // Another process was quicker.
        if (['ENOENT', 'ENOTEMPTY'].includes(codeOf(cause) ?? '')) continue;
        throw ioFailed('undo the interrupted write to', folder, cause);
      }
    }
  }

  static #takeOver(folder: string, from: string): void {
    const [lock, owner] = [lockOf(folder), newOwner()];
    renamePatiently(join(lock, from), join(lock, owner));
    try {
      new FolderCommit(folder, owner).undo();
    } catch (cause) {
      renamePatiently(join(lock, owner), join(lock, from));
      const { message } = ioFailed('undo the interrupted write to', folder, cause);
      const cure = `It may hold only some of its rows. To take it as it is, remove ${lock}.`;
      throw new MillraceError('IO_FAILED', `${message} ${cure}`, { file: folder, cause });
    }
  }

  private constructor(folder: string, owner: string) {
    this.#folder = folder;
    this.#owner = join(lockOf(folder), owner);
    this.#heartbeat = setInterval(() => {
      try {
        utimesSync(this.#owner, new Date(), new Date());
      } catch {
        // The lock was taken over, which the next step finds out.
      }
    }, HEARTBEAT_MS).unref();
  }

  /** Makes the renames, in a way that can be undone. With `durable`, also after a power cut. */
  async move(staging: string, moves: readonly Move[], durable: boolean): Promise<void> {
    const within = (path: string) => relative(this.#folder, path);
    const journal: Journal = { staging: within(staging), moves: moves.map(([from, to]) => [within(from), within(to)]) };
    const file = plainFile(this.#folder, join(staging, JOURNAL), durable);
    try {
      await file.append(Buffer.from(JSON.stringify(journal)));
      await file.commit();
    } finally {
      await file.abort();
    }
    this.#checkHeld();
    renamePatiently(join(staging, JOURNAL), this.#journal);
    if (durable) syncFolder(lockOf(this.#folder));
    for (const [from, to] of moves) {
      this.#checkHeld();
      renamePatiently(from, to);
      await pace();
    }
    if (durable) syncFolder(this.#folder);
  }

  /** The commit point: after this, the renames are never undone. */
  complete(): void {
    this.#checkHeld();
    unlinkSync(this.#journal);
  }

  /** Takes back the renames that were made, and unlocks. It may be interrupted and begun again. */
  undo(): void {
    clearInterval(this.#heartbeat);
    if (!isThere(this.#owner)) return;
    if (isThere(this.#journal)) {
      for (const [from, to] of movesIn(this.#folder).reverse()) {
        if (isThere(to) && !isThere(from)) renamePatiently(to, from);
      }
      unlinkSync(this.#journal);
    }
    this.unlock();
  }

  unlock(): void {
    clearInterval(this.#heartbeat);
    rmSync(this.#owner, { force: true });
    removeIfEmpty(lockOf(this.#folder));
  }

  get #journal(): string {
    return join(lockOf(this.#folder), JOURNAL);
  }

  #checkHeld(): void {
    if (!isThere(this.#owner)) throw new Error('this job was held up for so long that another undid its commit');
  }
}

export function removeIfEmpty(folder: string): boolean {
  try {
    rmdirSync(folder);
    return true;
  } catch {
    return false;
  }
}
