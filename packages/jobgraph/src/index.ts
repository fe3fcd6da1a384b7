export { buildJobGraph, type JobGraphSettings } from './build.ts';
export { type DescribeSettings, describeJobGraph, jobGraphToJson } from './describe.ts';
export { planTasks } from './plan-tasks.ts';
