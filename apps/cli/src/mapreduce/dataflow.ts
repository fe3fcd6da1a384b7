import { resolve } from 'node:path';
import { type DataSet, type FileInfo, from, type PipeOptions, readText } from '@millrace/engine';
import { defaultThreads } from '@millrace/engine/internal';
import type { StreamingJob } from './flags.ts';
import { type Cut, cutter, joiner, rejoined } from './pairs.ts';
import { orderOf, shuffled } from './shuffle.ts';
import { jobVariables, type Role, taskVariables } from './variables.ts';
import type { WorkFolder } from './work-folder.ts';

/** The block sizes of Hadoop's local file system and of HDFS. */
const LEAST_SPLIT = 32 * 2 ** 20;
const MOST_SPLIT = 128 * 2 ** 20;
const SPLITS_A_THREAD = 4;

/** How the input is read. */
interface Reading {
  readonly encoding?: string;
  readonly state?: string | undefined;
  readonly parallelism?: number;
  readonly memory?: string | number;
}

type Step = (lines: DataSet<string>, env?: PipeOptions['env']) => DataSet<string>;

/** Runs one of the job's commands on each partition, with what Hadoop gives it. */
function stepOf(role: Role, job: StreamingJob, folder: WorkFolder, hasState: boolean): Step | undefined {
  const command = job[role];
  if (command === undefined) return undefined;
  const { properties } = job;
  const [program, args] = folder.commandOf(`-${role}`, command, job.env.PATH);
  const variables = { ...properties.variables(), ...jobVariables(role, folder.scratch), ...job.env };
  const options: PipeOptions = {
    cwd: folder.path,
    ownFolder: folder.hasFiles,
    taskVariables: taskVariables(role),
    reporter: properties.text('stream.stderr.reporter.prefix') ?? 'reporter:',
    anyStatus: !properties.flag('stream.non.zero.exit.is.failure', true),
    // Hadoop drops whatever a reducer says about no input, and many scripts count on that.
    skipEmpty: role !== 'mapper',
  };
  // The job's id and its folders are new each time, and must not keep a run with state from reusing tasks.
  const words = args.flatMap((arg) => [arg, ...arg.split(/[\s'"=;|&<>()]+/)]);
  const named = (command.match(/\w+/g) ?? []).map((name) => process.env[name]);
  const lasting = hasState && [command, properties.variables(), job.env, named, folder.stampsWith([program, ...words])];
  return (lines, env) => {
    const fingerprint = lasting && { fingerprint: JSON.stringify([role, lasting, env]) };
    return lines.pipe(program, args, { ...options, ...fingerprint, env: { ...env, ...variables } }).name(role);
  };
}

/**
 * Starting a program costs more the more memory the engine holds, so a large input gets large splits. Without reducers
 * each split is a part of the output, and their number must not depend on the machine.
 */
function splitSizeOf(files: readonly FileInfo[], job: StreamingJob, threads: number): number {
  const bytes = files.reduce((sum, { size }) => sum + (size ?? 0), 0);
  const even = job.reducers === 0 ? 0 : Math.min(MOST_SPLIT, Math.ceil(bytes / (threads * SPLITS_A_THREAD)));
  return Math.max(LEAST_SPLIT, even, job.properties.count('mapreduce.input.fileinputformat.split.minsize', 0, 0));
}

/** A mapper never gets lines of two files, and is told which it has. A compressed file is never cut. */
function mapped(files: readonly FileInfo[], split: number, { encoding }: Reading, mapper?: Step) {
  const [first = from<string>([]), ...others] = files.map(({ path, size }) => {
    const splitSize = /\.(gz|zst)$/i.test(path) && size !== null ? Number.MAX_SAFE_INTEGER : split;
    const lines = readText(path, { splitSize, ...(encoding !== undefined && { encoding }) });
    const uri = /^\w+:\/\//.test(path) ? path : `file:${resolve(path)}`;
    return mapper?.(lines, { mapreduce_map_input_file: uri, map_input_file: uri }) ?? lines;
  });
  return first.union(...others);
}

/** The lines of the job's output, with a partition for each part. */
export function dataflowOf(job: StreamingJob, files: readonly FileInfo[], folder: WorkFolder, reading: Reading) {
  const { properties } = job;
  const threads = reading.parallelism ?? defaultThreads(reading.memory);
  const step = (role: Role) => stepOf(role, job, folder, reading.state !== undefined);
  const mapCut: Cut = {
    separator: properties.separator('stream.map.output.field.separator'),
    fields: properties.count('stream.num.map.output.key.fields', 1, 1),
  };
  const reduceCut: Cut = {
    separator: properties.separator('stream.reduce.output.field.separator'),
    fields: properties.count('stream.num.reduce.output.key.fields', 1, 1),
  };
  const toReducer = properties.text('stream.reduce.input.field.separator') ?? '\t';
  const toFile = properties.text('mapreduce.output.textoutputformat.separator') ?? '\t';

  const lines = mapped(files, splitSizeOf(files, job, threads), reading, step('mapper'));
  if (job.reducers === 0) return rejoined(lines, mapCut, toFile);

  let pairs = lines.map(cutter(mapCut));
  const combiner = step('combiner');
  if (combiner) {
    // A combiner gets its input as a reducer does. If its lines have the mapper's form, their keys stay whole.
    const combined = combiner(pairs.sortPartition(orderOf(job)).map(joiner(toReducer)));
    pairs = combined.map(cutter(toReducer === mapCut.separator ? mapCut : reduceCut));
  }

  const reducer = step('reducer');
  if (!reducer) return shuffled(pairs, job, threads, joiner(toFile));
  return rejoined(reducer(shuffled(pairs, job, threads, joiner(toReducer))), reduceCut, toFile);
}
