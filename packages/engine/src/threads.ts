import type { Worker } from 'node:worker_threads';
import { compileKernels, Heap } from '@millrace/codec';
import { GiB } from '@millrace/core';
import { WorkerPool } from '@millrace/runtime';
import { machineCores, reserving } from '@millrace/runtime-memory/internal';
import { spawnWorker } from './spawn-worker.ts';

/** The bundle keeps all its files in one folder, so this holds from any of them. */
export const ENGINE_URL = new URL('./index.js', import.meta.url).href;

export const MOST_THREADS = 256;

let kernels: object | undefined;
let heap: Heap | undefined;
let inWorker = false;
const spares: Worker[] = [];

function kernelModule(): object {
  kernels ??= compileKernels();
  return kernels;
}

export const pool = new WorkerPool(() => spares.pop() ?? spawnWorker(), kernelModule);

/** Has the pool use a thread from `spawnWorker` when it next needs one. */
export function adoptWorker(worker: Worker): void {
  spares.push(worker);
}

/** V8 surrounds a WebAssembly memory with guard regions. */
const HEAP_ADDRESS_SPACE = 10 * GiB;

/** This thread's one WebAssembly heap, which all its jobs share. */
export function threadHeap(): Heap {
  heap ??= reserving(HEAP_ADDRESS_SPACE, () => new Heap(kernelModule()));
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
