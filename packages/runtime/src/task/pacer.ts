import { setImmediate as nextTurn } from 'node:timers/promises';
import { MillraceError } from '@millrace/core';

/** How long the calling thread's event loop is held at a time. */
const TURN_MS = 8;

/** Gives a promise, to be awaited, whenever the event loop has been held for `ms`. */
export function pacer(ms: number): () => Promise<void> | undefined {
  let due = performance.now() + ms;
  let turning: Promise<void> | undefined;
  return () => {
    if (performance.now() < due) return undefined;
    turning ??= nextTurn().then(() => {
      due = performance.now() + ms;
      turning = undefined;
    });
    return turning;
  };
}

/** All jobs on the calling thread share its turns: with one each, twenty would hold it twenty times as long. */
export const pace = pacer(TURN_MS);

/** Begins a long step only in a turn that has time left, however many jobs are waiting to begin theirs. */
export async function inTurn<T>(step: () => T | Promise<T>): Promise<T> {
  for (let turning = pace(); turning; turning = pace()) await turning;
  return step();
}

export function aborted(cause?: unknown): MillraceError {
  return new MillraceError('ABORTED', 'The job was stopped before it ended.', { cause });
}

/** Settles as `work` does, or rejects with the signal's reason as soon as there is one. */
export function unlessAborted<T>(work: T | Promise<T>, signal: AbortSignal): Promise<T> {
  return new Promise((resolve, reject) => {
    const stop = () => reject(signal.reason);
    if (signal.aborted) stop();
    signal.addEventListener('abort', stop, { once: true });
    Promise.resolve(work)
      .then(resolve, reject)
      .finally(() => signal.removeEventListener('abort', stop));
  });
}
