export { assertConforms, type Check } from './check.ts';
export { fileSystemConformance } from './file-system.ts';
export { type PartitionerTraits, partitionerConformance } from './partitioner.ts';
export { shuffleConformance } from './shuffle.ts';
export { sorterConformance } from './sorter.ts';
