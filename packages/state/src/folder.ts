// The state folder. Each part has its format's version in its name, and a release leaves alone what it does not know.
//
//   work-v1/KEY.task     one task's output. It can be made again, so it may be evicted
//   work-v1/KEY.meta     what a run has settled for the next: estimates, split sizes, range bounds
//   work-v1/run-OWNER/   the files that a running job is writing, and hard links to those that it reads
//   calls-v1/NAME/       the results of `mapAsync`'s calls. They cost money, and are never deleted
import { mkdirSync, statSync } from 'node:fs';
import { MillraceError, messageOf } from '@millrace/core';
import { isPrivate } from '@millrace/files/platform';

export const WORK = 'work-v1';
export const CALLS = 'calls-v1';

/** Runs a step that writes, so that a full or missing disk is an error that says what to do. */
export function writing<T>(path: string, step: () => T): T {
  try {
    return step();
  } catch (cause) {
    if (cause instanceof MillraceError) throw cause;
    const message = `Could not keep state at ${path}: ${messageOf(cause)}. Free some space, or set \`state\` to a folder on another local disk.`;
    throw new MillraceError('IO_FAILED', message, { file: path, cause });
  }
}

/** The folder is private, since anyone who can write to it could change a job's results. */
export function makePrivateFolder(path: string): void {
  writing(path, () => {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    if (isPrivate(statSync(path))) return;
    const message = `Other users can change ${path}, so it is not used as state. Make it yours alone (chmod 700), or set \`state\` to another folder.`;
    throw new MillraceError('IO_FAILED', message, { file: path });
  });
}
