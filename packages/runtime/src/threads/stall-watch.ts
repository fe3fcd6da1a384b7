import { isMainThread, Worker } from 'node:worker_threads';

const BEAT_MS = 100;
const STALL_MS = 500;
/** Emitted on `process` in the middle of the stall. The command line listens too, to give up its own listener. */
const STALLED = 'millrace:stalled';
/** In place of a count of beats, while nothing needs watching. */
const RESTING = 0;

/** The inspector is the one way to make a busy thread run something. */
const WATCHER = `
  const { workerData: beats } = require('node:worker_threads');
  for (;;) {
    const seen = Atomics.load(beats, 0);
    if (Atomics.wait(beats, 0, seen, seen === ${RESTING} ? Infinity : ${STALL_MS}) !== 'timed-out') continue;
    const session = new (require('node:inspector').Session)();
    session.connectToMainThread();
    session.post('Runtime.evaluate', { expression: 'void process.emit("${STALLED}")' });
    session.disconnect();
    Atomics.wait(beats, 0, seen);
  }`;

let beats: Int32Array | undefined;
let jobs = 0;
let endWatch = () => {};

function startWatcher(): Int32Array {
  const workerData = new Int32Array(new SharedArrayBuffer(4));
  // It takes none of the process's flags, since a loader that they name may need the thread that is stalled.
  const watcher = new Worker(WATCHER, { eval: true, workerData, execArgv: [], env: {} });
  // Without it, as in a Node that was built without the inspector, a job only loses this way of being ended.
  watcher.on('error', () => {}).unref();
  return workerData;
}

function beginWatch(beats: Int32Array): () => void {
  const signal = (count: number) => {
    Atomics.store(beats, 0, count);
    Atomics.notify(beats, 0);
  };
  const beat = () => signal((beats[0] % 2 ** 30) + 1);
  let taken: NodeJS.SignalsListener | undefined;
  const stepAside = () => {
    // A job always has one listener, which removes its files. With a second, the program has its own plans for Ctrl-C.
    if (taken || process.listenerCount('SIGINT') !== 1) return;
    [taken] = process.listeners('SIGINT');
    process.off('SIGINT', taken);
  };
  process.on(STALLED, stepAside);
  const timer = setInterval(beat, BEAT_MS).unref();
  beat();
  return () => {
    clearInterval(timer);
    signal(RESTING);
    process.off(STALLED, stepAside);
    if (taken) process.on('SIGINT', taken);
  };
}

/**
 * A signal's listeners run on the main thread, so a function there that never returns would make Ctrl-C do nothing.
 * Once that thread stalls, the engine stops listening, and Ctrl-C ends the process as it would any other. The next run
 * removes what it leaves. That lasts until what this returns is called, and not just for the stall, because a signal
 * that is waiting when its listener goes is lost.
 */
export function watchForStalls(): () => void {
  if (!isMainThread) return () => {};
  beats ??= startWatcher();
  if (jobs++ === 0) endWatch = beginWatch(beats);
  return () => {
    if (--jobs === 0) endWatch();
  };
}
