export { buildJobGraph, type JobGraphSettings } from './build.ts';
export { type DescribeSettings, describeJobGraph, jobGraphToJson, type StepJson } from './describe.ts';
export { planTasks } from './plan-tasks.ts';
