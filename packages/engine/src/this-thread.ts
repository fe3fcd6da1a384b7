import { compileKernels, Heap } from '@millrace/columns';
import { GiB } from '@millrace/core';
import { reserving } from '@millrace/runtime-memory/internal';

/** The bundle keeps all its files in one folder, so this holds from any of them. */
export const ENGINE_URL = new URL('./index.js', import.meta.url).href;

/** V8 surrounds a WebAssembly memory with guard regions. */
const HEAP_ADDRESS_SPACE = 10 * GiB;

let kernels: object | undefined;
let heap: Heap | undefined;
let inWorker = false;

export function kernelModule(): object {
  kernels ??= compileKernels();
  return kernels;
}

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
