// Each workload has the `Workload` shape of apps/bench/src/peers/workload.ts.
import { commands } from './commands.mjs';
import { grouping } from './grouping.mjs';
import { sorting } from './sorting.mjs';
import { threads } from './threads.mjs';

export const workloads = [...grouping, ...sorting, ...commands, ...threads];
