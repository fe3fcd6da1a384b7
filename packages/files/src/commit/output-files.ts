import {
  closeSync,
  existsSync,
  fchmodSync,
  fchownSync,
  fsync,
  linkSync,
  lstatSync,
  mkdirSync,
  openSync,
  promises,
  readlinkSync,
  realpathSync,
  rmSync,
  type Stats,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { type Block, MiB, type OutputFile } from '@millrace/core';
import { directFile, openDevice, standardStream } from '../direct-files.ts';
import { doing, ioFailed } from '../io-failed.ts';
import { CAN_REPLACE_OPEN_FILE, renamePatiently } from '../platform.ts';
import { stageBeside } from './staging.ts';

const MOST_LINKS = 40;
/** Freeing a file of this size takes the kernel a few milliseconds. */
export const SLOW_TO_FREE = 16 * MiB;

/** Where `path` leads, even if nothing is there yet. It stops at a name for an open descriptor, such as `/dev/fd/1`. */
export function followLinks(path: string): string {
  let at = resolve(path);
  for (let links = 0; links < MOST_LINKS && descriptorOf(at) === undefined; links++) {
    if (!lstatSync(at, { throwIfNoEntry: false })?.isSymbolicLink()) break;
    at = resolve(realpathSync(dirname(at)), readlinkSync(at));
  }
  return at;
}

function descriptorOf(path: string): number | undefined {
  const number = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(path)?.[1];
  return number === undefined ? { '/dev/stdout': 1, '/dev/stderr': 2 }[path] : Number(number);
}

/** A new file at exactly `at`. With `durable`, its bytes are on the disk once it is committed. */
export function plainFile(path: string, at: string, durable: boolean, mode = 0o666) {
  let fd = doing('write', path, () => openSync(at, 'wx', mode));
  let open = true;
  const close = () => {
    if (open) {
      open = false;
      doing('write', path, () => closeSync(fd));
    }
  };
  return {
    get fd() {
      return fd;
    },
    // One large synchronous write costs less than a trip through the thread pool, and takes well under a millisecond.
    append: (block: Block) => doing('write', path, () => writeFileSync(fd, block)),
    async takeBack(to: string) {
      close();
      await promises.copyFile(at, to).catch((cause) => Promise.reject(ioFailed('write the temporary file', to, cause)));
      fd = doing('write', path, () => openSync(at, 'w'));
      open = true;
    },
    async commit() {
      try {
        if (durable) await promisify(fsync)(fd);
      } catch (cause) {
        throw ioFailed('write', path, cause);
      } finally {
        close();
      }
    },
    abort: close,
  };
}

/**
 * Runs a step that unlinks a file. A large one is kept open meanwhile, and closed on another thread, since freeing it
 * is slow.
 */
async function dropping(path: string, size: number, step: () => void): Promise<void> {
  const held =
    size < SLOW_TO_FREE || !CAN_REPLACE_OPEN_FILE ? undefined : await promises.open(path, 'r').catch(() => undefined);
  try {
    step();
  } finally {
    await held?.close().catch(() => {});
  }
}

/** A file that appears at `path` when it is committed. If a pipe or a device is there, it is written directly. */
export async function createFile(path: string): Promise<OutputFile> {
  const target = path === '-' ? '/dev/stdout' : doing('write', path, () => followLinks(path));
  const fd = descriptorOf(target);
  if (fd === 1 || fd === 2)
    return standardStream(fd === 1 ? process.stdout : process.stderr, path === '-' ? 'standard output' : path);
  if (fd !== undefined) return directFile(path, fd, () => {});
  const old = doing('write', path, () => statSync(target, { throwIfNoEntry: false }));
  if (old && !old.isFile()) return openDevice(path, target);

  doing('write', path, () => mkdirSync(dirname(target), { recursive: true }));
  return stagedFile(path, target, old);
}

/** A file that is written beside `target`, and renamed over it. */
function stagedFile(path: string, target: string, old: Stats | undefined): OutputFile {
  let undoable = false;
  /** Set while a commit can be taken back. */
  let takeBack: (() => void) | undefined;
  const { fresh, aside, clear } = stageBeside(target, { beforeExit: () => takeBack?.() });
  let file: ReturnType<typeof plainFile>;
  try {
    // Replacing a file is the one time that a power cut could lose data that was safe before.
    file = plainFile(path, fresh, old !== undefined && old.size > 0, old ? 0o600 : 0o666);
  } catch (error) {
    clear();
    throw error;
  }
  let size = 0;
  let finishing: Promise<void> | undefined;

  async function finish(): Promise<void> {
    if (old && process.getuid?.() === 0) doing('write', path, () => fchownSync(file.fd, old.uid, old.gid));
    if (old) doing('write', path, () => fchmodSync(file.fd, old.mode & 0o7777));
    await file.commit();
    if (lstatSync(target, { throwIfNoEntry: false })?.isDirectory()) throw ioFailed('write', path, { code: 'EISDIR' });
  }

  function replace(): void {
    if (undoable && existsSync(target)) {
      keepAside(target, aside);
      takeBack = () => renamePatiently(aside, target);
    }
    renamePatiently(fresh, target);
    if (undoable) takeBack ??= () => rmSync(target, { force: true });
  }

  function end(): void {
    takeBack = undefined;
    rmSync(aside, { force: true });
    clear();
  }

  const abort = () =>
    dropping(fresh, size, () => {
      try {
        file.abort();
      } finally {
        doing('restore', path, () => takeBack?.());
        end();
      }
    });

  return {
    append(block) {
      size += block.length;
      return file.append(block);
    },
    takeBack: file.takeBack,
    prepare(mayBeUndone) {
      undoable = mayBeUndone;
      finishing = finish();
      return finishing;
    },
    async commit() {
      await (finishing ?? finish());
      await dropping(target, old?.size ?? 0, () => doing('write', path, replace));
      if (!undoable) clear();
    },
    release: () => dropping(aside, old?.size ?? 0, end),
    undo: abort,
    abort,
  };
}

/** With a second name, the file stays in place until it is replaced. Not every file system has hard links. */
function keepAside(target: string, aside: string): void {
  try {
    linkSync(target, aside);
  } catch {
    renamePatiently(target, aside);
  }
}
