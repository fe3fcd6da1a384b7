export { assertConforms, type Check } from './check.ts';
export { type DriverExample, driverConformance } from './driver.ts';
export { fileSystemConformance } from './file-system.ts';
export { type FormatExample, formatConformance } from './format.ts';
export { type PartitionerTraits, partitionerConformance } from './partitioner.ts';
export { ruleConformance } from './rule.ts';
export { shuffleConformance } from './shuffle.ts';
export { sorterConformance } from './sorter.ts';
