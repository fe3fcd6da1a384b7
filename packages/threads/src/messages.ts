import type { Broadcast, BroadcastId, Meter, Task, TaskOutcome } from '@millrace/core';

/**
 * A busy worker hears no messages, so each attempt has a word of shared memory. The worker claims a queued attempt by
 * swapping it to `RUNNING`; the coordinator takes one back, or cancels it, by setting `WITHDRAWN`.
 */
export const QUEUED = 0;
export const RUNNING = 1;
export const WITHDRAWN = 2;

/** How long a cancelled task has to reach its next batch before it is given up on. */
export const GRACE_MS = 400;

export interface TaskMessage {
  readonly kind: 'task';
  readonly id: number;
  readonly job: number;
  readonly task: Task;
  readonly lane: number;
  /** Its number in the report. */
  readonly thread: number;
  readonly state: Int32Array;
  readonly meter?: Meter;
  /** Only those that this worker lacks. */
  readonly broadcasts: readonly Broadcast[];
}

export type ToWorker =
  | TaskMessage
  /** Comes first, with what all jobs share. */
  | { readonly kind: 'start'; readonly shared: unknown }
  | { readonly kind: 'open'; readonly job: number; readonly setup: unknown }
  | { readonly kind: 'drop'; readonly job: number; readonly broadcast: BroadcastId }
  | { readonly kind: 'close'; readonly job: number }
  | { readonly kind: 'cancel'; readonly id: number }
  | { readonly kind: 'exit' };

export type FromWorker =
  /** An error in the outcome is a `PackedError`. */
  { readonly id: number; readonly outcome: TaskOutcome } | { readonly pid: number; readonly running: boolean };
