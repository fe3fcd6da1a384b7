import { isDeepStrictEqual } from 'node:util';
import { MiB, nodesOf, type TaskPlan, type TaskTemplate } from '@millrace/core';
import { nodesOfKind } from './nodes.ts';
import { type Contents, readerOf } from './tracker.ts';

const MOST_TASK_BYTES = 256 * MiB;
const TASKS_A_THREAD = 4;

/**
 * Gives each task a run of a sort's ranges, to sort one after another. The ranges are small, to fit in cache, so a file
 * for each would be too many. Returns nothing unless the stage only sorts its own ranges.
 */
export function withLargeParts(
  plan: TaskPlan,
  contentsOf: (exchange: number) => Contents,
  parallelism: number,
): TaskPlan | undefined {
  const [sort] = nodesOfKind(plan.root, 'sort');
  const read = sort?.inputs[0];
  if (read?.kind !== 'read' || read.as) return undefined;
  if (nodesOf([plan.root]).some((node) => node !== sort && node !== read && node.kind !== 'prune')) return undefined;
  const contents = contentsOf(read.exchange);
  const [{ outputs }] = contents.segments;
  const { routing, fixed } = outputs.exchange;
  if (routing.kind !== 'range' || fixed || !isDeepStrictEqual(routing.order, sort.order)) return undefined;

  const describe = readerOf(contents, false);
  const wanted = Math.min(MOST_TASK_BYTES, outputs.bytes / (parallelism * TASKS_A_THREAD));
  const tasks: TaskTemplate[] = [];
  let [from, bytes] = [0, 0];
  for (const [i, task] of plan.tasks.entries()) {
    const { maps, partitions } = task.reads[read.id];
    bytes += describe({ maps, partitions }).bytes;
    if (bytes < wanted && i < plan.tasks.length - 1) continue;
    tasks.push({ ...task, reads: { [read.id]: { maps, partitions: [from, partitions[1]] } } });
    [from, bytes] = [partitions[1], 0];
  }
  return tasks.length < plan.tasks.length ? { ...plan, tasks, decisions: [] } : undefined;
}
