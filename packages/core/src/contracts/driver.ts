import type { Batches } from '../batch.ts';
import type { DataType } from '../data-type.ts';
import type { JoinKeyKinds } from '../key-kinds.ts';
import type { UserFunction } from '../plan/functions.ts';
import type { NodeOf, PhysicalNode } from '../plan/physical.ts';
import type { ColumnTest } from './format.ts';
import type { MemoryManager } from './memory.ts';
import type { FunctionWork } from './report.ts';
import type { Sorter } from './sorter.ts';
import type { Calls } from './state.ts';

/** What an operator works in. Allocations, reservations, spill files and sorters are all released when it ends. */
export interface Workspace<Arena = unknown> {
  readonly arena: Arena;
  readonly memory: MemoryManager;
  sorter(): Sorter;
}

/**
 * What a driver can know about an input that comes from an exchange, directly or through a sort or a prune. The figures
 * cover all of that exchange's map tasks.
 */
export interface ExchangeInput {
  /** Whether every task of the stage reads the same rows. */
  readonly broadcast: boolean;
  /** This task reads the same rows in every round of a loop. */
  readonly invariant?: boolean;
  /** How many rows were written by the map tasks before the first one that this task reads. */
  readonly rowsBefore: number;
  /** The size of what this task reads. */
  readonly bytes: number;
  readonly rows?: number;
  /** Every field that a record had, in the order in which they first showed. */
  readonly fields: readonly string[];
  /** For a hash exchange, the type of each part of the key. */
  readonly keyTypes: readonly DataType[];
  /** For a range exchange that has one reader: the same rows as the input, a partition at a time. */
  readonly ranges?: readonly Batches[];
  /** For a delta loop's solution: its segments, oldest first, each with the last round that it holds. */
  readonly log?: readonly { readonly round: number; read(): Batches }[];
}

/** What a driver tells the coordinator, along with its task's output. */
export interface OperatorMetrics {
  /** Counts the output of a step inside a chain. The runtime counts every node's own. */
  countRows(step: number, rows: number): void;
  /** Counts how the functions of a node, or of a step inside a chain, have run. */
  countWork(operator: number, work: Partial<FunctionWork>): void;
  /** Adds to one of the job's counters, if the task commits. */
  count(counter: string, amount: number): void;
  /**
   * Reports which kinds of value a join has seen in its keys. A task's last call counts, and the stage checks all tasks
   * together.
   */
  noteKeyKinds(kinds: JoinKeyKinds): void;
  /** Tells that the task goes on without a call's result, so no later run may reuse its rows. */
  noteFailedCall(): void;
}

/** What a driver gets from the task that it runs in. */
export interface TaskContext<Arena = unknown> extends Workspace<Arena> {
  /** `lanes` tasks of the stage run at once, and this one is in `lane`. A retry has the same `index`. */
  readonly task: {
    readonly index: number;
    readonly lane: number;
    readonly lanes: number;
    /** How often it has been started before. */
    readonly attempt?: number;
  };
  readonly signal: AbortSignal;
  readonly metrics: OperatorMetrics;
  readonly calls?: Calls | undefined;
  fn(id: number): UserFunction;
  /** The value that an expression's `captured` stands for. It is one object throughout a job, and never changes. */
  captured(index: number): unknown;
  exchangeInput(input: number): ExchangeInput | undefined;
  /**
   * Builds a value, such as a hash table, from a broadcast input once on each thread, and caches it for as long as that
   * input stays the same: for the stage, or for a loop that does not change it. For a solution's log or a
   * loop-invariant input, it is built once for each task and cached for the loop.
   */
  keep<T>(input: number, make: (workspace: Workspace<Arena>) => Promise<T>): Promise<T>;
  /** Only for a top-k that has a runtime filter: from now on, rows that fail this test may be dropped before it. */
  offerBound?(test: ColumnTest): void;
  /**
   * Makes sure that a child process and its descendants do not outlive this thread or process. Call `kill` to end them
   * sooner. Call `ended` as soon as the child exits, since its pid may then be reused.
   */
  guard?(pid: number): { kill(): void; ended(): void };
  /**
   * Throws if the job was cancelled, and now and then yields to the event loop. The runtime calls it between batches,
   * so a driver needs it only for long work within one batch.
   */
  pause(): Promise<void> | undefined;
}

/**
 * Runs one operator in one task, as an async generator: it pulls batches from its inputs and yields its own, so it
 * pauses when its output is full and stops when nobody wants more. An input that is never iterated is never read.
 * @unstable
 */
export type Driver<Kind extends PhysicalNode['kind'], Arena = unknown> = (
  node: NodeOf<Kind>,
  inputs: readonly Batches[],
  context: TaskContext<Arena>,
) => Batches;

/** The runtime runs the other kinds itself, or never sees them. @unstable */
export type Drivers<Arena = unknown> = { readonly [Kind in PhysicalNode['kind']]?: Driver<Kind, Arena> };
