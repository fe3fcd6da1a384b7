// While a job runs, its threads need every core, and what V8 does on the side takes time from them. So on Node 20 three
// of its heuristics are changed for that long. Later versions have other heuristics, and lack some of the flags.
import type { Worker } from 'node:worker_threads';
import type { Executor } from '@millrace/core';
import { WorkerPool } from '@millrace/threads';

const FLAGS = [
  // The engine's loops are kernels. Its JavaScript runs once a batch: often enough to be optimized, and not often enough
  // to repay that. A function that runs once a record hardly notices the longer wait.
  { name: 'interrupt-budget', usual: '--interrupt-budget=67584', tuned: '--interrupt-budget=1500000' },
  // The engine's bytecode alone would bring each thread near enough to its first limit to begin a full collection.
  {
    name: 'incremental-marking',
    usual: '--incremental-marking-hard-trigger=0',
    tuned: '--incremental-marking-hard-trigger=95',
  },
  // Little survives in the nursery, so helpers would mostly wait for each other.
  { name: 'parallel-scavenge', usual: '--parallel-scavenge', tuned: '--no-parallel-scavenge' },
];

/** What a worker posts once it has loaded the engine. */
export const LOADED = { loaded: true };

let jobs = 0;
const loading = new Set<Worker>();
let isTuned = false;

/** Flags are the whole process's. V8 ignores cached bytecode while they are set, so they are not while a worker loads. */
function tune(starting = false): void {
  const wanted = jobs > 0 && loading.size === 0 && !starting;
  if (wanted === isTuned || !process.versions.node.startsWith('20.')) return;
  isTuned = wanted;
  for (const { name, usual, tuned } of FLAGS) {
    const isUsers = process.execArgv.some((given) => given.replaceAll('_', '-').includes(name));
    if (!isUsers) process.getBuiltinModule('node:v8').setFlagsFromString(wanted ? tuned : usual);
  }
}

/** Starts a worker with V8's flags as its bytecode needs them. */
export function watched(spawn: () => Worker): Worker {
  tune(true);
  const worker = spawn();
  loading.add(worker);
  const done = () => loading.delete(worker) && tune();
  return worker.once('message', done).once('exit', done);
}

/** A pool that tunes V8 for as long as a job is open on it. */
export class TunedPool extends WorkerPool {
  override open(...args: Parameters<WorkerPool['open']>): Executor {
    const executor = super.open(...args);
    jobs++;
    tune();
    const close = () => {
      jobs--;
      tune();
      return executor.close?.();
    };
    return { ...executor, close };
  }
}
