export type { Partitioner, ShuffleContext, ShuffleManager } from '@millrace/core';
export { shuffles } from './managers/index.ts';
export { hashPartitioner } from './partitioners/hash.ts';
export { type RangeOptions, rangePartitioner } from './partitioners/range.ts';
export { roundRobinPartitioner } from './partitioners/round-robin.ts';
