import type { Worker } from 'node:worker_threads';
import type { RunOptions } from '@millrace/core';
import { defaultThreads, MOST_THREADS } from '@millrace/runtime-memory/internal';
import { CALLING_THREAD, callingThread, type WorkerPool } from '@millrace/threads';
import { environmentFor } from './assembly/job-setup.ts';
import { spawnWorker } from './loader/spawn-worker.ts';
import { isWorker, kernelModule } from './this-thread.ts';
import { TunedPool, watched } from './tuned-pool.ts';

/** With more threads than this, the calling thread is busy enough coordinating, and runs no tasks. */
const MOST_LANES_WITH_CALLER = 4;

let isLent = false;
/** The pool for new jobs, with the environment that its threads have and those that were started ahead for it. */
let current: { readonly pool: WorkerPool; readonly environment: string; readonly spares: Worker[] } | undefined;

/**
 * The pool for a job that starts now. A thread keeps the environment variables and the time zone that it started with,
 * so after a change, new jobs get new threads.
 */
export function workerPool(): WorkerPool {
  return currentThreads().pool;
}

function currentThreads(): NonNullable<typeof current> {
  const environment = JSON.stringify(process.env);
  if (current?.environment === environment) return current;
  current?.pool.retire();
  for (const spare of current?.spares.splice(0) ?? []) void spare.terminate();
  const spares: Worker[] = [];
  const spawn = (place: number) =>
    place === CALLING_THREAD ? callingThread(() => environmentFor) : watched(() => spares.pop() ?? spawnWorker());
  current = { pool: new TunedPool(spawn, kernelModule), environment, spares };
  return current;
}

/** For a program that does nothing but run jobs: its own thread may then run tasks. `worker` is one from `spawnWorker`. */
export function lendThreads(worker?: Worker): void {
  isLent = true;
  if (worker) currentThreads().spares.push(worker);
}

/** Whether the calling thread may run tasks at this parallelism, in a job that calls no user code. */
export function mayUseCaller(parallelism: number): boolean {
  return isLent && parallelism <= MOST_LANES_WITH_CALLER;
}

/** Starts the workers that any job will need, so that they are ready by the time it has tasks. Idle ones end by themselves. */
export function startWorkers({
  memory,
  parallelism = defaultThreads(memory),
}: Pick<RunOptions, 'memory' | 'parallelism'>): void {
  if (!isWorker() && parallelism <= MOST_THREADS) workerPool().warm(parallelism - Number(mayUseCaller(parallelism)));
}
