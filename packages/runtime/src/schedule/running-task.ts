import {
  type Attempt,
  type ErrorCode,
  isMillraceError,
  type LostOutput,
  type Scan,
  type TaskMetrics,
  type TaskOutput,
  type TaskTemplate,
  unlessAborted,
} from '@millrace/core';
import { inOrder } from './in-order.ts';
import type { RunningJob } from './job.ts';
import { cannotRecover } from './map-outputs.ts';
import { HAS_EFFECTS } from './repeatable.ts';
import type { StageTasks } from './stage-tasks.ts';

/** One task of a stage. */
export interface TaskSpec {
  readonly index: number;
  readonly template: TaskTemplate;
  readonly scan?: {
    readonly format: string;
    readonly split: unknown;
    /** The scan that must check the attempt before it commits, if any. */
    readonly pass?: Scan;
    /** Whether the split is a piece of a stream, and too large to keep once its task has committed. */
    readonly holdsBytes?: boolean;
    /** For a sample: how many rows of the source each row that is read stands for. */
    readonly scale?: number;
  };
}

/** How the tasks of one run of a stage are started. */
export interface Launcher {
  readonly job: RunningJob;
  readonly tasks: StageTasks;
  launch(spec: TaskSpec): Attempt;
  /** Gives back the output of an attempt that will not be committed. */
  discard(output: TaskOutput): void;
  onRetry(): void;
}

/** The errors that are worth a retry. So is one with no code, which is a plug-in's or the system's. */
const TRANSIENT: readonly ErrorCode[] = [
  'FUNCTION_FAILED',
  'COMMAND_FAILED',
  'WORKER_FAILED',
  'IO_FAILED',
  'BLOCK_LOST',
];
/** A block that is lost this often for one reader will be lost every time. */
const MOST_RECOVERIES = 4;

/** A task from its first attempt until one is committed. */
export class RunningTask {
  spec: TaskSpec;
  readonly #launcher: Launcher;
  #attempt: Attempt | undefined;
  #failures = 0;
  /** By map output, how often this task has had it made again. */
  readonly #recoveries = new Map<number, number>();

  constructor(spec: TaskSpec, launcher: Launcher) {
    this.spec = spec;
    this.#launcher = launcher;
    this.#attempt = launcher.launch(spec);
  }

  /**
   * Waits for an attempt that succeeded and began at a real row boundary, and hands its output to the caller. Results
   * are taken in task order, since the source checks each split against the one before.
   */
  async result<Output extends TaskOutput>(): Promise<{ output: Output; metrics: TaskMetrics }> {
    const { job, tasks } = this.#launcher;
    for (;;) {
      this.#attempt ??= this.#launcher.launch(this.spec);
      const attempt = this.#attempt;
      const outcome = await unlessAborted(attempt.outcome, job.signal);
      tasks.checkInputs();
      if ('error' in outcome && outcome.final) throw outcome.error;
      const transient =
        'error' in outcome && (!isMillraceError(outcome.error) || TRANSIENT.includes(outcome.error.code));
      if ('error' in outcome && transient && (await this.#mayRetry(outcome.lost))) {
        if (!outcome.lost) attempt.distrust();
        this.#attempt = undefined;
        this.#launcher.onRetry();
        continue;
      }
      const { scan } = this.spec;
      const verdict = await scan?.pass?.settle?.(scan.split, outcome.receipt);
      if (verdict && 'fail' in verdict) throw verdict.fail;
      if (verdict && scan) {
        await this.abandon();
        this.spec = { ...this.spec, scan: { ...scan, split: verdict.redo } };
        continue;
      }
      if ('error' in outcome) throw outcome.error;
      this.#attempt = undefined;
      // A split is checked only once, even if the sink asks for the task again.
      if (scan) this.spec = { ...this.spec, scan: { ...scan, pass: undefined } };
      return { output: outcome.output as Output, metrics: outcome.metrics };
    }
  }

  /** Stops the attempt, if there is one, and gives back what it made. */
  async abandon(): Promise<void> {
    const attempt = this.#attempt;
    this.#attempt = undefined;
    attempt?.cancel();
    const outcome = await attempt?.outcome;
    if (outcome && 'output' in outcome) this.#launcher.discard(outcome.output);
  }

  async #mayRetry(lost: LostOutput | undefined): Promise<boolean> {
    const { retries, once } = this.#launcher.tasks.policy;
    if (!lost) return this.#failures++ < retries;
    if (once) throw cannotRecover(HAS_EFFECTS);
    const recoveries = this.#recoveries.get(lost.map) ?? 0;
    if (recoveries >= MOST_RECOVERIES) return false;
    if (await this.#launcher.tasks.recover(lost)) this.#recoveries.set(lost.map, recoveries + 1);
    return true;
  }
}

/** Runs a stage's tasks, at most `ahead` beyond the first uncommitted one, and passes each to `commit` in order. */
export function runTasks(
  launcher: Launcher,
  ahead: number,
  commit: (task: RunningTask) => Promise<'enough' | undefined>,
): Promise<void> {
  const start = (spec: TaskSpec) => new RunningTask(spec, launcher);
  const abandon = (task: RunningTask) => task.abandon();
  return inOrder(launcher.tasks.specs(), { size: ahead, start, finish: commit, abandon }, launcher.job.signal);
}
