export * from './conformance/index.ts';
export { type ChaosOutcome, checkChaos, faultPlugin } from './faults/chaos.ts';
export { type Fault, type FaultKind, injectFault } from './faults/fault.ts';
export { model, modelRunner } from './model/runner.ts';
export { checkRandomPlan, withPlan } from './random-plans/check.ts';
export { differenceOf } from './random-plans/difference.ts';
export { type PlanOptions, type RandomPlan, randomPlan } from './random-plans/plan.ts';
