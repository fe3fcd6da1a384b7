// For the engine and the benchmarks. Nothing here is promised to users: it may change in any release.
export { chooseShuffle } from './choose.ts';
export { hadoopPartitioner } from './partitioners/hadoop.ts';
