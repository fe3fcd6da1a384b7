import { setImmediate as nextTurn } from 'node:timers/promises';

/** How long the calling thread's event loop is held at a time. */
const TURN_MS = 8;

/** Makes a function that returns a promise to await whenever the event loop has been blocked for `ms`. */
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

/** All jobs on the calling thread share one pacer. With one each, twenty jobs would block it twenty times as long. */
export const pace = pacer(TURN_MS);

/** Starts a long step only when the current time slice has time left, however many jobs are waiting to start one. */
export async function inTurn<T>(step: () => T | Promise<T>): Promise<T> {
  for (let turning = pace(); turning; turning = pace()) await turning;
  return step();
}
