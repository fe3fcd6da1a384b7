import { MiB, type Sink, type SinkOutput } from '@millrace/core';
import { discard } from '../task/spool.ts';
import type { RunningJob } from './job.ts';
import { type Launcher, runTasks } from './running-task.ts';
import type { StageTally } from './stage-tally.ts';
import type { StageTasks } from './stage-tasks.ts';
import { StoredRows } from './stored-rows.ts';

const AMPLE_MEMORY = 512 * MiB;

/** How many tasks each thread may be ahead of the first that has not committed. */
function tasksAhead({ settings }: RunningJob, tasks: StageTasks, sink: Sink): number {
  const target = sink.target(0, tasks.repeatable);
  const holdsNothing = target.kind === 'count' || (target.kind === 'parts' && target.staging !== undefined);
  if (holdsNothing && !sink.mayRedo && tasks.scanned.every(({ seekable }) => seekable)) return 16;
  // Only finished output takes memory, and the second task on each thread has none yet. With memory to spare, two more
  // tasks keep a few threads busy while the coordinator waits for a core.
  return sink.path !== null && tasks.lanes <= 4 && settings.memory >= tasks.lanes * AMPLE_MEMORY ? 4 : 2;
}

/** Runs the tasks of a stage into its sink. With `again`, the sink has been emptied, and wants all of them once more. */
export async function runResultStage(
  job: RunningJob,
  tasks: StageTasks,
  sink: Sink,
  tally: StageTally,
): Promise<'again' | undefined> {
  const { memory } = job.host.environment;
  const { repeatable } = tasks;
  const stored = tasks.stage.effects || tasks.cache ? new StoredRows(job, tasks, tasks.stage) : undefined;
  const launcher: Launcher = {
    job,
    tasks,
    launch(spec) {
      const target = () => sink.target(spec.index, repeatable);
      const inTwoSteps = stored && (stored.has(spec.index) || sink.mayRedo || tasks.cache);
      return inTwoSteps ? stored.launch(spec, target) : tasks.launch(spec, target());
    },
    discard(output) {
      discard(memory, (output as SinkOutput).spooled);
      job.inBackground(sink.discard?.(output as SinkOutput));
    },
    onRetry: () => tally.retries++,
  };
  await runTasks(launcher, tasks.lanes * tasksAhead(job, tasks, sink), async (task) => {
    for (;;) {
      const { output, metrics } = await task.result<SinkOutput>();
      try {
        if ((await sink.accept(task.spec.index, output, repeatable)) === 'redo') continue;
      } finally {
        discard(memory, output.spooled);
      }
      stored?.release(task.spec.index);
      tally.commit(metrics, output);
      return undefined;
    }
  }).finally(() => stored?.close());
  if (!sink.isOutgrown?.(repeatable)) return undefined;
  await sink.restart();
  return 'again';
}
