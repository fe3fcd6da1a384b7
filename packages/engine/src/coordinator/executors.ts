import {
  type Cluster,
  type Executor,
  functionsOf,
  type JobGraph,
  MiB,
  nodesOf,
  type Sink,
  type Stage,
} from '@millrace/core';
import { type Job, type Storage, stagesOf } from '@millrace/runtime';
import { InlineExecutor, interruptible } from '@millrace/threads';
import type { JobSetup } from '../assembly/job-setup.ts';
import { mayUseCaller, workerPool } from '../threads.ts';
import type { ActionScope } from './action-scope.ts';
import type { Pinned } from './placement.ts';

/** A job with less input than this would finish before a worker had started. */
export const SMALL_INPUT = MiB;

/** Chooses where a stage runs, given the size of its input. */
export type Executors = Job['executorFor'];

/** Whether a stage's time depends only on the size of its input, because all its functions are compiled. */
function isQuick({ root, functions, effects }: Stage): boolean {
  const nodes = nodesOf([root]);
  const compiled = nodes.flatMap(functionsOf).filter((fn) => !('whyNot' in fn.compiled));
  const allCompiled = functions.every((id) => compiled.some((fn) => fn.id === id));
  return allCompiled && !effects && !nodes.some(({ kind }) => kind === 'cross');
}

/** Worker threads, or the calling thread for stages that must stay there or are done sooner there. */
export function localExecutors(
  { settings, functions, placement, budget, host, defer }: ActionScope,
  { steps }: JobGraph,
  common: Omit<JobSetup, 'budget' | 'functions'>,
  { bytes: inputBytes, areSeekable }: { readonly bytes: number; readonly areSeekable: boolean },
): Executors {
  const { executor, parallelism, plugins } = settings;
  const inline = new InlineExecutor(host);
  const callingFunctions = interruptible(inline);
  let workers: Executor | undefined;
  return (stage, bytes) => {
    if (executor === 'inline' || stage.pinned !== undefined) {
      return stage.functions.length > 0 && !isQuick(stage) ? callingFunctions : inline;
    }
    if (inputBytes < SMALL_INPUT && bytes < SMALL_INPUT && isQuick(stage)) return inline;
    if (!workers) {
      const setup: JobSetup = {
        ...common,
        budget: budget.handle,
        functions: placement.sources(functions),
      };
      const runsUsersCode =
        plugins.length > 0 ||
        setup.functions.functions.some((fn) => fn?.needsModule) ||
        ![...stagesOf(steps)].every(isQuick);
      // A coordinator that also ran tasks would be slow to hand out what it has to read.
      workers = workerPool().open(setup, parallelism, mayUseCaller(parallelism) && areSeekable && !runsUsersCode);
      defer(workers.close);
    }
    return workers;
  };
}

/** Sends the job to a cluster, which then runs every stage. */
export async function clusterExecutors(
  { settings, signal, nodes, functions, placement, budget, host, defer }: ActionScope,
  cluster: Cluster<Storage>,
  pinned: readonly Pinned[],
  sinks: readonly Sink[],
): Promise<Executors> {
  const { portableJob } = await import('../cluster/portable-job.ts');
  const job = await portableJob({
    pinned,
    nodes,
    outputs: sinks.flatMap(({ path }) => path ?? []),
    functions: placement.sources(functions),
    settings,
    bytes: budget.bytes,
    storage: host.environment,
    signal,
  });
  const executor = await cluster.open(job);
  defer(() => executor.close());
  return () => executor;
}
