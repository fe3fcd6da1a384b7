import {
  describeOperator,
  type ExchangeReport,
  type Failure,
  nodesOf,
  type OffsetRange,
  type OperatorReport,
  type PhysicalNode,
  type Report,
  type SkippedRow,
  type Stage,
  type StageReport,
  type StepOutline,
} from '@millrace/core';
import { gridOf, rangesToKeep } from '../measure/block-grid.ts';
import { CpuWatch } from '../measure/cpu-watch.ts';
import { placeFailure } from '../measure/failure.ts';
import { plusWork } from '../measure/function-work.ts';
import { Timeline } from '../measure/timeline.ts';
import type { MapOutputs } from './map-outputs.ts';
import { addTo, type StageTally } from './stage-tally.ts';

const MOST_SKIPPED = 100;
/** Bounds the report of a loop, which may make new decisions in every round. */
const MOST_DECISIONS = 16;

type Mutable<T> = { -readonly [Key in keyof T]: T[Key] };

/** The order in which stages end varies from run to run. */
const byId = (a: { id: number }, b: { id: number }) => a.id - b.id;

/** Each node, and in a chain's place each of its steps, with the rows that went in and came out. */
function operatorsOf(root: PhysicalNode, rows: ReadonlyMap<number, number>): OperatorReport[] {
  const out = (id: number) => rows.get(id) ?? 0;
  return nodesOf([root]).flatMap((node): OperatorReport[] => {
    if (node.kind === 'chain') {
      return node.steps.map(({ id, site, kind, estimate }, i, steps) => ({
        id,
        name: nameOf(kind, site),
        rowsIn: out(i === 0 ? node.inputs[0].id : steps[i - 1].id),
        rowsOut: out(i === steps.length - 1 ? node.id : id),
        ...(estimate && { estimatedRows: estimate.rows }),
      }));
    }
    const rowsIn = node.inputs.length === 0 ? out(node.id) : node.inputs.reduce((sum, { id }) => sum + out(id), 0);
    const kind = node.kind === 'fold' && node.phase === 'partial' ? 'combine' : node.kind;
    const estimate = node.estimate && { estimatedRows: node.estimate.rows };
    return [{ id: node.id, name: nameOf(kind, node.site), rowsIn, rowsOut: out(node.id), ...estimate }];
  });
}

function nameOf(kind: string, site: PhysicalNode['site']): string {
  return kind === site.call || kind === 'scan' ? describeOperator(site) : `${kind} for ${describeOperator(site)}`;
}

/** Gathers what a job's committed tasks did. A stage that runs in every round of a loop has one entry. */
export class ReportBuilder {
  readonly #stages = new Map<number, Mutable<StageReport>>();
  readonly #exchanges = new Map<number, Mutable<ExchangeReport>>();
  /** By loop variable, the exchange under which reading it is counted. */
  readonly #aliases = new Map<number, number>();
  readonly #counters = new Map<string, number>();
  readonly #notes = new Set<string>();
  readonly #ranges: OffsetRange[] = [];
  readonly #skipped = { count: 0, rows: [] as SkippedRow[] };
  readonly #timeline = new Timeline();
  readonly #cpu = new CpuWatch();
  readonly #onAttempt: (() => void) | undefined;
  /** By stage, the runs that have begun and not ended. */
  readonly #unfinished = new Map<number, StageTally>();
  #blamed: number | undefined;

  /** `onAttempt` is called as each attempt at a task ends. */
  constructor(onAttempt?: () => void) {
    this.#onAttempt = onAttempt;
  }

  note(text: string): void {
    this.#notes.add(text);
  }

  addRange(range: OffsetRange): void {
    this.#ranges.push(range);
  }

  skipped(count: number, rows: readonly SkippedRow[]): void {
    this.#skipped.count += count;
    this.#skipped.rows.push(...rows.slice(0, MOST_SKIPPED - this.#skipped.rows.length));
  }

