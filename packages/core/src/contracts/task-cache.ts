// The scheduler's side of the `state` option. An attempt's output depends only on its description, so the cache can
// stand in for the executor. A cached task is checked and committed like any other, with its stored receipt.
import type { Stage } from '../plan/job-graph.ts';
import type { PhysicalNode } from '../plan/physical.ts';
import type { Scan, SplitRequest } from './format.ts';
import type { MapOutput, Task, TaskOutcome } from './task.ts';

/** Keeps the output of a job's tasks for later runs. */
export interface TaskCache {
  /** Called with all the stages before any runs. */
  begin(stages: readonly Stage[]): void;
  /**
   * Returns nothing if the stage is not cached. `root` is what its tasks run, and `inputOf` gives the current map
   * outputs behind a `read` node.
   */
  open(stage: Stage, root: PhysicalNode, inputOf: (node: number) => readonly MapOutput[]): StageCache | undefined;
}

/** The cache for one run of a stage. A result stage keeps its rows, and encodes them for its sink in a second step. */
export interface StageCache {
  /** The shuffle that its tasks write to. */
  readonly shuffle: string;
  /** Cuts the source of a `scan` node where earlier runs did. */
  scan(node: number, request: Omit<SplitRequest, 'bytes'>): Scan;
  /** The bounds that its range exchange had before, or else those from `sample`. */
  bounds(sample: () => Promise<Uint8Array[]>): Promise<Uint8Array[]>;
  /**
   * On a hit, returns the stored outcome. On a miss, returns `keep`, which stores an attempt's outcome and gives the
   * one to use.
   */
  lookUp(task: Task, scan: number | undefined): { kept: TaskOutcome } | { keep(outcome: TaskOutcome): TaskOutcome };
}
