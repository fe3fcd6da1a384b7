import type { Readable } from 'node:stream';
import {
  type ExplainOptions,
  isPromise,
  type LogicalNode,
  type Report,
  type Runner,
  type RunOptions,
  type Site,
} from '@millrace/core';
import { badArgument, badCall, checkChoice, checkCount, checkEntries } from './arguments.ts';
import { siteOf } from './call-site.ts';
import { collect } from './collect.ts';
import { FOLDER_OPTIONS, type ReadableOptions, type WriteOptions } from './file-options.ts';
import type { KafkaMessage, KafkaWriteOptions } from './kafka.ts';
import type { FieldNames } from './row-types.ts';
import { checkKafkaOptions, checkRunOptions, kafkaUse, splitWriteOptions, toPath } from './run-options.ts';
import { formatTable } from './table.ts';

// A job may import another copy of this package than the engine's, so sets are known by symbols, not by class.
export const PLAN: unique symbol = Symbol.for('millrace.plan');
export const RUNNER: unique symbol = Symbol.for('millrace.runner');

const ROWS_SHOWN = 20;
/** `limit(n).show()` shows all `n` rows, up to this many. */
const MOST_ROWS_SHOWN = 1000;

/** What `show` takes, beside the run options. */
export interface ShowOptions extends RunOptions {
  /** The most rows to print: 20, or what a `limit` just before asks for. */
  readonly rows?: number;
}

/** A logical plan and the runner that carries it out: the part of a `DataSet` that does work. */
export class Runnable<T> implements AsyncIterable<T> {
  readonly [PLAN]: LogicalNode;
  readonly [RUNNER]: Runner;

  constructor(node: LogicalNode, runner: Runner) {
    this[PLAN] = node;
    this[RUNNER] = runner;
  }

  /** All the records, in one array. For more than fit on the heap, use `write` or `for await`. */
  async collect(options?: RunOptions): Promise<T[]> {
    const site = siteOf('collect');
    const runner = this[RUNNER];
    const records = await collect<T>(site, (forget) =>
      runner.stream(this[PLAN], checkRunOptions(site, options), forget),
    );
    return runner.realm ? (runner.realm as typeof globalThis).Array.from(records) : records;
  }

  /** The number of records. */
  async count(options?: RunOptions): Promise<number> {
    return this[RUNNER].count(this[PLAN], checkRunOptions(siteOf('count'), options));
  }

  /** The records one by one, made as they are asked for. Leaving the loop stops the job. */
  stream(options?: RunOptions): AsyncGenerator<T, void> {
    return oneByOne(this[RUNNER].stream(this[PLAN], checkRunOptions(siteOf('stream'), options)));
  }

  [Symbol.asyncIterator](): AsyncGenerator<T, void> {
    return this.stream();
  }

  /** Prints the first rows as a table that fits the terminal. */
  async show(options?: ShowOptions): Promise<void> {
    const site = siteOf('show');
    const node = this[PLAN];
    const usual = node.kind === 'limit' ? Math.min(Math.max(node.count, 1), MOST_ROWS_SHOWN) : ROWS_SHOWN;
    const { rows = usual, ...run } = checkRunOptions(site, options, 'rows');
    // One row more than is shown tells whether there are others.
    const head: LogicalNode = { kind: 'limit', count: checkCount(site, rows, 'rows', 1) + 1, site, inputs: [node] };
    const records = await collect(site, (forget) => this[RUNNER].stream(head, run, forget));
    const table = await formatTable(records.slice(0, rows));
    console.log(records.length > rows ? `${table}\n… more rows` : table);
  }

  /** The logical plan, the physical plan with the reason for each choice, and the stages. Nothing runs. */
  async explain(options?: ExplainOptions): Promise<string> {
    return explain(siteOf('explain'), [this], options);
  }

  /**
   * Writes one file, or for a path that ends in `/`, a folder of parts. The output appears whole or not at all. It
   * replaces an existing file, and `mode` says what it deletes in a folder.
   */
  async write<const By extends string | readonly string[] = never>(
    path: string | URL,
    options?: Omit<WriteOptions, 'partitionBy'> &
      RunOptions & { readonly partitionBy?: By & NoInfer<FieldNames<T, By>> },
  ): Promise<Report> {
    const site = siteOf('write');
    const { run, file } = splitWriteOptions(site, options);
    return this[RUNNER].write([{ node: this[PLAN], path: toPath(site, path), options: file }], run);
  }

