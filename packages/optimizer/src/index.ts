export { describeLogical, type LogicalJson, logicalToJson } from './describe/logical.ts';
export { describePhysical, type PhysicalJson, physicalToJson } from './describe/physical.ts';
export { optimize } from './optimize.ts';
export type { OptimizerSettings } from './settings.ts';
export { validatePlan } from './validate.ts';
