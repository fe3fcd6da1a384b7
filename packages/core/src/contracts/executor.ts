import type { BroadcastId, Task, TaskOutcome } from './task.ts';

/**
 * A broadcast variable: a value that tasks name by its id, such as a stage's plan. An executor sends it to each thread
 * once, and holds it there until it is dropped.
 */
export interface Broadcast<T = unknown> {
  readonly id: BroadcastId;
  readonly value: T;
}

/**
 * Where a running attempt counts what it has read, for the coordinator to look at: `[rows, bytes]`, in shared memory.
 * A stage with a combiner may have one task a thread, so finished tasks alone would say nothing until its end.
 */
export type Meter = Float64Array;

/** A task, with what an executor needs in order to run it. */
export interface Submission {
  readonly task: Task;
  /** Every broadcast variable that the task refers to. */
  readonly broadcasts: readonly Broadcast[];
  /** The lane that the task should run in, because that thread has cached something for it. */
  readonly lane?: number;
  /** Set if somebody watches the job's progress. An executor that shares no memory with its tasks leaves it alone. */
  readonly meter?: Meter;
  /** The task must not run twice. An executor that would retry it after a crash must fail it instead. */
  readonly once?: boolean;
}

/** One run of a task, which may still be waiting for a thread. */
export interface Attempt {
  /** Never rejects. It settles soon after `cancel`, even if a function never returns. */
  readonly outcome: Promise<TaskOutcome>;
  cancel(): void;
  /** Keeps later tasks off the thread that ran this one, whose state may be why it failed. */
  distrust(): void;
}

/** Runs one job's tasks, in about the order in which they are submitted. */
export interface Executor {
  /** How many tasks it runs at once. */
  readonly lanes: number;
  /** Whether the lanes share one memory budget, so that busy lanes can borrow the shares of idle ones. */
  readonly poolsMemory?: boolean;
  submit(submission: Submission): Attempt;
  drop(broadcast: Broadcast): void;
  /** Call this only when every attempt has settled. */
  close(): void;
}
