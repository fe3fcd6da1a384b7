import type { Shed, TaskTemplate } from '@millrace/core';
import type { RunningJob } from './job.ts';
import type { MapOutputs } from './map-outputs.ts';
import { nodesOfKind } from './nodes.ts';
import type { StageTasks } from './stage-tasks.ts';

/** For each task, the first map and the first partition that any later one reads through `nodes`. */
function stillNeeded(tasks: readonly TaskTemplate[], nodes: readonly number[]): Map<TaskTemplate, Parameters<Shed>> {
  const needed = new Map<TaskTemplate, Parameters<Shed>>();
  let [map, partition] = [Infinity, Infinity];
  for (const task of tasks.toReversed()) {
    needed.set(task, [map, partition]);
    for (const range of nodes.flatMap((node) => task.reads[node] ?? [])) {
      map = Math.min(map, range.maps[0]);
      partition = Math.min(partition, range.partitions[0]);
    }
  }
  return needed;
}

/**
 * Returns a function to call as each task of a stage commits, which frees the input blocks that no later task reads.
 * The stage's output then reuses their pages, so rows that cross several exchanges are held about once. `lastRead` has
 * the exchanges that no later stage reads. Nothing is freed if any input could lose a block, since the whole stage
 * might then have to run again.
 */
export function shedding(
  job: RunningJob,
  { plan, inputs }: StageTasks,
  lastRead: ReadonlyMap<number, MapOutputs>,
): ((task: TaskTemplate) => void) | undefined {
  const sheds = new Map<MapOutputs, Shed>();
  for (const input of inputs) {
    const shed = job.host.shuffle(input.shuffle).shedder?.(input.broadcast.value);
    if (!shed) return undefined;
    sheds.set(input, shed);
  }
  const reads = nodesOfKind(plan.root, 'read');
  const steps = [...lastRead].flatMap(([id, input]) => {
    const shed = sheds.get(input);
    const own = reads.filter(({ exchange }) => exchange === id);
    // All the tasks of a scan have one template, so none of them is the last to read a broadcast.
    if (!shed || own.some(({ as }) => as === 'broadcast')) return [];
    const nodes = own.map((read) => read.id);
    input.beginShedding();
    return [{ shed, after: stillNeeded(plan.tasks, nodes) }];
  });
  return (task) => {
    for (const { shed, after } of steps) shed(...(after.get(task) as Parameters<Shed>));
  };
}
