import type { LostOutput, Meter, Task, TaskMetrics } from '@millrace/core';
import type { ChildProcesses } from './child-processes.ts';
import type { TaskHost } from './task-host.ts';

/** The hooks through which an executor controls a running task. */
export interface TaskControl {
  readonly lane: number;
  readonly signal: AbortSignal;
  readonly meter?: Meter;
  /** Reports a child process to a thread that will outlive this one, and can kill it. */
  readonly noteChild?: ChildProcesses['note'];
  /** Throws if the task was cancelled, and now and then lets the event loop turn. */
  pause(): Promise<void> | undefined;
}

/** What the operators of one attempt share. */
export interface TaskScope {
  readonly task: Task;
  readonly host: TaskHost;
  readonly control: TaskControl;
  readonly metrics: TaskMetrics;
  /** What the scan left for `Scan.settle`. */
  receipt?: unknown;
  /** The map output that a read could not get. */
  lost?: LostOutput;
}
