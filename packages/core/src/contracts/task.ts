import type { DataType } from '../data-type.ts';
import type { JoinKeyKinds } from '../key-kinds.ts';
import type { StageOutput } from '../plan/job-graph.ts';
import type { KeySummary, PhysicalNode } from '../plan/physical.ts';
import type { ExchangeInput } from './driver.ts';
import type { PartStaging } from './file-system.ts';
import type { OutputTypes } from './format.ts';
import type { FunctionWork } from './report.ts';

// Everything here is cloneable, so a task can run wherever its description can be sent.

/** Names a value that many tasks share, and that therefore travels to each thread only once. */
export type BroadcastId = number;

/** What all tasks of a stage have in common. */
export interface StagePlan {
  readonly root: PhysicalNode;
  readonly output: StageOutput;
  readonly functions: readonly number[];
  /** Whether the stage runs a function that may add to counters. */
  readonly counts: boolean;
}

/** A run of neighbouring map outputs of one exchange. An input has one segment, unless it is a delta loop's log. */
export interface Segment {
  readonly shuffle: string;
  /** The outputs of all the exchange's map tasks. */
  readonly outputs: BroadcastId;
  readonly maps: readonly [from: number, to: number];
  readonly round: number;
  /** How many rows these maps wrote to each of the partitions that the task reads. */
  readonly rows: readonly number[];
}

export interface TaskRead extends Omit<ExchangeInput, 'log' | 'ranges'> {
  readonly segments: readonly Segment[];
  readonly partitions: readonly [from: number, to: number];
  readonly isLog: boolean;
  /** Whether partitions must be read one after another, since a key may continue from one range into the next. */
  readonly inTurn: boolean;
  /** Whether the task reads a run of ranges, which it may sort one after another. */
  readonly alone: boolean;
  /** What a driver caches for this input lives until this broadcast variable is dropped. */
  readonly keptWith: BroadcastId;
}

export interface RangeBounds {
  /** The key bytes at which each partition but the last ends. */
  readonly bounds: readonly Uint8Array[];
}

/** Rows arrive sorted by `fields`, and those of each partition make a part of their own. */
export interface Partitioning {
  readonly fields: readonly string[];
  /** The type that the user has given each, if any. */
  readonly declared: readonly (DataType | undefined)[];
  /** Whether the partition fields are also written in the files. */
  readonly keepsFields: boolean;
  /** All the records' fields, if they are known. */
  readonly order: readonly string[] | null;
}

/** The task writes whole files of a folder. */
export interface PartsTarget {
  readonly kind: 'parts';
  readonly path: string;
  readonly format: string;
  /** These three are for `FormatWriter.assemble`. */
  readonly options: object;
  readonly fields: readonly string[] | null;
  readonly types: OutputTypes;
  /** The state of the output's `FileAssembly` so far, from its `snapshot`. */
  readonly snapshot: unknown;
  readonly partitioning?: Partitioning;
  /** A part ends after so many rows. */
  readonly rowsPerFile?: number;
  /** These two go into the parts' names. */
  readonly run?: string;
  readonly extension: string;
  /** Without it, the parts' bytes go to the coordinator. */
  readonly staging?: PartStaging;
  /** For each part, the receipts of earlier attempts that the format rejected with `redo`. */
  readonly redone: ReadonlyMap<string, readonly unknown[]>;
}

export interface Part {
  /** Within the folder, such as `y=2024/part-…`. */
  readonly name: string;
  readonly bytes: number;
  /** For `OutputFolder.adopt`. Without it, the bytes are next in the task's spooled output. */
  readonly handle?: unknown;
  readonly snapshot?: unknown;
}

/** What a task that writes parts returns: the parts, or if it must run again, the rejected receipt of each part. */
export type Manifest = { readonly parts: readonly Part[] } | { readonly redo: ReadonlyMap<string, unknown> };

export type SinkTarget =
  | PartsTarget
  | { readonly kind: 'count' | 'blocks' }
  | { readonly kind: 'file'; readonly format: string; readonly settings: unknown };

export interface ExchangeTarget {
  readonly kind: 'exchange';
  readonly shuffle: string;
  /** The shuffle's id. Unlike the exchange's id, it differs in each round of a loop. */
  readonly run: number;
  readonly range?: BroadcastId;
  /** About how many map tasks there are. */
  readonly maps: number;
  /** Whether to collect field names even from records that differ in shape, which means decoding them. */
  readonly allFields: boolean;
}

