import {
  closeSync,
  constants,
  fchmodSync,
  fchownSync,
  fsync,
  lstatSync,
  mkdirSync,
  openSync,
  readlinkSync,
  realpathSync,
  renameSync,
  statSync,
  writeFileSync,
  writeSync,
} from 'node:fs';
import { open } from 'node:fs/promises';
import { dirname, resolve } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import type { Block, OutputFile } from '@millrace/core';
import { codeOf, doing, ioFailed } from './io-failed.ts';
import { stageBeside } from './staging.ts';

const MOST_LINKS = 40;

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

/** Through the process's own stream, so that it stays in order with `console.log` and never blocks on a full pipe. */
function standardStream(stream: NodeJS.WriteStream, path: string): OutputFile {
  const ignore = () => {};
  let failed = false;
  // A failed write tells its callback first, and emits the error later.
  stream.on('error', ignore);
  return {
    direct: true,
    append: (block) =>
      new Promise((done, fail) => {
        stream.write(Buffer.from(block), (cause) => {
          failed ||= Boolean(cause);
          if (cause) fail(ioFailed('write', path, cause));
          else done();
        });
      }),
    commit: () => void stream.off('error', ignore),
    abort() {
      if (!failed) stream.off('error', ignore);
    },
  };
}

/** A pipe, a device or an inherited descriptor is written to as it is, and never replaced or truncated. */
function directFile(path: string, fd: number, close: () => Promise<void> | void): OutputFile {
  let closed = false;
  const end = () => {
    closed = true;
    return close();
  };
  async function append(block: Block): Promise<void> {
    for (let done = 0; done < block.length && !closed; ) {
      try {
        done += writeSync(fd, block, done);
      } catch (cause) {
        if (codeOf(cause) !== 'EAGAIN') throw ioFailed('write', path, cause);
        await sleep(1);
      }
    }
  }
  return { direct: true, append, commit: end, abort: end };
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
    return {
      append: file.append,
      async commit() {
        if (old && process.getuid?.() === 0) doing('write', path, () => fchownSync(file.fd, old.uid, old.gid));
        if (old) doing('write', path, () => fchmodSync(file.fd, old.mode & 0o7777));
        await file.commit();
        doing('write', path, () => renameSync(staging.fresh, target));
        staging.clear();
      },
      abort() {
        staging.clear();
        file.abort();
      },
    };
  } catch (error) {
    staging.clear();
    throw error;
  }
}

/** A named pipe opens only when it has a reader. Asking without blocking keeps the job able to stop meanwhile. */
function openDevice(path: string, target: string): OutputFile {
  let stopped = false;
  let file: OutputFile | undefined;
  async function opened(): Promise<OutputFile | undefined> {
    while (!file && !stopped) {
      try {
        const handle = await open(target, constants.O_WRONLY | constants.O_APPEND | constants.O_NONBLOCK);
        file = directFile(path, handle.fd, () => handle.close());
        if (stopped) await file.abort();
      } catch (cause) {
        if (codeOf(cause) !== 'ENXIO' || !statSync(target).isFIFO()) throw ioFailed('write', path, cause);
        await sleep(10);
      }
    }
    return file;
  }
  if (statSync(target).isDirectory()) throw ioFailed('write', path, { code: 'EISDIR' });
  return {
    direct: true,
    append: async (block) => (await opened())?.append(block),
    commit: async () => (await opened())?.commit(),
    abort() {
      stopped = true;
      return file?.abort();
    },
  };
}
