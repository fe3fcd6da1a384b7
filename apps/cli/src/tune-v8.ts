import type { Worker } from 'node:worker_threads';

// V8 ignores cached bytecode under other flags than it was saved with, so no flag may change while a thread is loading.
const COMMAND_LOADS_MS = 350;
const ONLINE_WORKER_LOADS_MS = 30;

/**
 * The engine's loops are kernels; its JavaScript runs once a batch, often enough for Node 20 to optimize it and not
 * often enough to repay that, which cost up to a fifth of a job's CPU. This makes V8 wait twenty times as long, which a
 * function that runs once a record hardly notices. Later versions of V8 have a cheaper tier, and no such flag.
 */
export function optimizeOnlyHotCode(): void {
  if (!process.versions.node.startsWith('20.')) return;
  const set = () => {
    process.off('worker', awaitWorker);
    process.getBuiltinModule('node:v8').setFlagsFromString('--interrupt-budget=1500000');
  };
  let timer = setTimeout(set, COMMAND_LOADS_MS).unref();
  let starting = 0;
  function awaitWorker(worker: Worker): void {
    clearTimeout(timer);
    starting++;
    worker.once('online', () => {
      if (--starting === 0) timer = setTimeout(set, ONLINE_WORKER_LOADS_MS).unref();
    });
  }
  process.on('worker', awaitWorker);
}
