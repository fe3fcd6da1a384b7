import { type Arena, HeapFullError } from '@millrace/columns';
import {
  type Batches,
  countingInto,
  MillraceError,
  type RangeBounds,
  type StagePlan,
  type Task,
  type TaskOutcome,
  type TaskOutput,
  type Workspace,
} from '@millrace/core';
import { newMetrics } from '../measure/task-metrics.ts';
import { KeyCollector } from './filters/key-collector.ts';
import { OperatorTree } from './operator-tree.ts';
import { createRouter } from './router.ts';
import { sampleKeys } from './sample-keys.ts';
import { SeenFields } from './seen-fields.ts';
import type { TaskHost } from './task-host.ts';
import type { TaskControl, TaskScope } from './task-scope.ts';
import { writeExchange } from './write-exchange.ts';
import { writeSink } from './write-sink.ts';

/**
 * Runs one attempt at a task, pulling all rows through the stage's operators into the shuffle or the sink. It knows
 * nothing of threads, and its output counts only if the scheduler commits it. It never rejects.
 */
export async function runTask(task: Task, host: TaskHost, control: TaskControl): Promise<TaskOutcome> {
  const began = performance.now();
  const before = { ...host.spilled };
  const metrics = newMetrics();
  const scope: TaskScope = { task, host, control, metrics };
  host.environment.memory.useShares?.(task.shares ?? 1);
  const workspace = host.workspace();
  const tree = new OperatorTree(scope);
  try {
    const stage = host.broadcast<StagePlan>(task.stage);
    await host.environment.loadFunctions(stage.functions);
    const input = tree.output(stage.root);
    const rows = () => metrics.rows.get(stage.root.id) ?? 0;
    const work = () => deliver(input, rows, task, stage, host, workspace);
    // Async context tracking slows every promise on the thread, so it is on only for stages that use counters.
    const output = await (stage.counts ? countingInto(metrics.counters, work) : work());
    await tree.close();
    host.environment.checkFunctions?.();
    metrics.shuffleSpilledBytes = host.spilled.shuffles - before.shuffles;
    metrics.spilledBytes = metrics.shuffleSpilledBytes + host.spilled.operators - before.operators;
    metrics.ms = performance.now() - began;
    return { output, metrics, receipt: scope.receipt };
  } catch (error) {
    await tree.close();
    // After a failure, what a driver cached may be half built or half updated.
    for (const read of Object.values(task.reads)) host.forgetKept(read.keptWith);
    return { error: explained(error), receipt: scope.receipt, lost: scope.lost };
  } finally {
    workspace.close();
  }
}

function deliver(
  input: Batches,
  rows: () => number,
  { target, index, attempt }: Task,
  { output }: StagePlan,
  host: TaskHost,
  workspace: Workspace<Arena>,
): Promise<TaskOutput> {
  const { arena } = workspace;
  if (target.kind !== 'exchange' && target.kind !== 'sample') {
    return writeSink(input, rows, { target, index }, workspace, host);
  }
  if (output.kind !== 'exchange') throw new MillraceError('BAD_PLAN', 'A result stage cannot write to an exchange.');
  const { routing, partitions } = output;
  if (target.kind === 'sample')
    return sampleKeys(input, routing.kind === 'range' ? routing.order : [], target.keys, workspace);

  const bounds = target.range === undefined ? [] : host.broadcast<RangeBounds>(target.range).bounds;
  const route = createRouter(output, { map: index, maps: target.maps, bounds }, arena, host.environment);
  const seen = new SeenFields(arena, target.allFields);
  const key = routing.kind === 'hash' ? routing.key : [];
  const writer = host.shuffle(target.shuffle).writer({ shuffle: target.run, map: index, attempt }, partitions);
  const collectors = (output.summaries ?? []).map((ref) => new KeyCollector(workspace, ref, target.maps));
  return writeExchange(input, { partitions, route, key, seen, collectors }, writer, workspace);
}

function explained(error: unknown): unknown {
  // A function that iterates over a group or a partition runs engine code, whose errors are not the function's.
  if (error instanceof Error && error.cause instanceof HeapFullError) return explained(error.cause);
  if (error instanceof HeapFullError) {
    const cure = 'A broadcast set, one group or one record is too large: shrink it, or use a join that can spill.';
    return new MillraceError('OUT_OF_MEMORY', `${error.message} ${cure}`, { cause: error });
  }
  if (error instanceof Error && 'syscall' in error) {
    const cure =
      'code' in error && error.code === 'ENOSPC' ? ' Free some space, or point `tempDir` at a larger disk.' : '';
    return new MillraceError('IO_FAILED', `A task could not use a file: ${error.message}.${cure}`, { cause: error });
  }
  return error;
}
