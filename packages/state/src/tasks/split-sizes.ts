import { KiB, MiB, nodesOf, type PhysicalNode, type Stage } from '@millrace/core';

/**
 * With this many tasks, a kill loses only a few percent of a stage. A combiner gains from longer tasks, so it gets
 * fewer.
 */
const [TASKS, COMBINING_TASKS] = [48, 16];
const LARGEST = 32 * MiB;
/** Every map task costs each reader a fetch, so a huge input gets larger tasks and not ever more of them. */
const MOST_TASKS = 2048;
/** A function may take long for each record, so even a small input is shared out. */
const [SMALLEST, SMALLEST_CALLED] = [MiB, KiB];
/** Enough for each call that `mapAsync` may have under way to be followed by several more. */
const BYTES_A_CALL = 512;

/** The operators whose results depend on where tasks end. */
const SEES_TASKS: readonly PhysicalNode['kind'][] = ['mapPartition', 'batch', 'sample', 'pipe'];

/**
 * Whether a stage's results depend on where tasks end. Its files must then be cut as a fresh run would cut them, each
 * by its own size.
 */
export const seesTasks = ({ root }: Stage): boolean => nodesOf([root]).some(({ kind }) => SEES_TASKS.includes(kind));

/** How much of a source of `total` bytes one task should read. It depends on neither threads nor memory. */
export function splitBytes(stage: Stage, callsFunctions: boolean, total: number): number {
  const smallest = callsFunctions ? Math.max(SMALLEST_CALLED, (stage.maxLanes ?? 0) * BYTES_A_CALL) : SMALLEST;
  const share = total / (stage.combines ? COMBINING_TASKS : TASKS);
  return Math.ceil(Math.max(smallest, Math.min(share, Math.max(LARGEST, total / MOST_TASKS))));
}
