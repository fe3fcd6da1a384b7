import type { OperatorMetrics, TaskMetrics } from '@millrace/core';
import { plusWork } from './function-work.ts';

export function newMetrics(): TaskMetrics {
  return {
    rows: new Map(),
    reads: new Map(),
    counters: new Map(),
    scannedBytes: 0,
    spilledBytes: 0,
    shuffleSpilledBytes: 0,
    ms: 0,
  };
}

export function countRows({ rows }: TaskMetrics, id: number, added: number): void {
  rows.set(id, (rows.get(id) ?? 0) + added);
}

/** How the driver of one node adds to its task's metrics. */
export function operatorMetrics(metrics: TaskMetrics, node: number): OperatorMetrics {
  return {
    countRows: (step, rows) => countRows(metrics, step, rows),
    countWork(operator, work) {
      metrics.functions ??= new Map();
      metrics.functions.set(operator, plusWork(metrics.functions.get(operator), work));
    },
    count(name, amount) {
      metrics.counters.set(name, (metrics.counters.get(name) ?? 0) + amount);
    },
    noteKeyKinds(kinds) {
      metrics.joinKeys ??= new Map();
      metrics.joinKeys.set(node, kinds);
    },
    noteFailedCall() {
      metrics.hasFailedCalls = true;
    },
  };
}
