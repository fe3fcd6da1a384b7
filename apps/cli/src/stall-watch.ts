import { once } from 'node:events';
import { Worker } from 'node:worker_threads';
import { leaveSignalsAlone } from './interrupt.ts';

const BEAT_MS = 100;
const STALL_MS = 500;
const STALLED = 'millrace:stalled';

/** The inspector is the one way to make a busy thread run something. */
const WATCHER = `
  const { workerData: beats } = require('node:worker_threads');
  const { Session } = require('node:inspector');
  for (;;) {
    const seen = Atomics.load(beats, 0);
    if (Atomics.wait(beats, 0, seen, ${STALL_MS}) !== 'timed-out') continue;
    const session = new Session();
    session.connectToMainThread();
    session.post('Runtime.evaluate', { expression: 'void process.emit("${STALLED}")' });
    session.disconnect();
    Atomics.wait(beats, 0, seen);
  }`;

/**
 * A signal's listeners run on the main thread, so a function there that never returns would make Ctrl-C do nothing.
 * While that thread is stalled, signals end the process outright. The next run removes what it leaves.
 */
export async function watchForStalls(): Promise<void> {
  const beats = new Int32Array(new SharedArrayBuffer(4));
  let listenAgain: (() => void) | undefined;
  process.on(STALLED, () => {
    listenAgain ??= leaveSignalsAlone();
  });
  setInterval(() => {
    listenAgain?.();
    listenAgain = undefined;
    Atomics.add(beats, 0, 1);
    Atomics.notify(beats, 0);
  }, BEAT_MS).unref();
  const watcher = new Worker(WATCHER, { eval: true, workerData: beats });
  await once(watcher, 'online');
  watcher.unref();
}
