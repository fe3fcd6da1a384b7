import type { FunctionWork, JoinKeyKinds, MapOutput, SinkOutput, Stage, TaskMetrics, TaskPlan } from '@millrace/core';
import { plusWork } from '../measure/function-work.ts';

export function addTo<Key>(totals: Map<Key, number>, key: Key, amount: number): void {
  totals.set(key, (totals.get(key) ?? 0) + amount);
}

/** The sum of what one run of a stage has committed. It reaches the report only if the run ends. */
export class StageTally {
  readonly stage: Stage;
  readonly plan: TaskPlan;
  readonly began = performance.now();
  readonly rows = new Map<number, number>();
  readonly functions = new Map<number, FunctionWork>();
  readonly readBytes = new Map<number, number>();
  readonly readWaitMs = new Map<number, number>();
  readonly counters = new Map<string, number>();
  readonly joinKeys = new Map<number, JoinKeyKinds>();
  /** By the id of a `scan` node: the fields that every one of its tasks has lacked. */
  readonly lacked = new Map<number, readonly string[]>();
  /** Set if the stage stopped early because a `limit` had enough rows. */
  cutShort = false;
  retries: number;
  tasks = 0;
  taskMs = 0;
  slowestTaskMs = 0;
  inputWaitMs = 0;
  scannedBytes = 0;
  bytesIn = 0;
  bytesOut = 0;
  spilledBytes = 0;
  shuffleSpilledBytes = 0;

  constructor(stage: Stage, plan: TaskPlan, retries: number) {
    this.stage = stage;
    this.plan = plan;
    this.retries = retries;
  }

  commit(metrics: TaskMetrics, output: MapOutput | SinkOutput): void {
    this.tasks++;
    this.retries += metrics.retries ?? 0;
    this.taskMs += metrics.ms;
    this.slowestTaskMs = Math.max(this.slowestTaskMs, metrics.ms);
    this.scannedBytes += metrics.scannedBytes;
    this.bytesIn += metrics.scannedBytes;
    this.spilledBytes += metrics.spilledBytes;
    this.shuffleSpilledBytes += metrics.shuffleSpilledBytes;
    const sizes = output.kind === 'sink' ? output.spooled.blocks : output.bytes;
    // An iterator would box each size, and a map task has one for every partition.
    for (let at = 0; at < sizes.length; at++) this.bytesOut += sizes[at];
    if (output.kind === 'sink') this.bytesOut += output.stagedBytes ?? 0;
    for (const [node, rows] of metrics.rows) addTo(this.rows, node, rows);
    for (const [node, work] of metrics.functions ?? [])
      this.functions.set(node, plusWork(this.functions.get(node), work));
    for (const [name, amount] of metrics.counters) addTo(this.counters, name, amount);
    for (const [node, kinds] of metrics.joinKeys ?? []) {
      const before = this.joinKeys.get(node) ?? kinds;
      const merged = (side: 0 | 1) => kinds[side].map((bits, part) => bits | before[side][part]);
      this.joinKeys.set(node, [merged(0), merged(1)]);
    }
    if (metrics.lacked) {
      const { scan, fields } = metrics.lacked;
      this.lacked.set(scan, this.lacked.get(scan)?.filter((field) => fields.includes(field)) ?? fields);
    }
    for (const [node, { bytes, waitMs }] of metrics.reads) {
      this.bytesIn += bytes;
      addTo(this.readBytes, node, bytes);
      addTo(this.readWaitMs, node, waitMs);
    }
  }
}
