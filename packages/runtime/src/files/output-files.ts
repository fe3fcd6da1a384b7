import {
  closeSync,
  fchmodSync,
  fchownSync,
  fsync,
  lstatSync,
  mkdirSync,
  openSync,
  promises,
  readlinkSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
} from 'node:fs';
import { dirname, resolve } from 'node:path';
import { promisify } from 'node:util';
import { MiB, type OutputFile } from '@millrace/core';
import { directFile, openDevice, standardStream } from './direct-files.ts';
import { doing, ioFailed } from './io-failed.ts';
import { stageBeside } from './staging.ts';

const MOST_LINKS = 40;
/** Freeing a file of this size takes the kernel a few milliseconds. */
const SLOW_TO_FREE = 16 * MiB;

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
export function plainFile(path: string, at: string, durable: boolean, mode = 0o666): OutputFile & { fd: number } {
  const fd = doing('write', path, () => openSync(at, 'wx', mode));
  let open = true;
  const close = () => {
    if (open) {
      open = false;
      doing('write', path, () => closeSync(fd));
    }
  };
  return {
    fd,
    // One large synchronous write costs less than a trip through the thread pool, and takes well under a millisecond.
    append: (block) => doing('write', path, () => writeFileSync(fd, block)),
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

/** Runs a step that takes the last name from a file. A large one is kept open meanwhile, and so freed on another thread. */
async function dropping(path: string, size: number, step: () => void): Promise<void> {
  const held = size < SLOW_TO_FREE ? undefined : await promises.open(path, 'r').catch(() => undefined);
  try {
    step();
  } finally {
    await held?.close().catch(() => {});
  }
}

/** A file that appears at `path` when it is committed; or, if a pipe or a device is there, that itself. */
export async function createFile(path: string): Promise<OutputFile> {
  const target = path === '-' ? '/dev/stdout' : doing('write', path, () => followLinks(path));
  const fd = descriptorOf(target);
  if (fd === 1 || fd === 2)
    return standardStream(fd === 1 ? process.stdout : process.stderr, path === '-' ? 'standard output' : path);
  if (fd !== undefined) return directFile(path, fd, () => {});
  const old = doing('write', path, () => statSync(target, { throwIfNoEntry: false }));
  if (old && !old.isFile()) return openDevice(path, target);

  doing('write', path, () => mkdirSync(dirname(target), { recursive: true }));
  const staging = stageBeside(target);
  try {
    // Replacing a file is the one time that a power cut could lose data that was safe before.
    const file = plainFile(path, staging.fresh, old !== undefined && old.size > 0, old ? 0o600 : 0o666);
    let size = 0;
    return {
      append(block) {
        size += block.length;
        return file.append(block);
      },
      async commit() {
        if (old && process.getuid?.() === 0) doing('write', path, () => fchownSync(file.fd, old.uid, old.gid));
        if (old) doing('write', path, () => fchmodSync(file.fd, old.mode & 0o7777));
        await file.commit();
        await dropping(target, old?.size ?? 0, () => doing('write', path, () => renameSync(staging.fresh, target)));
        staging.clear();
      },
      abort: () =>
        dropping(staging.fresh, size, () => {
          staging.clear();
          file.abort();
        }),
    };
  } catch (error) {
    staging.clear();
    throw error;
  }
}
