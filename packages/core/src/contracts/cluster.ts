import type { LogicalNode } from '../plan/logical.ts';
import type { Executor } from './executor.ts';
import type { RunOptions } from './runner.ts';
import type { ShuffleFactory } from './shuffle.ts';

/** A job in a form that runs on a machine that has only Node. `Storage` is where the coordinator keeps bytes. */
export interface PortableJob<Storage> {
  readonly master: string;
  readonly parallelism: number;
  /** The memory budget of each process. */
  readonly processBytes: number;
  /** The path of the module that each process runs. What it imports has to travel with it. */
  readonly entry: string;
  /** Cloneable data, from which that module assembles the job's environment. */
  readonly setup: unknown;
  /** The user's own code, the logical plan and the output paths. A cluster reads them to see what else tasks need. */
  readonly code: readonly string[];
  readonly nodes: readonly LogicalNode[];
  readonly outputs: readonly string[];
  readonly storage: Storage;
  readonly signal: AbortSignal;
}

/** What a cluster's defaults are made from, beside the user's options. */
export interface ClusterRequest {
  /** The parallelism that suits this machine, and the most that any job may have. */
  readonly threads: number;
  readonly mostThreads: number;
  /** As in `PortableJob`. It is absent for `explain`, which neither starts nor contacts the cluster. */
  readonly entry?: string;
}

/** Runs tasks in other processes, and moves their blocks. */
export interface Cluster<Storage = unknown> {
  /** Its shuffle, as the coordinator sees it. */
  readonly shuffle: { readonly name: string; readonly manager: ShuffleFactory };
  /** Fills in the options whose defaults depend on the cluster. */
  settle(
    given: RunOptions,
    request: ClusterRequest,
  ): Promise<Pick<RunOptions, 'memory'> & { master: string; parallelism: number }>;
  /** Sends the job, and gives its executor once that is ready. */
  open(job: PortableJob<Storage>): Promise<Executor>;
}
