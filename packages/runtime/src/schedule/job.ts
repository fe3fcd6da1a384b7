import type {
  Broadcast,
  Executor,
  JobSource,
  Replanner,
  Sink,
  Stage,
  StageOutput,
  TaskCache,
  TaskPlanner,
} from '@millrace/core';
import type { ProgressWatch } from '../measure/progress-watch.ts';
import type { TaskHost } from '../task/task-host.ts';
import type { Load } from './load.ts';
import type { ReportBuilder } from './report-builder.ts';

/** The run options that the scheduler heeds. */
export interface JobSettings {
  readonly parallelism: number;
  /** The budget, in bytes. */
  readonly memory: number;
  readonly adaptive: boolean;
  /** Tasks run on a cluster. */
  readonly remote?: boolean;
  /** Absent unless the user gave it. */
  readonly retries?: number;
}

/** What the scheduler needs to run a job graph. */
export interface Job {
  readonly settings: JobSettings;
  /** Its reason is what the job then rejects with. */
  readonly signal: AbortSignal;
  /** By a `scan` node's `source`. */
  readonly sources: ReadonlyMap<number, JobSource>;
  readonly sinks: readonly Sink[];
  readonly planTasks: TaskPlanner;
  readonly replan: Replanner;
  /** The coordinator's own thread, where outputs are drained and released. */
  readonly host: TaskHost;
  readonly report: ReportBuilder;
  readonly progress?: ProgressWatch;
  readonly taskCache?: TaskCache | undefined;
  shuffleFor(exchange: StageOutput & { kind: 'exchange' }): string;
  /** `bytes` is the size of the stage's input, or Infinity if that is unknown. */
  executorFor(stage: Stage, bytes: number): Executor;
}

/** A job while it runs. */
export interface RunningJob extends Job {
  readonly load: Load;
  /** Aborts `signal` with this error, unless it has a reason already. */
  fail(error: unknown): void;
  /** Whether some join merges rows whose fields the plan does not know. */
  readonly needsFields: boolean;
  /** Tells every thread that no later task names this broadcast. */
  drop(broadcast: Broadcast): void;
  /** Registers work that only the job's end waits for. */
  inBackground(work: unknown): void;
}
