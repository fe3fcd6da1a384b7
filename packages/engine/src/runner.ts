import { type DataSet, planOf } from '@millrace/api';
import type { FileInfo, LogicalNode, Runner, RunOptions, SourceFacts } from '@millrace/core';
import { Placement } from './coordinator/placement.ts';
import { readableOf } from './job-readable.ts';
import { refuseWhileBuilding } from './jobs/build-job.ts';

/** Workers import this module too, for the API, and never need the optimizer or the scheduler. */
async function actions(action: string) {
  await refuseWhileBuilding(action);
  return import('./coordinator/actions.ts');
}

/** Takes what the functions capture at once, before the program can go on to change it. */
async function start(action: string, roots: readonly LogicalNode[], given: RunOptions) {
  const options = { ...given, placement: new Placement(roots, given.executor !== 'inline', given.state !== undefined) };
  return { options, ...(await actions(action)) };
}

/** Carries out actions on this engine. */
export const runner: Runner = {
  stream(node, given, forget) {
    const started = start('collect, show or for await', [node], given);
    return (async function* () {
      const { stream, options } = await started;
      yield* stream(node, options, forget);
    })();
  },
  async count(node, given) {
    const { count, options } = await start('count', [node], given);
    return count(node, options);
  },
  async write(outputs, given) {
    const { write, options } = await start(
      'write',
      outputs.map(({ node }) => node),
      given,
    );
    return write(outputs, options);
  },
  toReadable(output, given) {
    const started = start('toReadable', [output.node], given);
    // The error is reported by the stream, when that is read.
    started.catch(() => {});
    return readableOf(async (file, stop) => {
      const [{ options }, { writeInto }] = await Promise.all([started, import('./coordinator/write-into.ts')]);
      return writeInto(file, output, options, stop);
    });
  },
  async send(node, target, given) {
    const { send, options } = await start('writeKafka', [node], given);
    return send(node, target, options);
  },
  explain: async (nodes, options) => (await actions('explain')).explain(nodes, options),
  uncache: async (node) => (await actions('uncache')).uncache(node),
};

/** What binding has found out about a source. */
export interface SourceDescription extends Omit<SourceFacts, 'sample'> {
  /** The name of the format that reads it. */
  readonly format: string;
  /** Some of its records. */
  readonly sample: readonly unknown[];
}

/** Looks at a set that is a bare source, and runs nothing. What it reads of a pipe is there again for the next action. */
export async function describeSource(set: DataSet<unknown>, options: RunOptions = {}): Promise<SourceDescription> {
  return (await actions('describeSource')).describeSource(planOf(set), options);
}

/** The files that a source would read for a path, a folder, a glob or a URL, in input order. */
export async function listFiles(path: string, options: RunOptions = {}): Promise<FileInfo[]> {
  return (await actions('listFiles')).listFiles(path, options);
}

/** Refuses a report that would be written over another path of the job that writes `outputs`. */
export async function checkReportPlace(
  report: string,
  outputs: ReadonlyMap<string, Parameters<typeof planOf>[0]>,
  options: RunOptions,
): Promise<void> {
  const paths = { outputs: [...outputs.keys()], report };
  await (await actions('write')).settingsToRun([...outputs.values()].map(planOf), options, paths);
}
