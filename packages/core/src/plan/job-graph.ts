import type { Site } from './logical.ts';
import type { Estimate, Exchange, KeySummary, PhysicalNode } from './physical.ts';

/** Where a stage's rows go: to later stages, or to one of the job's results. */
export type StageOutput =
  | ({ readonly kind: 'exchange'; readonly id: number; readonly site: Site; readonly estimate?: Estimate } & Exchange)
  | { readonly kind: 'sink'; readonly sink: number; readonly fields: readonly string[] | null };

/** Operators that run together in each of a stage's tasks. */
export interface Stage {
  readonly kind: 'stage';
  readonly id: number;
  /** A tree whose leaves are `scan` and `read` nodes. */
  readonly root: PhysicalNode;
  readonly output: StageOutput;
  /** The ids of the functions that its tasks may call. */
  readonly functions: readonly number[];
  /**
   * Whether a function or command may have effects. If so, the stage must not run on a split whose start is a guess.
   */
  readonly effects: boolean;
  /** Whether it has a combiner, which gains from a few long tasks. */
  readonly combines: boolean;
  /** The most tasks that may run at once, where `mapAsync` limits that. */
  readonly maxLanes?: number;
  /**
   * What later stages assume about this stage's forward output. `clusters`: equal keys stay in one task. `partitions`:
   * task `i` holds exactly partition `i`, to be paired with another input's.
   */
  readonly keeps?: 'clusters' | 'partitions';
  /** Why it has to run on the calling thread, if it does. */
  readonly pinned?: string;
  /** An exchange that the stage waits for without reading it, since its size may make the stage unnecessary. */
  readonly after?: number;
  /** The changes that adaptive planning has made to the stage. */
  readonly decisions?: readonly AdaptiveDecision[];
}

/** A set that changes from round to round. Stages in and after the loop read it as the exchange `id`. */
export interface LoopVariable {
  readonly id: number;
  /** The exchanges that hold its first value, and the value that a round makes. */
  readonly initial: number;
  readonly next: number;
  /**
   * For a delta loop's solution, which is a log that each round appends a segment to: the stage that compacts it. It
   * keeps the last record of each key, so running it on the newest few segments merges them into one.
   */
  readonly compact?: Stage;
}

/** Steps that run again and again, up to `max` rounds. */
export interface Loop {
  readonly kind: 'loop';
  readonly id: number;
  readonly site: Site;
  readonly max: number;
  readonly variables: readonly LoopVariable[];
  readonly body: readonly Step[];
  /** The loop ends after a round that leaves this exchange without rows. */
  readonly endsAfterEmpty?: number;
  /** No round begins while this variable has no rows. */
  readonly needsRowsIn?: number;
}

/** What the scheduler runs, one after another. */
export type Step = Stage | Loop;

/** Steps in an order in which they can run. @unstable */
export interface JobGraph {
  readonly steps: readonly Step[];
}

/** What an exchange's committed map tasks wrote. A forward exchange has a partition for each of them. */
export interface ExchangeSizes {
  readonly exchange: Exchange;
  /** For each map task, its rows, its bytes in each partition, and what it found of the exchange's `summaries`. */
  readonly maps: readonly {
    readonly rows: number;
    readonly bytes: ArrayLike<number>;
    readonly keys?: readonly (KeySummary | null)[];
  }[];
}

/** A rectangle of an exchange's grid of blocks. Both ranges leave out their end. */
export interface BlockRange {
  readonly maps: readonly [from: number, to: number];
  readonly partitions: readonly [from: number, to: number];
}

/** One task, or with `scan`, one task for each split of that node's source. */
export interface TaskTemplate {
  readonly scan?: number;
  /** By the id of a `read` node. */
  readonly reads: Readonly<Record<number, BlockRange>>;
  /** The `read` nodes whose hash tables last from round to round. The task then runs on the same thread each time. */
  readonly kept?: readonly number[];
  /** By the id of a `union` node: the input that this task reads. */
  readonly branches: Readonly<Record<number, number>>;
}

/** A change that real sizes made to a stage or its tasks, for the report. */
export interface AdaptiveDecision {
  readonly kind: 'coalesce' | 'split-skew' | 'broadcast' | 'build-side' | 'single' | 'filter';
  readonly description: string;
}

/** A stage's tasks, in order, planned from the real sizes of its inputs. `root` may differ from the stage's. */
export interface TaskPlan {
  readonly root: PhysicalNode;
  readonly tasks: readonly TaskTemplate[];
  readonly decisions: readonly AdaptiveDecision[];
}

/** Without `adaptive`, real sizes change nothing. */
export interface AdaptiveSettings {
  readonly parallelism: number;
  readonly memory: number;
  readonly adaptive: boolean;
  /** Tasks run on a cluster, where each costs far more to start. */
  readonly remote?: boolean;
}

/** Cuts a stage into tasks. @unstable */
export type TaskPlanner = (
  stage: Stage,
  sizes: (exchange: number) => ExchangeSizes,
  settings: AdaptiveSettings,
) => TaskPlan;

/** Given the steps that have not begun and an exchange that has just been written, gives the steps to run instead. @unstable */
export type Replanner = (
  steps: readonly Step[],
  written: number,
  sizes: ExchangeSizes,
  settings: AdaptiveSettings,
) => readonly Step[];
