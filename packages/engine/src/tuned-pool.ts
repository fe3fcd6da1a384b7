// The engine's loops are kernels. Its JavaScript runs once a batch: often enough for Node 20 to optimize it, and not
// often enough to repay that, which costs 5 to 11% of a job's CPU while the workers need every core. So V8 is told to
// wait twenty times as long, which a function that runs once a record hardly notices. Later versions of V8 have a
// cheaper tier, and no such flag.
import type { Worker } from 'node:worker_threads';
import type { Executor } from '@millrace/core';
import { WorkerPool } from '@millrace/runtime';

const FLAG = '--interrupt-budget';
const [USUAL, PATIENT] = [67_584, 1_500_000];

/** What a worker posts once it has loaded the engine. */
export const LOADED = { loaded: true };

let jobs = 0;
const loading = new Set<Worker>();
let budget = USUAL;

/**
 * The flag applies to the whole process. V8 ignores cached bytecode while it is set, so it is unset while a worker
 * loads.
 */
function tune(starting = false): void {
  const wanted = jobs > 0 && loading.size === 0 && !starting ? PATIENT : USUAL;
  if (wanted === budget || !process.versions.node.startsWith('20.')) return;
  if (process.execArgv.some((given) => given.replaceAll('_', '-').startsWith(FLAG))) return;
  budget = wanted;
  process.getBuiltinModule('node:v8').setFlagsFromString(`${FLAG}=${budget}`);
}

/** Starts a worker with V8's flag as its bytecode needs it. */
export function watched(spawn: () => Worker): Worker {
  tune(true);
  const worker = spawn();
  loading.add(worker);
  const done = () => loading.delete(worker) && tune();
  return worker.once('message', done).once('exit', done);
}

/** A pool that has V8 optimize only hot code for as long as a job is open on it. */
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
