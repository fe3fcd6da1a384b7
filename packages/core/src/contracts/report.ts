import type { AdaptiveDecision } from '../plan/job-graph.ts';

export interface SkippedRow {
  readonly file: string;
  readonly line: number;
  readonly reason: string;
  /** At most 200 characters of it. */
  readonly text: string;
}

export interface OperatorReport {
  readonly id: number;
  readonly name: string;
  readonly rowsIn: number;
  readonly rowsOut: number;
}

/** The tasks of one chain of operators. In a loop, the figures are sums over the rounds. */
export interface StageReport {
  readonly id: number;
  readonly operators: readonly OperatorReport[];
  readonly tasks: number;
  readonly retries: number;
  readonly bytesIn: number;
  readonly bytesOut: number;
  readonly spilledBytes: number;
  /** From its first task's start to its last one's end, and the sum over its tasks. */
  readonly wallMs: number;
  readonly taskMs: number;
  readonly decisions: readonly AdaptiveDecision[];
}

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
}

/** What a job did. It is plain data, and the same as `--report FILE.json`. */
export interface Report {
  readonly wallMs: number;
  readonly parallelism: number;
  readonly memory: { readonly budget: number; readonly peak: number };
  readonly outputs: readonly { readonly path: string | null; readonly rows: number; readonly bytes: number }[];
  readonly stages: readonly StageReport[];
  readonly exchanges: readonly ExchangeReport[];
  readonly counters: Readonly<Record<string, number>>;
  readonly notes: readonly string[];
  readonly skipped: { readonly count: number; readonly rows: readonly SkippedRow[] };
}
