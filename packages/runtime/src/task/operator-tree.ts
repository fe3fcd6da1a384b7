import { BlockReader } from '@millrace/codec';
import { type Arena, BatchBuilder } from '@millrace/columns';
import {
  type Batch,
  type Batches,
  type Block,
  type Driver,
  describeOperator,
  isMillraceError,
  type LostOutput,
  type Meter,
  MillraceError,
  type NodeOf,
  type PhysicalNode,
  pacer,
  type Segment,
  type Task,
  type TaskContext,
  type TaskMetrics,
  type TaskRead,
  traitsOf,
  type Workspace,
} from '@millrace/core';
import { killTree } from '@millrace/files/platform';
import { plusWork } from '../measure/function-work.ts';
import { BYTES, ROWS } from '../measure/meter.ts';
import { OWN_READERS } from '../sources/readers.ts';
import { ChildProcesses } from './child-processes.ts';
import { watchFields } from './field-watch.ts';
import { TaskFilters } from './filters/task-filters.ts';
import type { TaskHost } from './task-host.ts';

/** A command's pipes are served only when the event loop turns, and a quick one empties them in half a millisecond. */
const PIPE_TURN_MS = 0.15;

/** The hooks through which an executor controls a running task. */
export interface TaskControl {
  readonly lane: number;
  readonly signal: AbortSignal;
  readonly meter?: Meter;
  /** Reports a child process to a thread that will outlive this one, and can kill it. */
  readonly noteChild?: ChildProcesses['note'];
  /** Throws if the task was cancelled, and now and then lets the event loop turn. */
  pause(): Promise<void> | undefined;
}

/** Looks past the operators that only reorder, narrow or annotate their input's rows. */
function sameRowsAs(node: PhysicalNode): PhysicalNode {
  return traitsOf(node).keepsRows ? sameRowsAs(node.inputs[0]) : node;
}

/** Compares the rows that were read with those that were written to entries `from` to `to - 1` of the segments' `rows`. */
function checkRowCount(segments: readonly Segment[], from: number, to: number, read: number): void {
  const written = segments.flatMap(({ rows }) => rows.slice(from, to)).reduce((sum, rows) => sum + rows, 0);
  if (read === written) return;
  const message =
    `The shuffle '${segments[0].shuffle}' gave a task ${read} records where ${written} were written for it. ` +
    'A shuffle must give back each block exactly once. Set `shuffle` to another one.';
  throw new MillraceError('BLOCK_LOST', message);
}

/** Turns a stage's plan into running operators. Nothing starts, and nothing is allocated, before it is iterated. */
export class OperatorTree {
  /** What the scan left for `Scan.settle`. */
  receipt: unknown;
  lost: LostOutput | undefined;
  readonly #task: Task;
  readonly #host: TaskHost;
  readonly #control: TaskControl;
  readonly #metrics: TaskMetrics;
  /** By the id of each node whose rows count as progress. */
  readonly #meters = new Map<number, Meter>();
  readonly #running = new Set<AsyncGenerator<Batch>>();
  readonly #filters: TaskFilters;
  #servePipes: TaskControl['pause'] | undefined;

