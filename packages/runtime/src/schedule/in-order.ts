import { setTimeout as sleep } from 'node:timers/promises';

/** How long to wait for a source's pending read after the source has been stopped. */
const LAST_READ_MS = 100;

export interface Window<Item, Started> {
  /** The most that may have started and not yet finished. */
  readonly size: number;
  start(item: Item): Started;
  /** Called for one at a time, in order. With `enough`, the rest are not wanted. */
  finish(started: Started): Promise<'enough' | undefined>;
  /** Called for each that has started and will not be finished, all at once. */
  abandon(started: Started): Promise<void>;
}

/**
 * Starts work a bounded way ahead, and finishes it in order. Work is asked for only when there is room, so a slow finish
 * slows the source; and a source that is slow to give more does not hold up what has started.
 */
export async function inOrder<Item, Started>(
  source: AsyncIterable<Item>,
  window: Window<Item, Started>,
  signal: AbortSignal,
): Promise<void> {
  const running: Started[] = [];
  const waiting: (() => void)[] = [];
  const change = () => new Promise<void>((resolve) => waiting.push(resolve));
  const changed = () => {
    for (const wake of waiting.splice(0)) wake();
  };
  let stopped = false;
  let end: { error?: unknown } | undefined;

  async function produce(): Promise<void> {
    try {
      for await (const item of source) {
        if (stopped) break;
        running.push(window.start(item));
        changed();
        while (running.length >= window.size && !stopped) await change();
        if (stopped) break;
      }
      end = {};
    } catch (error) {
      // Throw the error later, in order. Earlier items may be enough, or may fail first.
      end = { error };
    }
    changed();
  }

  signal.addEventListener('abort', changed);
  const producing = produce();
  try {
    for (;;) {
      while (running.length === 0 && !end && !signal.aborted) await change();
      signal.throwIfAborted();
      if (running.length === 0) break;
      const verdict = await window.finish(running[0]);
      running.shift();
      if (verdict === 'enough') return;
      changed();
    }
    if (end && 'error' in end) throw end.error;
  } finally {
    stopped = true;
    changed();
    signal.removeEventListener('abort', changed);
    await Promise.all(running.map((started) => window.abandon(started)));
    if (!end) {
      const timer = new AbortController();
      await Promise.race([producing, sleep(LAST_READ_MS, undefined, timer).catch(() => {})]);
      timer.abort();
    }
  }
}
