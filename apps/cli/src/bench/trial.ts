// One run of a job, in a process of its own, so that what the operating system says of the process is true of the run.
import { fork } from 'node:child_process';
import { once } from 'node:events';
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { type DataSet, type JobResult, loadJob, type Row, type RunOptions, writeAll } from '@millrace/engine';
import { isDataSet, planOf } from '@millrace/engine/internal';
import { watchFootprint } from '@millrace/testkit/measuring';
import { interrupted } from '../interrupt.ts';

export interface Assignment {
  readonly job: string;
  readonly args: readonly string[];
  readonly options: RunOptions;
  /** Where its results go. */
  readonly folder: string;
}

export interface Trial {
  readonly seconds: number;
  readonly residentBytes: number;
  /** The bytes that it wrote, other than its results. Only Linux reports them. */
  readonly diskBytes: number | null;
  readonly results: readonly { readonly path: string; readonly ordered: boolean }[];
}

const KEEP_ORDER = ['map', 'filter', 'flatMap', 'project', 'limit'];

function isSorted(set: DataSet<Row>): boolean {
  let node = planOf(set);
  while (KEEP_ORDER.includes(node.kind)) node = node.inputs[0];
  return node.kind === 'sort';
}

/** What the trial's own process does. */
export async function serveTrial(): Promise<void> {
  const [{ job, args, options, folder }] = (await once(process, 'message')) as [Assignment];
  const [began, footprint] = [performance.now(), watchFootprint()];
  const loaded = await loadJob<JobResult>(job, args, options);
  const sets: DataSet<Row>[] = isDataSet(loaded) ? [loaded] : Object.values(loaded);
  const results = sets.map((set, i) => ({ path: join(folder, `${i}.jsonl`), ordered: isSorted(set) }));
  await writeAll(Object.fromEntries(results.map(({ path }, i) => [path, sets[i]])), {
    ...options,
    signal: interrupted,
    onReport() {},
  });
  const seconds = (performance.now() - began) / 1000;
  const { residentBytes, diskBytes: written } = footprint();
  const resultBytes = results.reduce((bytes, { path }) => bytes + statSync(path).size, 0);
  const diskBytes = written === undefined ? null : Math.max(0, written - resultBytes);
  const trial: Trial = { seconds, residentBytes, diskBytes, results };
  await new Promise((resolve) => process.send?.(trial, resolve));
}

/** Gives nothing if the job failed, which its process has said on standard error. */
export async function runTrial(assignment: Assignment): Promise<Trial | undefined> {
  const child = fork(process.argv[1], ['bench-trial'], { stdio: ['ignore', 'ignore', 'inherit', 'ipc'] });
  const stop = () => child.kill();
  interrupted.addEventListener('abort', stop);
  let trial: Trial | undefined;
  child.once('message', (message: Trial) => {
    trial = message;
  });
  child.send(assignment);
  await once(child, 'close');
  interrupted.removeEventListener('abort', stop);
  return trial;
}
