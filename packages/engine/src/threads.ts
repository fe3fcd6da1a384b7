import { compileKernels, Heap } from '@millrace/codec';
import { WorkerPool } from '@millrace/runtime';
import { machineCores } from '@millrace/runtime-memory/internal';

/** The bundle keeps all its files in one folder, so these hold from any of them. */
export const ENGINE_URL = new URL('./index.js', import.meta.url).href;
const WORKER_URL = new URL('./worker.js', import.meta.url);

export const MOST_THREADS = 256;

let kernels: object | undefined;
let heap: Heap | undefined;
let inWorker = false;

function kernelModule(): object {
  kernels ??= compileKernels();
  return kernels;
}

export const pool = new WorkerPool(WORKER_URL, kernelModule);

/** This thread's one WebAssembly heap, which all its jobs share. */
export function threadHeap(): Heap {
  heap ??= new Heap(kernelModule());
  return heap;
}

/** Makes this thread one of the pool's, with the kernels that the pool sent. */
export function becomeWorker(module: object): void {
  kernels = module;
  inWorker = true;
}

/** A worker starts no workers: an action that a function runs there stays on its thread. */
export function isWorker(): boolean {
  return inWorker;
}

/** Starts worker threads now, so that they are ready by the time a job has tasks. Idle ones end by themselves. */
export function startWorkers(parallelism: number = machineCores()): void {
  if (!inWorker && parallelism <= MOST_THREADS) pool.warm(parallelism);
}
