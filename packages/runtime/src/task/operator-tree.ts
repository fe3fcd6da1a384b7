import type { Arena } from '@millrace/columns';
import {
  type Batch,
  type Batches,
  type Driver,
  describeOperator,
  type ExchangeInput,
  type Meter,
  MillraceError,
  type NodeOf,
  type PhysicalNode,
  pacer,
  type TaskContext,
  type TaskRead,
  traitsOf,
  type Workspace,
} from '@millrace/core';
import { killTree } from '@millrace/files/platform';
import { ROWS } from '../measure/meter.ts';
import { countRows, operatorMetrics } from '../measure/task-metrics.ts';
import { ChildProcesses } from './child-processes.ts';
import { watchFields } from './field-watch.ts';
import { TaskFilters } from './filters/task-filters.ts';
import { type Rectangle, readExchange } from './read-exchange.ts';
import { readSource } from './read-source.ts';
import type { TaskControl, TaskScope } from './task-scope.ts';

/** A command's pipes are served only when the event loop turns, and a quick one empties them in half a millisecond. */
const PIPE_TURN_MS = 0.15;

/** Looks past the operators that only reorder, narrow or annotate their input's rows. */
function sameRowsAs(node: PhysicalNode): PhysicalNode {
  return traitsOf(node).keepsRows ? sameRowsAs(node.inputs[0]) : node;
}

/** Turns a stage's plan into running operators. Nothing starts, and nothing is allocated, before it is iterated. */
export class OperatorTree {
  readonly #scope: TaskScope;
  /** By the id of each node whose rows count as progress. */
  readonly #meters = new Map<number, Meter>();
  readonly #running = new Set<AsyncGenerator<Batch>>();
  readonly #filters: TaskFilters;
  #servePipes: TaskControl['pause'] | undefined;

  constructor(scope: TaskScope) {
    const { task, host, metrics } = scope;
    this.#scope = scope;
    this.#filters = new TaskFilters(
      (name, make) => host.keep(task.stage, name, make),
      (id, rows) => countRows(metrics, id, rows),
    );
  }

  output(node: PhysicalNode): Batches {
    const { task, host, control } = this.#scope;
    const { meter } = control;
    const read: TaskRead | undefined = task.reads[node.id];
    if (meter && (node.kind === 'scan' || (read && !read.broadcast && !read.isLog))) this.#meters.set(node.id, meter);
    if (node.kind === 'pipe') this.#servePipes ??= pacer(PIPE_TURN_MS);
    if (node.kind === 'read') return this.#read(node.id, read);
    return this.#lazy(node.id, (workspace) => {
      if (node.kind === 'scan') return this.#scan(node, workspace);
      if (node.kind === 'union') return this.output(node.inputs[task.branches[node.id]]);
      if (node.kind === 'runtimeFilter') return this.#filters.run(node, this.output(node.inputs[0]), workspace.arena);
      const driver = host.environment.drivers[node.kind] as Driver<PhysicalNode['kind'], Arena> | undefined;
      if (!driver)
        throw new MillraceError('BAD_PLAN', `No driver runs the ${node.kind} of ${describeOperator(node.site)}.`);
      const inputs = node.inputs.map((input) => this.output(input));
      return driver(node, inputs, this.#context(node, workspace));
    });
  }

  /** Ends the operators that their readers left unfinished, readers first. */
  async close(): Promise<void> {
    for (const operator of this.#running) await Promise.allSettled([operator.return(undefined)]);
  }

  #lazy(id: number, start: (workspace: Workspace<Arena>) => Batches): Batches {
    return {
      [Symbol.asyncIterator]: () => {
        const operator = this.#run(id, start, () => this.#running.delete(operator));
        this.#running.add(operator);
        return operator;
      },
    };
  }

  async *#run(id: number, start: (workspace: Workspace<Arena>) => Batches, onEnd: () => void): AsyncGenerator<Batch> {
    const { host, control, metrics } = this.#scope;
    const workspace = host.workspace();
    const meter = this.#meters.get(id);
    try {
      for await (const batch of start(workspace)) {
        countRows(metrics, id, batch.length);
        if (meter) meter[ROWS] += batch.length;
        const turn = control.pause() ?? this.#servePipes?.();
        if (turn) await turn;
        if (batch.length > 0) yield batch;
      }
    } finally {
      workspace.close();
      onEnd();
    }
  }

  #read(id: number, blocks: Rectangle): Batches {
    return this.#lazy(id, ({ arena }) => readExchange(id, blocks, this.#scope, arena, this.#meters.get(id)));
  }

  #scan(node: NodeOf<'scan'>, workspace: Workspace<Arena>): Batches {
    const batches = readSource(node, this.#scope, workspace, this.#filters, this.#meters.get(node.id));
    if (!node.unseen) return batches;
    return watchFields(batches, node.unseen, workspace.arena, (fields) => {
      this.#scope.metrics.lacked = { scan: node.id, fields };
    });
  }

  #context(node: PhysicalNode, workspace: Workspace<Arena>): TaskContext<Arena> {
    const { task, host, control, metrics } = this.#scope;
    const { environment } = host;
    const { index, lanes, attempt, reads } = task;
    const { lane, signal, pause } = control;
    return {
      arena: workspace.arena,
      memory: workspace.memory,
      sorter: workspace.sorter,
      task: { index, lane, lanes, attempt },
      calls: environment.calls,
      signal,
      pause,
      metrics: operatorMetrics(metrics, node.id),
      offerBound: this.#filters.boundOf(node),
      guard: (pid) => {
        const note = control.noteChild ?? new ChildProcesses().note;
        note(pid, true);
        return { kill: () => killTree(pid), ended: () => note(pid, false) };
      },
      fn: (id) => environment.fn(id),
      captured: (index) => environment.captured(index),
      exchangeInput: (input) => this.#exchangeInput(node.inputs[input]),
      keep: (input, make) => {
        const read: TaskRead | undefined = reads[sameRowsAs(node.inputs[input]).id];
        if (!read?.broadcast && !read?.isLog && !read?.invariant) return make(workspace);
        const maps = read.invariant ? read.segments[0]?.maps : '';
        return host.keep(read.keptWith, `${node.id} ${input} ${read.partitions} ${maps}`, make);
      },
    };
  }

  #exchangeInput(input: PhysicalNode): ExchangeInput | undefined {
    const { id } = sameRowsAs(input);
    const read: TaskRead | undefined = this.#scope.task.reads[id];
    if (!read) return undefined;
    const { segments, partitions } = read;
    if (read.alone && id === input.id) {
      const [first, end] = partitions;
      const range = (at: number) => this.#read(id, { segments, partitions: [at, at + 1] });
      return { ...read, ranges: Array.from({ length: end - first }, (_, i) => range(first + i)) };
    }
    if (!read.isLog) return read;
    const log = segments.map((segment) => ({
      round: segment.round,
      read: () => this.#read(id, { segments: [segment], partitions }),
    }));
    return { ...read, log };
  }
}
