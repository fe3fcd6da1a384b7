import type { MapOutput, StageOutput, TaskTemplate } from '@millrace/core';
import { broadcastOf } from './broadcasts.ts';
import type { RunningJob } from './job.ts';
import { MapOutputs, newRun } from './map-outputs.ts';
import { lineageOf } from './recovery.ts';
import { type Launcher, runTasks, type TaskSpec } from './running-task.ts';
import { sampleBounds } from './sample-stage.ts';
import type { StageTally } from './stage-tally.ts';
import type { StageTasks } from './stage-tasks.ts';

/** Finished map tasks hold little on the coordinator, so the others may run far ahead of a slow one. */
const MAP_TASKS_AHEAD = 16;

/** Runs the tasks of a stage that writes to an exchange. `shed` is told of each as it commits. */
export async function runMapStage(
  job: RunningJob,
  tasks: StageTasks,
  exchange: StageOutput & { kind: 'exchange' },
  tally: StageTally,
  shed: ((task: TaskTemplate) => void) | undefined,
): Promise<MapOutputs> {
  const { routing, partitions, enough = Infinity } = exchange;
  const shuffle = tasks.shuffleFor(exchange);
  const sampled = routing.kind === 'range' && partitions > 1;
  const sample = () => sampleBounds(job, tasks, partitions);
  const range = sampled ? [broadcastOf({ bounds: await (tasks.cache?.bounds(sample) ?? sample()) })] : [];
  const target = { kind: 'exchange', shuffle, run: newRun(), range: range[0]?.id, allFields: job.needsFields } as const;
  const launcher: Launcher = {
    job,
    tasks,
    launch: (spec) => tasks.launch(spec, { maps: tasks.expected, ...target }, { broadcasts: range }),
    discard: (output) => job.inBackground(job.host.shuffle(shuffle).release([(output as MapOutput).output])),
    onRetry: () => tally.retries++,
  };

  const outputs = new MapOutputs(job, exchange, shuffle);
  const specs: (TaskSpec | undefined)[] = [];
  const streams = tasks.scanned.some(({ seekable }) => !seekable);
  const ahead = streams || enough < Infinity ? 2 : MAP_TASKS_AHEAD;
  let rows = 0;
  try {
    await runTasks(launcher, tasks.lanes * ahead, async (task) => {
      const { output, metrics } = await task.result<MapOutput>();
      outputs.maps.push(output);
      specs.push(task.spec.scan?.holdsBytes ? undefined : task.spec);
      tally.commit(metrics, output);
      shed?.(task.spec.template);
      rows += output.rows;
      tally.cutShort = rows >= enough;
      return tally.cutShort ? 'enough' : undefined;
    });
  } catch (error) {
    outputs.release();
    throw error;
  } finally {
    for (const bounds of range) job.drop(bounds);
  }
  outputs.lineage = lineageOf(tasks, launcher, specs);
  return outputs;
}
