import type { Soon } from '../batch.ts';
import type { Output } from './file-system.ts';
import type { SinkOutput, SinkTarget } from './task.ts';

/** Takes one result of a job, on the coordinator, a task at a time and in order. */
export interface Sink {
  /** The output's name in the report. */
  readonly path: string | null;
  readonly rows: number;
  readonly bytes: number;
  /**
   * Whether accepted rows leave at once, as to a pipe, so that the job cannot restart. It is known once the sink is
   * open.
   */
  readonly isDirect?: boolean;
  /** Whether each task adds its own files, so that a few large tasks are best. */
  readonly wantsLargeParts?: boolean;
  /** `accept` may answer `redo` for a task that starts now. */
  readonly mayRedo?: boolean;
  /**
   * Tells a task that starts now how to encode its rows. `repeatable` says that the whole stage could safely run again.
   */
  target(task: number, repeatable: boolean): SinkTarget;
  /** The spooled bytes are lent. With `redo`, the task runs again with a new target. */
  accept(task: number, output: SinkOutput, repeatable: boolean): Soon<'redo' | undefined>;
  /** Removes what a rejected attempt has stored. */
  discard?(output: SinkOutput): Soon<void>;
  /** Called after the last task: whether late fields mean that the sink has to start again with every task. */
  isOutgrown?(repeatable: boolean): boolean;
  /** Discards all that it has accepted. Returns false if some of that has already been delivered. */
  restart(): Soon<boolean>;
  /** Writes what is left, and returns the uncommitted output, if any. The job must then commit or abort that. */
  finish(): Soon<Output | undefined>;
  abort(): Soon<void>;
}
