export { describeLogical } from './describe/logical.ts';
export { describePhysical } from './describe/physical.ts';
export { optimize } from './optimize.ts';
export type { OptimizerSettings } from './settings.ts';
