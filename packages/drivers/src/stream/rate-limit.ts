import { setTimeout as sleep } from 'node:timers/promises';

/** Timers fire a little late. Calls may make up for so much, or a high rate would never be reached. */
const SLACK_NANOS = 2_000_000n;
/** Node fires a longer timer at once. */
const LONGEST_TIMER_MS = 2 ** 31 - 1;

/** Waits for at least `ms`, which a timer alone may fall short of by a millisecond. */
export async function waitFor(ms: number, signal: AbortSignal): Promise<void> {
  const until = performance.now() + ms;
  for (let left = ms; left > 0; left = until - performance.now()) {
    await sleep(Math.min(Math.ceil(left), LONGEST_TIMER_MS), undefined, { signal });
  }
}

/**
 * Spaces calls evenly. `clock[0]` is the time at which the next may begin, and threads that share it share the rate.
 * A turn is taken only once it has come, so a thread that has been busy does not let its calls go all at once.
 */
export function rateLimiter(clock: BigInt64Array, perSecond: number, signal: AbortSignal): () => Promise<void> {
  const interval = BigInt(Math.ceil(1e9 / perSecond));
  async function takeTurn(): Promise<void> {
    for (;;) {
      signal.throwIfAborted();
      const [now, next] = [process.hrtime.bigint(), Atomics.load(clock, 0)];
      const began = next > now - SLACK_NANOS ? next : now;
      if (next > now) await waitFor(Number(next - now) / 1e6, signal);
      else if (Atomics.compareExchange(clock, 0, next, began + interval) === next) return;
    }
  }
  let last: Promise<void> = Promise.resolve();
  return () => {
    last = last.then(takeTurn);
    return last;
  };
}
