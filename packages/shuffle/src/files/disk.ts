import { closeSync, openSync, unlinkSync, writeSync } from 'node:fs';
import { readWhole } from '@millrace/codec';
import { MillraceError, messageOf } from '@millrace/core';

/** What was read is not what was written. */
export class Damaged extends Error {}

/** Runs a step that writes, so that a full or missing disk is an error that says what to do. */
export function writing<T>(path: string, step: () => T): T {
  try {
    return step();
  } catch (cause) {
    if (cause instanceof MillraceError) throw cause;
    const message = `Could not write the shuffle file ${path}: ${messageOf(cause)}. Free some space, or set tempDir (--temp-dir) to another folder.`;
    throw new MillraceError('IO_FAILED', message, { file: path, cause });
  }
}

/** The file is open only for the call, so a task that has many writers holds no descriptors. */
export function appendTo(path: string, bytes: Uint8Array): void {
  writing(path, () => {
    const fd = openSync(path, 'a', 0o600);
    try {
      for (let done = 0; done < bytes.length; ) done += writeSync(fd, bytes, done, bytes.length - done);
    } finally {
      closeSync(fd);
    }
  });
}

/** Fills `length` bytes of `into` from `at`. A file that ends sooner is `Damaged`. */
export function readExactly(fd: number, into: Uint8Array, at: number, length: number, position: number): void {
  if (!readWhole(fd, into, at, length, position)) throw new Damaged('the file was cut short');
}

/** Opens a file for reading, for as long as `use` runs. */
export function withFile<T>(path: string, use: (fd: number) => T): T {
  const fd = openSync(path, 'r');
  try {
    return use(fd);
  } finally {
    closeSync(fd);
  }
}

/** Removes a file, if it is there. */
export function remove(path: string): void {
  try {
    unlinkSync(path);
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== 'ENOENT') throw error;
  }
}
