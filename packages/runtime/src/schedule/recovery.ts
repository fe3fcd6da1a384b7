// What happens when a task finds a shuffle block lost. The map task that wrote it runs again, after whatever it needs
// itself. If that may give other rows, every stage that is reading them starts again.
import type { MapOutput } from '@millrace/core';
import { cannotRecover, InputChanged, type Lineage, type MapOutputs } from './map-outputs.ts';
import { HAS_EFFECTS } from './repeatable.ts';
import { type Launcher, RunningTask, type TaskSpec } from './running-task.ts';
import type { StageTasks } from './stage-tasks.ts';

const MOST_RESTARTS = 8;

/** Throws unless a stage whose input has changed under it can start again. */
export function checkRestart(tasks: StageTasks, restarts: number, hasShed: boolean): void {
  if (tasks.readsStream) throw cannotRecover('the stage that needs it reads a stream, which cannot be read again');
  if (tasks.policy.once) throw cannotRecover(HAS_EFFECTS);
  if (hasShed) throw cannotRecover('its shuffle had promised to lose none');
  if (restarts === MOST_RESTARTS) throw cannotRecover('it is lost each time');
}

/**
 * How to recompute a stage's outputs. `specs` has each committed task, except those whose split was a piece of a
 * stream.
 */
export function lineageOf(tasks: StageTasks, launcher: Launcher, specs: readonly (TaskSpec | undefined)[]): Lineage {
  return { determinism: () => tasks.determinism(), rerun: (map) => rerun(tasks, launcher, specs[map]) };
}

async function rerun(tasks: StageTasks, launcher: Launcher, spec: TaskSpec | undefined): Promise<MapOutput> {
  if (!spec) throw cannotRecover('its input was a stream, and is gone');
  if (tasks.policy.once) throw cannotRecover(HAS_EFFECTS);
  const held: MapOutputs[] = [];
  let task: RunningTask | undefined;
  try {
    for (const input of tasks.inputs) held.push(await input.revive());
    tasks.checkInputs();
    launcher.job.report.addRerun(tasks.stage);
    task = new RunningTask(spec, launcher);
    return (await task.result()).output as MapOutput;
  } catch (error) {
    await task?.abandon();
    throw error instanceof InputChanged
      ? cannotRecover('its input was lost too, and did not come out the same')
      : error;
  } finally {
    for (const input of held) input.release();
  }
}
