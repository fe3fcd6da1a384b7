export { chooseShuffle, type ShuffleChoice, type ShuffleNeeds } from './choose.ts';
export { shuffles } from './managers/index.ts';
export { customPartitioner } from './partitioners/custom.ts';
export { hadoopPartitioner } from './partitioners/hadoop.ts';
export { hashPartitioner } from './partitioners/hash.ts';
export { type RangeOptions, rangeBounds, rangePartitioner } from './partitioners/range.ts';
export { roundRobinPartitioner } from './partitioners/round-robin.ts';
