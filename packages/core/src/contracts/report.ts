import type { ErrorCode } from '../errors.ts';
import type { AdaptiveDecision, BlockRange } from '../plan/job-graph.ts';
import type { StepOutline } from '../plan/outline.ts';
import type { OffsetRange } from './connector.ts';
import type { StageReuse } from './state.ts';

/** A bad row that `onBadRow` let go, and why it is bad. */
export interface SkippedRow {
  readonly file: string;
  readonly line: number;
  readonly reason: string;
  /** At most 200 characters of it. */
  readonly text: string;
}

/** How an operator's functions ran. Where it has several, as the keys of a grouping may, these are their sums. */
export interface FunctionWork {
  /** How many rows ran on columns, and how many the function was called for. */
  readonly rowsOnColumns: number;
  readonly rowsCalled: number;
  /**
   * How many single operations fell back to JavaScript within `rowsOnColumns`, each for one row or dictionary entry.
   */
  readonly operationsCalled: number;
}

/** How many rows went into one operator, and how many came out. Rows in skipped row groups and pages are in neither. */
export interface OperatorReport {
  readonly id: number;
  readonly name: string;
  readonly rowsIn: number;
  readonly rowsOut: number;
  /** Set for an operator whose functions can be compiled, once a row has reached them. */
  readonly functions?: FunctionWork;
  /** How many the optimizer expected to come out, if nothing were removed by runtime filters. */
  readonly estimatedRows?: number;
}

/** The tasks of one chain of operators. In a loop, the figures are sums over the rounds. */
export interface StageReport {
  readonly id: number;
  readonly operators: readonly OperatorReport[];
  /** How often it ran: once, or once in each round. */
  readonly runs: number;
  readonly tasks: number;
  readonly retries: number;
  readonly bytesIn: number;
  readonly bytesOut: number;
  readonly spilledBytes: number;
  /** From its first task's start to its last one's end, and the sum over its tasks. */
  readonly wallMs: number;
  readonly taskMs: number;
  readonly slowestTaskMs: number;
  /** How long there was room for another task while its source had no more input ready. */
  readonly inputWaitMs: number;
  readonly decisions: readonly AdaptiveDecision[];
}

/** The bytes that map tasks wrote to partitions, with neighbours summed into at most 32 rows and 64 columns. */
export interface BlockGrid {
  readonly maps: number;
  readonly partitions: number;
  readonly mapsPerRow: number;
  readonly partitionsPerColumn: number;
  readonly bytes: readonly (readonly number[])[];
  /** The first stage that read it, and the rectangles that its tasks took: at most 128. */
  readonly reader?: { readonly stage: number; readonly ranges: readonly BlockRange[] };
}

/**
 * One attempt at a task. In a job with very many, neighbouring attempts on one thread are merged, under the longest
 * one's id.
 */
export interface TaskSpan {
  readonly stage: number;
  readonly task: number;
  /** 0, unless the task has run before. */
  readonly attempt: number;
  /** 0 is the calling thread, and workers count from 1. */
  readonly thread: number;
  /** A `sample` runs on a little of the input, to choose a range exchange's bounds. */
  readonly outcome: 'done' | 'failed' | 'cancelled' | 'sample';
  /** Since the job began. */
  readonly startMs: number;
  readonly endMs: number;
  /** How many attempts it stands for, and the time that they took without the gaps. */
  readonly tasks: number;
  readonly busyMs: number;
}

/** The most memory in use since the sample before, and all that has been spilled so far. */
export interface MemorySample {
  readonly atMs: number;
  readonly bytes: number;
  readonly spilledBytes: number;
}

/** Why a job ended early. `stage` and `operator` are ids in the report's plan, where the error can be placed. */
export interface Failure {
  readonly code?: ErrorCode;
  readonly message: string;
  readonly stage?: number;
  readonly operator?: number;
}

/** What went through one shuffle, and how evenly. */
export interface ExchangeReport {
  readonly id: number;
  readonly partitioner: string;
  readonly shuffle: string;
  readonly recordsWritten: number;
  readonly bytesWritten: number;
  readonly recordsRead: number;
  readonly bytesRead: number;
  readonly blocks: number;
  readonly writeMs: number;
  readonly fetchWaitMs: number;
  readonly spilledBytes: number;
  readonly partitionBytes: readonly number[];
  /** In a loop, that of the first round. */
  readonly grid: BlockGrid;
}

/** Where a job's CPU time went. Other work that the process does meanwhile is counted too. */
export interface CpuReport {
  /** On all threads. */
  readonly totalMs: number;
  /** On the calling thread, for binding and planning, until the first stage began. */
  readonly planningMs: number;
  /**
   * The time after planning that more threads would not shorten: the calling thread's, and that of single-task stages
   * that ran alone.
   */
  readonly serialMs: number;
  /** `serialMs` over `totalMs`. However many cores there are, the job takes at least this part of its time on one. */
  readonly serialShare: number;
}

/** What a job did. It is plain data, and the same as `--report FILE.json`. */
export interface Report {
  readonly wallMs: number;
  readonly cpu: CpuReport;
  readonly parallelism: number;
  readonly memory: { readonly budget: number; readonly peak: number; readonly samples: readonly MemorySample[] };
  readonly outputs: readonly { readonly path: string | null; readonly rows: number; readonly bytes: number }[];
  readonly plan: readonly StepOutline[];
  readonly stages: readonly StageReport[];
  readonly exchanges: readonly ExchangeReport[];
  /** At most 3,000 spans, by their start. */
  readonly timeline: readonly TaskSpan[];
  readonly counters: Readonly<Record<string, number>>;
  readonly notes: readonly string[];
  /** One for each `readKafka`, if the job has any. */
  readonly kafka?: readonly OffsetRange[];
  /** With `state`: one for each stage that began. */
  readonly reuse?: readonly StageReuse[];
  readonly skipped: { readonly count: number; readonly rows: readonly SkippedRow[] };
  readonly failure?: Failure;
}
