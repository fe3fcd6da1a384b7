import { setMaxListeners } from 'node:events';
import type { Executor, JobGraph } from '@millrace/core';
import type { Job, RunningJob } from './job.ts';
import { Load } from './load.ts';
import { nodesOfKind, stagesOf } from './nodes.ts';
import { Scheduler } from './scheduler.ts';

/**
 * Runs a job's stages and fills its sinks; committing those is left to the caller. When it settles, no task is running
 * and every shuffle output has been released.
 */
export async function runJob(graph: JobGraph, job: Job): Promise<void> {
  const executors = new Set<Executor>();
  const background = new Set<Promise<unknown>>();
  const joins = stagesOf(graph.steps).flatMap(({ root }) => nodesOfKind(root, 'join'));
  const controller = new AbortController();
  // Each stage that is running listens.
  setMaxListeners(0, controller.signal);
  const stop = () => controller.abort(job.signal.reason);
  const running: RunningJob = {
    ...job,
    signal: controller.signal,
    fail: (error) => controller.abort(error),
    load: new Load(),
    needsFields: joins.some(({ output }) => 'merge' in output && output.merge.open.length > 0),
    executorFor(stage, bytes) {
      const executor = job.executorFor(stage, bytes);
      executors.add(executor);
      return executor;
    },
    drop(broadcast) {
      for (const executor of executors) executor.drop(broadcast);
    },
    inBackground(work) {
      if (!(work instanceof Promise)) return;
      // What a failed release leaves behind goes with the job's temporary folder.
      const settled: Promise<boolean> = work.catch(() => {}).then(() => background.delete(settled));
      background.add(settled);
    },
  };
  const scheduler = new Scheduler(running);
  job.signal.throwIfAborted();
  job.taskCache?.begin(stagesOf(graph.steps));
  job.signal.addEventListener('abort', stop);
  try {
    await scheduler.runSteps(graph.steps, []);
  } finally {
    job.signal.removeEventListener('abort', stop);
    scheduler.tracker.clear();
    await Promise.all(background);
  }
}