  constructor(task: Task, host: TaskHost, control: TaskControl, metrics: TaskMetrics) {
    this.#task = task;
    this.#host = host;
    this.#control = control;
    this.#metrics = metrics;
    this.#filters = new TaskFilters(
      (name, make) => host.keep(task.stage, name, make),
      (id, rows) => this.#count(id, rows),
    );
  }

  output(node: PhysicalNode): Batches {
    const { meter } = this.#control;
    const read: TaskRead | undefined = this.#task.reads[node.id];
    if (meter && (node.kind === 'scan' || (read && !read.broadcast && !read.isLog))) this.#meters.set(node.id, meter);
    if (node.kind === 'pipe') this.#servePipes ??= pacer(PIPE_TURN_MS);
    return this.#lazy(node.id, (workspace) => {
      if (node.kind === 'scan') return this.#watchedScan(node, workspace);
      if (node.kind === 'union') return this.output(node.inputs[this.#task.branches[node.id]]);
      if (node.kind === 'read') return this.#read(node.id, this.#task.reads[node.id].segments, workspace);
      if (node.kind === 'runtimeFilter') return this.#filters.run(node, this.output(node.inputs[0]), workspace.arena);
      const driver = this.#host.environment.drivers[node.kind] as Driver<PhysicalNode['kind'], Arena> | undefined;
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
    const workspace = this.#host.workspace();
    const meter = this.#meters.get(id);
    try {
      for await (const batch of start(workspace)) {
        this.#count(id, batch.length);
        if (meter) meter[ROWS] += batch.length;
        const turn = this.#control.pause() ?? this.#servePipes?.();
        if (turn) await turn;
        if (batch.length > 0) yield batch;
      }
    } finally {
      workspace.close();
      onEnd();
    }
  }

  #count(id: number, rows: number): void {
    this.#metrics.rows.set(id, (this.#metrics.rows.get(id) ?? 0) + rows);
  }

  #context(node: PhysicalNode, workspace: Workspace<Arena>): TaskContext<Arena> {
    const { environment } = this.#host;
    const { index, lanes, attempt, reads } = this.#task;
    const { lane, signal, pause } = this.#control;
    const { counters } = this.#metrics;
    return {
      arena: workspace.arena,
      memory: workspace.memory,
      sorter: workspace.sorter,
      task: { index, lane, lanes, attempt },
      files: environment.files,
      calls: environment.calls,
      signal,
      pause,
      countRows: (step, rows) => this.#count(step, rows),
      countWork: (operator, work) => {
        this.#metrics.functions ??= new Map();
        this.#metrics.functions.set(operator, plusWork(this.#metrics.functions.get(operator), work));
      },
      count: (name, amount) => void counters.set(name, (counters.get(name) ?? 0) + amount),
      offerBound: this.#filters.boundOf(node),
      noteKeyKinds: (kinds) => {
        this.#metrics.joinKeys ??= new Map();
        this.#metrics.joinKeys.set(node.id, kinds);
      },
      noteFailedCall: () => {
        this.#metrics.hasFailedCalls = true;
      },
      guard: (pid) => {
        const note = this.#control.noteChild ?? new ChildProcesses().note;
        note(pid, true);
        return { kill: () => killTree(pid), ended: () => note(pid, false) };
      },
      fn: (id) => environment.fn(id),
      captured: (index) => environment.captured(index),
      exchangeInput: (input) => {
        const { id } = sameRowsAs(node.inputs[input]);
        const read: TaskRead | undefined = reads[id];
        if (read?.alone && id === node.inputs[input].id) return { ...read, ranges: this.#ranges(id, read) };
        if (!read?.isLog) return read;
        const log = read.segments.map((segment) => ({
          round: segment.round,
          read: () => this.#lazy(id, (space) => this.#read(id, [segment], space)),
        }));
        return { ...read, log };
      },
      keep: (input, make) => {
        const read: TaskRead | undefined = reads[sameRowsAs(node.inputs[input]).id];
        if (!read?.broadcast && !read?.isLog && !read?.invariant) return make(workspace);
        const maps = read.invariant ? read.segments[0]?.maps : '';
        return this.#host.keep(read.keptWith, `${node.id} ${input} ${read.partitions} ${maps}`, make);
      },
    };
  }

  #ranges(id: number, { segments, partitions: [first, end] }: TaskRead): Batches[] {
    return Array.from({ length: end - first }, (_, i) =>
      this.#lazy(id, (space) => this.#read(id, segments, space, [first + i, first + i + 1])),
    );
  }

  #watchedScan(node: NodeOf<'scan'>, workspace: Workspace<Arena>): Batches {
    const batches = this.#scan(node, workspace);
    if (!node.unseen) return batches;
    return watchFields(batches, node.unseen, workspace.arena, (fields) => {
      this.#metrics.lacked = { scan: node.id, fields };
    });
  }

  async *#scan(node: NodeOf<'scan'>, { arena, memory, sorter }: Workspace<Arena>): AsyncGenerator<Batch> {
    const { scan } = this.#task;
    if (!scan) return;
    const { environment } = this.#host;
    const format = OWN_READERS.get(scan.format) ?? (await environment.format(scan.format));
    const meter = this.#meters.get(node.id);
    const pieces = format.read(
      scan.split,
      { members: node.members, paths: node.paths, conditions: node.conditions },
      {
        arena,
        memory,
        sorter,
        files: environment.files,
        check: node.check && environment.fn(node.check.id),
        takeFilters: (fields) => this.#filters.take(node, fields),
        receipt: (receipt) => {
          this.receipt = receipt;
        },
        advance: (bytes) => {
          this.#metrics.scannedBytes += bytes;
          if (meter) meter[BYTES] += bytes;
        },
      },
    );
    let builder: BatchBuilder | undefined;
    for await (const piece of pieces) {
      if ('columns' in piece) yield piece;
      else {
        builder ??= new BatchBuilder(arena, describeOperator(node.site));
        yield* builder.batches(piece);
      }
    }
  }

  /** The reduce side of a shuffle: fetches a rectangle of the grid of blocks, and decodes it. */
  async *#read(
    id: number,
    segments: readonly Segment[],
    { arena }: Workspace<Arena>,
    partitions = this.#task.reads[id].partitions,
  ): AsyncGenerator<Batch> {
    const { reads, target } = this.#task;
    const { broadcast, inTurn } = reads[id];
    const [first, end] = partitions;
    const runs = inTurn ? Array.from({ length: end - first }, (_, i) => [first + i, first + i + 1]) : [partitions];
    const fetches = runs.flatMap(([from, to]) => segments.map((segment) => ({ from, to, ...segment })));
    const stride = target.kind === 'sample' && !broadcast ? target.stride : 1;
    const totals = this.#metrics.reads.get(id) ?? { bytes: 0, waitMs: 0 };
    this.#metrics.reads.set(id, totals);
    const reader = new BlockReader(arena);
    const meter = this.#meters.get(id);
    // Each task begins at another block, so that between them they sample every map task.
    let seen = this.#task.index;
    let rows = 0;
    for (const { shuffle, outputs, maps, from, to } of fetches) {
      let blocks: Iterator<Block> | AsyncIterator<Block> | undefined;
      try {
        const mapOutputs = this.#host.broadcast<unknown[]>(outputs).slice(...maps);
        const source = this.#host.shuffle(shuffle).reader(mapOutputs, from, to);
        blocks = Symbol.iterator in source ? source[Symbol.iterator]() : source[Symbol.asyncIterator]();
        for (;;) {
          const asked = performance.now();
          const coming = blocks.next();
          const { done, value: block } = 'then' in coming ? await coming : coming;
          totals.waitMs += performance.now() - asked;
          if (done) break;
          totals.bytes += block.length;
          if (meter) meter[BYTES] += block.length;
          if (seen++ % stride !== 0) continue;
          for (const batch of reader.add(block)) {
            rows += batch.length;
            yield batch;
          }
        }
      } catch (error) {
        const map = isMillraceError(error) && error.code === 'BLOCK_LOST' ? error.place.map : undefined;
        if (map !== undefined) this.lost = { outputs, map: maps[0] + map };
        throw error;
      } finally {
        await blocks?.return?.();
      }
    }
    const last = reader.finish();
    for (const batch of last) rows += batch.length;
    const offset = reads[id].partitions[0];
    if (stride === 1) checkRowCount(segments, first - offset, end - offset, rows);
    yield* last;
  }
}
