import fs from 'node:fs';
import { syncBuiltinESMExports } from 'node:module';
import { draw, isExposed, strikes } from './fault.ts';
import { mayDie } from './faulty-workers.ts';

type Move = (fd: number, bytes: Uint8Array, offset?: number, length?: number, position?: number) => number;

/** What the engine writes in order to read it back: the files in a job's folder, and those behind `cache()`. */
const TEMPORARY = /[/\\]millrace-(cache-[^/\\]+|[^/\\]+[/\\]\d[^/\\]*)$/;

function systemError(code: string, syscall: string): Error {
  return Object.assign(new Error(`${code}: an injected fault, ${syscall}`), { code, syscall });
}

/** From one byte to all but one. */
const someOf = (length: number) => Math.min(length, Math.max(1, Math.floor(draw() * length)));

/**
 * Puts faults under this thread's `node:fs`. A `FileSystem` plug-in would not do: spill and shuffle files do not pass
 * through one, and it would take the place of the very code that stages output.
 */
export function makeFilesFaulty(): void {
  const { openSync, closeSync, fsync, mkdirSync, renameSync } = fs;
  const [readSync, writeSync] = [fs.readSync as Move, fs.writeSync as Move];
  /** The exposed files that this thread has open. */
  const opened = new Map<number, { temporary: boolean }>();

  Object.assign(fs, {
    openSync(path: string, flags: string, mode?: number) {
      if (!isExposed(String(path))) return openSync(path, flags, mode);
      mayDie();
      if (strikes('open-error')) throw systemError('EMFILE', 'open');
      if (flags === 'r' && /millrace-[^/]+\/\d+$/.test(path) && strikes('lost-file')) fs.rmSync(path, { force: true });
      const fd = openSync(path, flags, mode);
      opened.set(fd, { temporary: TEMPORARY.test(path) });
      return fd;
    },
    closeSync(fd: number) {
      opened.delete(fd);
      closeSync(fd);
    },
    readSync: ((fd, bytes, ...rest) => {
      if (!opened.has(fd)) return readSync(fd, bytes, ...rest);
      const [offset = 0, length = bytes.length - offset, position] = rest;
      mayDie();
      if (strikes('read-error')) throw systemError('EIO', 'read');
      return readSync(fd, bytes, offset, strikes('short-read') ? someOf(length) : length, position);
    }) satisfies Move,
    writeSync: ((fd, bytes, ...rest) => {
      if (!opened.has(fd) || typeof bytes === 'string') return writeSync(fd, bytes, ...rest);
      const [offset = 0, length = bytes.length - offset, position] = rest;
      const write = (source: Uint8Array, count: number) => writeSync(fd, source, 0, count, position);
      const wanted = bytes.subarray(offset, offset + length);
      mayDie();
      if (strikes('short-write')) return write(wanted, someOf(length));
      if (strikes('full-disk')) {
        write(wanted, someOf(length));
        throw systemError('ENOSPC', 'write');
      }
      if (!opened.get(fd)?.temporary || !strikes('damaged-block')) return write(wanted, length);
      const damaged = Uint8Array.from(wanted);
      damaged[Math.floor(draw() * length)] ^= 1 << Math.floor(draw() * 8);
      return write(damaged, length);
    }) satisfies Move,
    mkdirSync(path: string, options?: fs.MakeDirectoryOptions) {
      if (isExposed(String(path)) && strikes('full-disk')) throw systemError('ENOSPC', 'mkdir');
      return mkdirSync(path, options);
    },
    fsync(fd: number, done: fs.NoParamCallback) {
      if (opened.has(fd) && strikes('commit-error')) done(systemError('EIO', 'fsync'));
      else fsync(fd, done);
    },
    renameSync(from: string, to: string) {
      if (isExposed(String(from)) && strikes('commit-error')) throw systemError('EIO', 'rename');
      renameSync(from, to);
    },
  });
  syncBuiltinESMExports();
}
