import { setImmediate as nextTurn } from 'node:timers/promises';
import { MillraceError } from '@millrace/core';

/** How long the calling thread's event loop is held at a time. */
export const TURN_MS = 8;

/** Gives a promise, to be awaited, whenever the event loop has been held for `ms`. */
export function pacer(ms: number): () => Promise<void> | undefined {
  let due = performance.now() + ms;
  return () => {
    if (performance.now() < due) return undefined;
    return nextTurn().then(() => {
      due = performance.now() + ms;
    });
  };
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
