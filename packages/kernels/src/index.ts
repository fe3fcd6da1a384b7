export { Arena } from './arena.ts';
export { compileKernels, Heap, HeapFullError } from './heap.ts';
export type { Kernels } from './module.generated.ts';
export { Scratch } from './scratch.ts';
