import type { FileOutput, OutputFile, Report, RunOptions } from '@millrace/core';
import { Action } from './action.ts';
import { settingsToRun } from './actions.ts';
import { destinationsOf, sinkFor, takesCellsAsRead } from './outputs.ts';

/** Writes a result to a file that the caller has opened. */
export async function writeInto(
  file: OutputFile,
  output: Omit<FileOutput, 'path'>,
  options: RunOptions,
  stop: AbortSignal,
): Promise<Report> {
  const settings = await settingsToRun([output.node], options);
  const [destination] = await destinationsOf([{ ...output, path: '<stream>' }], settings.parts);
  const work = (action: Action) =>
    action.run(async (plan, sinks) => {
      const sink = sinkFor(destination, plan.sinks[0], action, () => file);
      sinks.push(sink);
      await sink.open();
    });
  return Action.perform([destination.node], settings, work, { stop, writesCells: takesCellsAsRead(destination) });
}