/** Keeps about `keys` keys, and reads only one in `stride` blocks of the exchanges that are not broadcast. */
export interface SampleTarget {
  readonly kind: 'sample';
  readonly keys: number;
  readonly stride: number;
}

export type TaskTarget = SinkTarget | ExchangeTarget | SampleTarget;

/** One attempt at one task. */
export interface Task {
  readonly stage: BroadcastId;
  readonly index: number;
  readonly attempt: number;
  readonly lanes: number;
  /** How many threads' shares of the budget it may use, if not one. */
  readonly shares?: number;
  /** Without it, a `scan` node gives no rows. */
  readonly scan?: { readonly format: string; readonly split: unknown };
  /** By the id of a `read` node, and of a `union` node. */
  readonly reads: Readonly<Record<number, TaskRead>>;
  readonly branches: Readonly<Record<number, number>>;
  readonly target: TaskTarget;
}

export interface MapOutput {
  readonly kind: 'exchange';
  /** Where the blocks are, in the shuffle manager's own terms. */
  readonly output: unknown;
  readonly rows: number;
  readonly rowsByPartition: Float64Array;
  readonly bytes: Float64Array;
  readonly blocks: number;
  readonly fields: readonly string[];
  readonly keyTypes: readonly DataType[];
  /** One for each of the exchange's `summaries`; null where the task gave up. */
  readonly keys: readonly (KeySummary | null)[];
  readonly writeMs: number;
  /** Its name in the job's cache, if it is kept there. */
  readonly entry?: string;
}

/** A result task's bytes while they wait for their turn: whole pages first, and the rest in a file. */
export interface Spooled {
  readonly pages: readonly number[];
  readonly pagedBytes: number;
  readonly path?: string;
  /** The length of each block. */
  readonly blocks: readonly number[];
  /** One for each block's part in the file, unless whoever made the file has checked it. */
  readonly checksums?: readonly number[];
}

export interface SinkOutput {
  readonly kind: 'sink';
  readonly rows: number;
  readonly spooled: Spooled;
  /** The size of the parts that it has written itself. */
  readonly stagedBytes?: number;
  readonly receipt?: unknown;
}

/** Key `i` is `bytes[bounds[i], bounds[i + 1])`. */
export interface SortedKeys {
  readonly bytes: Uint8Array;
  readonly bounds: Int32Array;
}

export interface KeySample {
  readonly kind: 'sample';
  readonly rows: number;
  readonly keys: SortedKeys;
}

export type TaskOutput = MapOutput | SinkOutput | KeySample;

export interface TaskMetrics {
  /** The rows that came out of each node and each step of a chain. */
  readonly rows: Map<number, number>;
  /** By the same ids. */
  functions?: Map<number, FunctionWork>;
  /** By the id of a `read` node. */
  readonly reads: Map<number, { bytes: number; waitMs: number }>;
  readonly counters: Map<string, number>;
  /** By the id of a `join` node. */
  joinKeys?: Map<number, JoinKeyKinds>;
  /** The scan's `unseen` fields that no record had in this task either. */
  lacked?: { readonly scan: number; readonly fields: readonly string[] };
  /** A call failed and `onError` let the task go on, so another run may give other rows. */
  hasFailedCalls?: boolean;
  scannedBytes: number;
  spilledBytes: number;
  /** The part of that which the shuffle spilled. */
  shuffleSpilledBytes: number;
  ms: number;
  /** How often an executor that retries by itself had to. */
  retries?: number;
}

/** Where and when an attempt ran, as its executor saw it. Thread 0 is the calling one; times are from `clockMs`. */
export interface AttemptSpan {
  readonly thread: number;
  readonly began: number;
  readonly ended: number;
  /** Measured only for a stage's first task, on a worker. */
  readonly cpuMs?: number;
  /** Whether it ran in another process. */
  readonly remote?: boolean;
}

/** An attempt has a receipt from its scan even if it failed, since it may have failed by starting in the wrong place. */
export type TaskOutcome = { readonly receipt?: unknown; readonly span?: AttemptSpan } & (
  | { readonly output: TaskOutput; readonly metrics: TaskMetrics }
  /** `final` means that a retry would fail in the same way. */
  | { readonly error: unknown; readonly lost?: LostOutput; readonly final?: boolean }
);

/** The map output behind a `BLOCK_LOST`. */
export interface LostOutput {
  readonly outputs: BroadcastId;
  readonly map: number;
}