  /** Adds the counters, notes and skipped rows of a job that ran on this one's behalf, such as to fill a cache. */
  absorb({ counters, notes, skipped, kafka = [] }: Report): void {
    this.#ranges.push(...kafka);
    for (const [name, amount] of Object.entries(counters)) addTo(this.#counters, name, amount);
    for (const note of notes) this.note(note);
    this.skipped(skipped.count, skipped.rows);
  }

  alias(variable: number, exchange: number): void {
    this.#aliases.set(variable, exchange);
  }

  begin(tally: StageTally): void {
    this.#unfinished.set(tally.stage.id, tally);
    this.#cpu.beginStage(tally.stage.id, this.#unfinished.size === 1);
  }

  /** Names the stage whose failure ends the job. */
  blame(stage: number): void {
    this.#blamed = stage;
  }

  addAttempt(...attempt: Parameters<Timeline['add']>): void {
    this.#timeline.add(...attempt);
    this.#cpu.addAttempt(attempt[0].stage, attempt[1]);
    this.#onAttempt?.();
  }

  /** Takes in what the unfinished stages had committed, and finds the error's place in the plan. */
  fail(error: unknown, plan: readonly StepOutline[]): Failure {
    const unfinished = [...this.#unfinished.values()];
    const culprit = unfinished.find(({ stage }) => stage.id === this.#blamed) ?? unfinished.at(0);
    for (const tally of unfinished) this.addStage(tally, undefined);
    return placeFailure(error, plan, culprit?.stage.id);
  }

  addRerun({ id }: Stage): void {
    const stage = this.#stages.get(id);
    if (stage) stage.retries++;
  }

  addStage(tally: StageTally, outputs: MapOutputs | undefined): void {
    const { id, output } = tally.stage;
    this.#unfinished.delete(id);
    this.#cpu.endStage(id, tally.tasks);
    const before = this.#stages.get(id);
    const operators = new Map(before?.operators.map((operator) => [operator.id, operator]));
    for (const operator of operatorsOf(tally.plan.root, tally.rows)) {
      const { rowsIn = 0, rowsOut = 0, estimatedRows = 0 } = operators.get(operator.id) ?? {};
      const [earlier, work] = [operators.get(operator.id)?.functions, tally.functions.get(operator.id)];
      const functions = work ? plusWork(earlier, work) : earlier;
      operators.set(operator.id, {
        ...operator,
        ...(functions && { functions }),
        rowsIn: rowsIn + operator.rowsIn,
        rowsOut: rowsOut + operator.rowsOut,
        ...(operator.estimatedRows !== undefined && { estimatedRows: estimatedRows + operator.estimatedRows }),
      });
    }
    const decisions = new Map(
      [...(before?.decisions ?? []), ...tally.plan.decisions].map((made) => [made.description, made]),
    );
    const sum = (figure: keyof StageReport & keyof StageTally) => (before?.[figure] ?? 0) + tally[figure];
    this.#stages.set(id, {
      id,
      operators: [...operators.values()],
      runs: (before?.runs ?? 0) + 1,
      tasks: sum('tasks'),
      retries: sum('retries'),
      bytesIn: sum('bytesIn'),
      bytesOut: sum('bytesOut'),
      spilledBytes: sum('spilledBytes'),
      wallMs: (before?.wallMs ?? 0) + performance.now() - tally.began,
      taskMs: sum('taskMs'),
      slowestTaskMs: sum('slowestTaskMs'),
      inputWaitMs: sum('inputWaitMs'),
      decisions: [...decisions.values()].slice(0, MOST_DECISIONS),
    });
    for (const [name, amount] of tally.counters) addTo(this.#counters, name, amount);
    this.#addReads(tally);
    if (outputs && output.kind === 'exchange') this.#addWrites(output.id, outputs, tally);
  }

  finish(rest: Pick<Report, 'wallMs' | 'parallelism' | 'memory' | 'outputs' | 'plan' | 'failure' | 'reuse'>): Report {
    return {
      ...rest,
      cpu: this.#cpu.report(),
      stages: [...this.#stages.values()].sort(byId),
      exchanges: [...this.#exchanges.values()].sort(byId),
      timeline: this.#timeline.spans(),
      counters: Object.fromEntries(this.#counters),
      notes: [...this.#notes],
      ...(this.#ranges.length > 0 && { kafka: this.#ranges }),
      skipped: this.#skipped,
    };
  }

  #addWrites(id: number, { exchange, shuffle, maps }: MapOutputs, tally: StageTally): void {
    const report = this.#exchanges.get(id) ?? {
      id,
      partitioner: exchange.routing.kind,
      shuffle,
      recordsWritten: 0,
      bytesWritten: 0,
      recordsRead: 0,
      bytesRead: 0,
      blocks: 0,
      writeMs: 0,
      fetchWaitMs: 0,
      spilledBytes: 0,
      partitionBytes: new Array<number>(exchange.partitions).fill(0),
      grid: gridOf(maps, exchange.partitions),
    };
    const partitionBytes = [...report.partitionBytes];
    for (const { rows, blocks, writeMs, bytes } of maps) {
      report.recordsWritten += rows;
      report.blocks += blocks;
      report.writeMs += writeMs;
      for (let partition = 0; partition < bytes.length; partition++) partitionBytes[partition] += bytes[partition];
    }
    report.partitionBytes = partitionBytes;
    report.bytesWritten += tally.bytesOut;
    report.spilledBytes += tally.shuffleSpilledBytes;
    this.#exchanges.set(id, report);
  }

  #addReads({ stage, plan, rows, readBytes, readWaitMs }: StageTally): void {
    for (const node of nodesOf([plan.root])) {
      const report = node.kind === 'read' && this.#exchanges.get(this.#aliases.get(node.exchange) ?? node.exchange);
      if (!report) continue;
      report.recordsRead += rows.get(node.id) ?? 0;
      report.bytesRead += readBytes.get(node.id) ?? 0;
      report.fetchWaitMs += readWaitMs.get(node.id) ?? 0;
      if (report.grid.reader) continue;
      const ranges = plan.tasks.flatMap(({ reads }) => reads[node.id] ?? []);
      report.grid = { ...report.grid, reader: { stage: stage.id, ranges: rangesToKeep(ranges, report.grid.maps) } };
    }
  }
}
