import { constants, promises, statSync, writeSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Block, OutputFile } from '@millrace/core';
import { codeOf, ioFailed } from './io-failed.ts';

// Outputs that cannot be staged, such as pipes. What is appended to them cannot be taken back.

/** Through the process's own stream, so that it stays in order with `console.log` and never blocks on a full pipe. */
export function standardStream(stream: NodeJS.WriteStream, path: string): OutputFile {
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
export function directFile(path: string, fd: number, close: () => Promise<void> | void): OutputFile {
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

/** A named pipe opens only when it has a reader. Asking without blocking keeps the job able to stop meanwhile. */
export function openDevice(path: string, target: string): OutputFile {
  let stopped = false;
  let file: OutputFile | undefined;
  async function opened(): Promise<OutputFile | undefined> {
    while (!file && !stopped) {
      try {
        const handle = await promises.open(target, constants.O_WRONLY | constants.O_APPEND | constants.O_NONBLOCK);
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