  /** The bytes of the file that `write` would make, as fast as they are read. Destroying the stream stops the job. */
  toReadable(options: ReadableOptions & RunOptions): Readable {
    const site = siteOf('toReadable');
    const { run, file } = splitWriteOptions(site, options);
    if (!('format' in file)) throw badCall(site, "needs a format, as in { format: 'csv' }.");
    const misplaced = FOLDER_OPTIONS.find((name) => name in file);
    if (misplaced) throw badCall(site, `gives one stream, so it takes no ${misplaced}. Use write for a folder.`);
    const runner = this[RUNNER];
    if (!runner.toReadable) throw badCall(site, 'needs a runner that can encode files.');
    return runner.toReadable({ node: this[PLAN], options: file as ReadableOptions }, run);
  }

  /** Sends `{ key, value, headers, timestamp }` records to a topic. What a job has sent stays sent if it then fails. */
  async writeKafka(this: Runnable<KafkaMessage>, options: KafkaWriteOptions & RunOptions): Promise<Report> {
    const site = siteOf('writeKafka');
    const { run, file } = splitWriteOptions(site, checkKafkaOptions(site, options));
    const runner = this[RUNNER];
    if (!runner.send) throw badCall(site, 'needs a runner that can reach Kafka.');
    return runner.send(this[PLAN], kafkaUse(file as KafkaWriteOptions), run);
  }
}

async function* oneByOne<T>(chunks: AsyncIterable<unknown[]>): AsyncGenerator<T, void> {
  for await (const chunk of chunks) for (const record of chunk) yield record as T;
}

/** The logical plan of a `DataSet`. */
export function planOf(set: Runnable<unknown>): LogicalNode {
  return set[PLAN];
}

export function isRunnable(value: unknown): value is Runnable<unknown> {
  return typeof value === 'object' && value !== null && PLAN in value;
}

/** The plan of an argument that has to be a `DataSet`. */
export function toPlan(site: Site, given: unknown, what = 'a DataSet'): LogicalNode {
  if (isRunnable(given)) return given[PLAN];
  if (Array.isArray(given)) throw badCall(site, `needs ${what}, but got an array. Wrap it in from().`);
  if (isPromise(given)) throw badCall(site, `needs ${what}, but got a promise.`);
  throw badArgument(site, what, given);
}

function explain(site: Site, sets: readonly Runnable<unknown>[], options?: ExplainOptions): Promise<string> {
  const checked = checkRunOptions(site, options, 'format');
  checkChoice(site, checked.format ?? 'text', 'format', ['text', 'json']);
  const nodes = sets.map((set) => toPlan(site, set));
  return sets[0][RUNNER].explain(nodes, checked);
}

/** Explains several sets as the one job that `writeAll` would make of them. */
export async function explainAll(sets: readonly Runnable<unknown>[], options?: ExplainOptions): Promise<string> {
  const site = siteOf('explainAll');
  if (!Array.isArray(sets) || sets.length === 0) throw badArgument(site, 'an array of DataSets', sets);
  return explain(site, sets, options);
}

/** Writes several sets in one job, which does their common work once. `[set, options]` gives one its own options. */
export async function writeAll(
  outputs: { readonly [path: string]: Runnable<unknown> | readonly [Runnable<unknown>, WriteOptions] },
  options?: WriteOptions & RunOptions,
): Promise<Report> {
  const site = siteOf('writeAll');
  const { run, file } = splitWriteOptions(site, options);
  const targets = checkEntries(site, outputs, "{ 'out.csv': dataSet }").map(([path, value]) => {
    const [set, own] = Array.isArray(value) && isRunnable(value[0]) ? value : [value];
    const node = toPlan(site, set, `a DataSet for '${path}'`);
    const ownOptions = splitWriteOptions(site, own);
    const [misplaced] = Object.keys(ownOptions.run);
    if (misplaced !== undefined) throw badCall(site, `takes ${misplaced} for the whole job, in its last argument.`);
    const output = { node, path: toPath(site, path), options: { ...file, ...ownOptions.file } };
    return { runner: (set as Runnable<unknown>)[RUNNER], output };
  });
  return targets[0].runner.write(
    targets.map(({ output }) => output),
    run,
  );
}
