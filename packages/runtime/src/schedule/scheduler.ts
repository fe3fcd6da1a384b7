import { setImmediate as nextTurn } from 'node:timers/promises';
import type { Stage, Step } from '@millrace/core';
import type { RunningJob } from './job.ts';
import type { MapOutputs } from './map-outputs.ts';
import { runLoop } from './run-loop.ts';
import { runStage } from './run-stage.ts';
import { StepQueue } from './step-queue.ts';
import { type Contents, sizesOf, Tracker, wholly } from './tracker.ts';

/**
 * Starts each step when its inputs are written. Running steps have priority: another starts only if a thread would be
 * idle, as at the end of a stage or beside one with few tasks.
 */
export class Scheduler {
  readonly job: RunningJob;
  readonly tracker = new Tracker();
  /** For each running loop, outermost first: the outputs that it has written since their lineage was last cut. */
  readonly written: Set<MapOutputs>[] = [];

  constructor(job: RunningJob) {
    this.job = job;
  }

  /** What the steps write is released after its last reader among them, unless it is `wanted` afterwards. */
  async runSteps(steps: readonly Step[], wanted: readonly number[]): Promise<void> {
    const { job } = this;
    const { parallelism } = job.settings;
    const queue = new StepQueue(job, this.tracker, steps, wanted);
    const running = new Set<Promise<unknown>>();
    const hasIdleThread = () => job.load.attempts < parallelism && running.size < parallelism;
    let wake = () => {};
    const onAttempt = () => hasIdleThread() && queue.waiting.length > 0 && wake();
    const start = (step: Step) => {
      const run: Promise<unknown> = this.#runStep(step, queue)
        .catch((error) => this.#fail(step, error))
        .finally(() => running.delete(run) && wake());
      running.add(run);
    };

    job.load.listeners.add(onAttempt);
    try {
      while (!job.signal.aborted && running.size + queue.waiting.length > 0) {
        const step = running.size === 0 || hasIdleThread() ? queue.take() : undefined;
        if (step) start(step);
        else await new Promise<void>((resolve) => (wake = resolve));
        // The running stages get to submit their next tasks before a thread is judged idle.
        if (running.size > 0) await nextTurn();
      }
    } finally {
      job.load.listeners.delete(onAttempt);
      await Promise.all(running);
    }
    job.signal.throwIfAborted();
  }

  async runStage(
    stage: Stage,
    contentsOf: (exchange: number) => Contents,
    lastRead?: ReadonlyMap<number, MapOutputs>,
  ): Promise<MapOutputs | undefined> {
    const outputs = await runStage(this.job, stage, contentsOf, lastRead);
    if (outputs) this.written.at(-1)?.add(outputs);
    return outputs;
  }

  async #runStep(step: Step, queue: StepQueue): Promise<void> {
    const { tracker } = this;
    if (step.kind === 'loop') await runLoop(this, step);
    else {
      const outputs = await this.runStage(step, (id) => tracker.get(id), tracker.heldOnlyBy(queue.unreadAfter(step)));
      if (outputs && step.output.kind === 'exchange') {
        tracker.set([step.output.id, wholly(outputs)]);
        // A loop's stages stay the same from round to round, so that threads keep their compiled code.
        if (this.written.length === 0) {
          const { replan, settings } = this.job;
          queue.waiting = [...replan(queue.waiting, step.output.id, sizesOf(wholly(outputs)), settings)];
        }
      }
      outputs?.release();
    }
    for (const id of queue.end(step)) tracker.delete(id);
  }

  /** The first failure stops the other stages, and is the job's. */
  #fail(step: Step, error: unknown): void {
    if (!this.job.signal.aborted) this.job.report.blame(step.id);
    this.job.fail(error);
  }
}
