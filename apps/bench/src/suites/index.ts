import type { Suite } from '../compare/suite.ts';

const entry = (about: string, load: () => Promise<Suite>) => ({ about, load });

/** Each is loaded when it is asked for, so that a process holds only the code that it measures. */
export const SUITES = {
  kernels: entry('WebAssembly kernels against plain JavaScript', async () => (await import('./kernels.ts')).suite),
  shuffle: entry('the shuffle managers', async () => (await import('./shuffle.ts')).suite),
  partitioner: entry('the partitioners', async () => (await import('./partitioner.ts')).suite),
  sorter: entry('the sorters', async () => (await import('./sorter.ts')).suite),
  combiner: entry("groupBy's combiners, in whole jobs", async () => (await import('./combiner.ts')).suite),
  join: entry('the join strategies, in whole jobs', async () => (await import('./join.ts')).suite),
};

export type SuiteName = keyof typeof SUITES;
