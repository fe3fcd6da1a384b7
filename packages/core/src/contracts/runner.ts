import type { Readable } from 'node:stream';
import type { LogicalNode } from '../plan/logical.ts';
import type { ConnectorUse } from './connector.ts';
import type { Progress } from './progress.ts';
import type { Report } from './report.ts';

/** What every action takes last. */
export interface RunOptions {
  /** Threads to use. The default is one for each core, or fewer if memory is short. */
  readonly parallelism?: number | undefined;
  /** The budget for the engine's buffers, such as `'512MiB'` or a number of bytes. The default fits the machine. */
  readonly memory?: string | number | undefined;
  /** Where spill and shuffle files go. The default is the system's temporary folder. */
  readonly tempDir?: string | undefined;
  /** A local folder in which to keep finished work, so that a later run does only what is missing or has changed. */
  readonly state?: string | undefined;
  /** The most that kept work may take there, such as `'5GiB'`. The default is 20 GiB. */
  readonly stateLimit?: string | number | undefined;
  /** Reuse no work, and keep this run's in its place. Calls that `mapAsync` remembers stay remembered. */
  readonly fresh?: boolean | undefined;
  /** `auto` (the default), `memory`, `bypass`, `sort`, `push`, or a plug-in's. */
  readonly shuffle?: string | undefined;
  /** Compress shuffle blocks that go to disk. */
  readonly compress?: boolean | undefined;
  /** `radix` (the default), `merge`, or a plug-in's. */
  readonly sorter?: string | undefined;
  /** Paths or URLs of modules that default-export a plug-in. */
  readonly plugins?: readonly (string | URL)[] | undefined;
  /** How often a failed task runs again. The default is once, or never if its functions or commands may have effects. */
  readonly retries?: number | undefined;
  /** `inline` keeps every function on the calling thread, for tests and debuggers. `spark` runs tasks on Spark. */
  readonly executor?: 'threads' | 'inline' | 'spark' | undefined;
  /** For `executor: 'spark'`: the master URL, as `spark-submit` takes it. The default is `local[*]`. */
  readonly master?: string | undefined;
  /** With `false`, every function is called, and none is translated into column kernels. */
  readonly compile?: boolean | undefined;
  /** With `false`, only the rules that a right result needs are applied, and tasks are not adapted to real sizes. */
  readonly optimize?: boolean | undefined;
  readonly signal?: AbortSignal | undefined;
  /** Called ten times a second while the job runs. If it throws, the job fails with that error. */
  readonly onProgress?: ((progress: Progress) => void) | undefined;
  /** Called once, when the job has ended. If it failed, the report has a `failure`. */
  readonly onReport?: ((report: Report) => void) | undefined;
}

/** The run options to plan for, and the form in which `explain` gives the plans. */
export interface ExplainOptions extends RunOptions {
  readonly format?: 'text' | 'json';
}

/** One result of `write` or `writeAll`. `options` go to the format, which is by extension unless they name it. */
export interface FileOutput {
  readonly node: LogicalNode;
  readonly path: string;
  readonly options: { readonly format?: string };
}

/** Carries out actions. The engine is one runner, and the naive model is another. */
export interface Runner {
  /** The global object of the program that gets the results, if that is not the runner's own. */
  readonly realm?: object;
  /**
   * The records in order, in arrays. Nothing runs until the first is requested, and leaving early stops the job. If the
   * consumer can discard what it has received, it passes `forget`, which lets the job restart.
   */
  stream(node: LogicalNode, options: RunOptions, forget?: () => void): AsyncIterable<unknown[]>;
  count(node: LogicalNode, options: RunOptions): Promise<number>;
  write(outputs: readonly FileOutput[], options: RunOptions): Promise<Report>;
  /** The bytes of the file that `write` would make. Nothing runs before they are read. */
  toReadable?(output: Omit<FileOutput, 'path'>, options: RunOptions): Readable;
  /** Sends the records through a connector. */
  send?(node: LogicalNode, target: ConnectorUse, options: RunOptions): Promise<Report>;
  explain(nodes: readonly LogicalNode[], options: ExplainOptions): Promise<string>;
  /** Drops what a `cache` node holds. */
  uncache(node: LogicalNode): Promise<void>;
}
