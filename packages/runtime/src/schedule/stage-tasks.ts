import type { JobSource, StageCache } from '@millrace/core';
import {
  type Attempt,
  type BlockRange,
  type Broadcast,
  type Executor,
  functionsOf,
  isMillraceError,
  type LostOutput,
  type Meter,
  type NodeOf,
  nodesOf,
  type PhysicalNode,
  type SourceFacts,
  type Stage,
  type StageOutput,
  type StagePlan,
  type Submission,
  type TaskOutcome,
  type TaskPlan,
  type TaskRead,
  type TaskTarget,
} from '@millrace/core';
import { newMeter } from '../measure/meter.ts';
import { threadsFor } from './broadcast-tables.ts';
import { broadcastOf } from './broadcasts.ts';
import type { RunningJob } from './job.ts';
import { withLargeParts } from './large-parts.ts';
import { InputChanged, type MapOutputs } from './map-outputs.ts';
import { nodesOfKind } from './nodes.ts';
import { type Determinism, determinismOf, type RetryPolicy, retryPolicy, weakest } from './repeatable.ts';
import type { TaskSpec } from './running-task.ts';
import { splitBytes } from './splits.ts';
import { type Contents, readerOf, sizesOf } from './tracker.ts';

/** How many splits a stream of unknown length is taken to have. */
const UNKNOWN_SPLITS = 64;

interface Extras extends Partial<Pick<Submission, 'broadcasts'>> {
  /** Replaces the stage's own plan for this task. */
  readonly plan?: Broadcast<StagePlan>;
}

/** By stage and root. A loop's stages keep their broadcasts from round to round, and so threads keep their compiled code. */
const stageBroadcasts = new WeakMap<Stage, WeakMap<PhysicalNode, Broadcast<StagePlan>>>();

function mayCount({ root, output }: Stage): boolean {
  const nodes = nodesOf([root]);
  const called = [...nodes.flatMap(functionsOf), ...(output.kind === 'exchange' ? functionsOf(output) : [])];
  return called.some((fn) => !fn.pure) || nodes.some(({ kind }) => kind === 'mapAsync');
}

function stageBroadcast(stage: Stage, root: PhysicalNode): Broadcast<StagePlan> {
  const byRoot = stageBroadcasts.get(stage) ?? new WeakMap();
  const { output, functions } = stage;
  const broadcast = byRoot.get(root) ?? broadcastOf({ root, output, functions, counts: mayCount(stage) });
  stageBroadcasts.set(stage, byRoot.set(root, broadcast));
  return broadcast;
}

function endOf(outcome: TaskOutcome): 'done' | 'failed' | 'cancelled' {
  if (!('error' in outcome)) return 'done';
  return isMillraceError(outcome.error) && outcome.error.code === 'ABORTED' ? 'cancelled' : 'failed';
}

/** One run of a stage: which tasks it has, given its inputs as they are now, and how to start one. */
export class StageTasks {
  readonly stage: Stage;
  readonly plan: TaskPlan;
  readonly broadcast: Broadcast<StagePlan>;
  readonly policy: RetryPolicy;
  readonly executor: Executor;
  /** Set if its tasks are kept for later runs. */
  readonly cache: StageCache | undefined;
  readonly lanes: number;
  /** An estimate, since splits are cut as they are needed. */
  readonly expected: number;
  readonly inputs: readonly MapOutputs[];
  readonly scanned: readonly SourceFacts[];
  readonly meters = new Map<number, Meter>();
  /** How long `specs` has waited for sources to cut their splits. */
  inputWaitMs = 0;
  readonly #job: RunningJob;
  readonly #sortsByRange: boolean;
  /** How many threads' shares of the budget each task gets. */
  readonly #shares: number;
  /** For each input, how often it had been recomputed before this run began. */
  readonly #remakesBefore: ReadonlyMap<MapOutputs, number>;
  readonly #reads: { id: number; contents: Contents; describe(range: BlockRange): TaskRead }[];
  /** By task, how often it has been started. */
  readonly #starts: number[] = [];

  constructor(job: RunningJob, stage: Stage, contentsOf: (exchange: number) => Contents) {
    this.#job = job;
    this.stage = stage;
    const { output } = stage;
    const planned = job.planTasks(stage, (exchange) => sizesOf(contentsOf(exchange)), job.settings);
    // Tasks that are kept for later runs must not depend on the size of the others.
    const mayMerge = output.kind === 'sink' && job.sinks[output.sink]?.wantsLargeParts && !job.taskCache;
    const merged = mayMerge ? withLargeParts(planned, contentsOf, job.settings.parallelism) : undefined;
    this.plan = merged ?? planned;
    this.#sortsByRange = merged !== undefined;
    this.broadcast = stageBroadcast(stage, this.plan.root);
    this.policy = retryPolicy(stage, job.settings);
    this.#reads = nodesOfKind(this.plan.root, 'read').map(({ id, exchange, as }) => {
      const contents = contentsOf(exchange);
      return { id, contents, describe: readerOf(contents, as === 'broadcast') };
    });
    this.inputs = [...new Set(this.#reads.flatMap(({ contents }) => contents.segments.map(({ outputs }) => outputs)))];
    this.#remakesBefore = new Map(this.inputs.map((input) => [input, input.remakes.length]));
    this.cache = job.taskCache?.open(stage, this.plan.root, (node) => {
      const { segments } = (this.#reads.find(({ id }) => id === node) as { contents: Contents }).contents;
      return segments.length === 1 ? segments[0].outputs.maps : segments.flatMap(({ outputs }) => outputs.maps);
    });

    const scanned = this.plan.tasks.flatMap(({ scan }) => (scan === undefined ? [] : [this.source(scan).bound.facts]));
    this.scanned = scanned;
    const bytes = [...scanned, ...this.inputs].reduce((sum, input) => sum + (input.bytes ?? Infinity), 0);
    this.executor = job.executorFor(stage, bytes);
    const { poolsMemory, lanes: all } = this.executor;
    const threads = poolsMemory ? Math.min(all, threadsFor(this.plan.root, contentsOf, job.settings)) : all;
    this.#shares = all / threads;
    const lanes = Math.min(threads, stage.maxLanes ?? Infinity);
    const splits = scanned.map((facts) =>
      facts.bytes === null ? UNKNOWN_SPLITS : Math.ceil(facts.bytes / this.#splitBytes(facts, lanes)),
    );
    this.expected = Math.max(
      1,
      splits.reduce((a, b) => a + b, this.plan.tasks.length - scanned.length),
    );
    // Lanes share out `mapAsync`'s concurrency, so none should be counted that would stay empty.
    this.lanes = stage.maxLanes === undefined ? lanes : Math.min(lanes, this.expected);
  }

  get readsStream(): boolean {
    return this.scanned.some(({ once }) => once);
  }

  /** Whether the whole stage can run again with no visible effect. */
  get repeatable(): boolean {
    return !this.stage.effects && !this.readsStream;
  }

  shuffleFor(exchange: StageOutput & { kind: 'exchange' }): string {
    return this.cache?.shuffle ?? this.#job.shuffleFor(exchange);
  }

  source(scan: number): JobSource & { node: NodeOf<'scan'> } {
    const node = nodesOfKind(this.plan.root, 'scan').find(({ id }) => id === scan) as NodeOf<'scan'>;
    return { ...(this.#job.sources.get(node.source) as JobSource), node };
  }

  /** The tasks in order. There is always one, since even no rows may give a header or an aggregate. */
  async *specs(): AsyncGenerator<TaskSpec> {
    let index = 0;
    for (const template of this.plan.tasks) {
      if (template.scan === undefined) {
        yield { index: index++, template };
        continue;
      }
      const { format, reader = format, bound, node } = this.source(template.scan);
      const { members, paths, conditions, uses, premises, clusteredBy } = node;
      const bytes = this.#splitBytes(bound.facts, this.lanes);
      const filters = nodesOfKind(this.plan.root, 'runtimeFilter');
      const filtered = filters.flatMap(({ key }) => (key.kind === 'field' ? key.name : []));
      const request = {
        members,
        paths,
        conditions,
        uses,
        premises,
        filtered,
        clusteredBy,
        bytes,
        exact: this.stage.effects,
      };
      const pass = this.cache?.scan(node.id, request) ?? bound.scan(request);
      const holdsBytes = !bound.facts.seekable;
      let asked = performance.now();
      for await (const split of pass.splits) {
        this.inputWaitMs += performance.now() - asked;
        yield { index: index++, template, scan: { format: reader, split, pass, holdsBytes } };
        asked = performance.now();
      }
    }
    if (index === 0 && this.plan.tasks.length > 0) yield { index, template: this.plan.tasks[0] };
  }

  launch({ index, template, scan }: TaskSpec, target: TaskTarget, more: Extras = {}): Attempt {
    const reads: Record<number, TaskRead> = {};
    const plan = more.plan ?? this.broadcast;
    const broadcasts = [plan, ...(more.broadcasts ?? [])];
    let lane: number | undefined;
    for (const { id, contents, describe } of this.#reads) {
      const range = template.reads[id];
      if (!range) continue;
      reads[id] = this.#sortsByRange ? { ...describe(range), alone: true } : describe(range);
      broadcasts.push(...contents.segments.map(({ outputs }) => outputs.broadcast));
      if (template.kept?.includes(id)) reads[id] = { ...reads[id], invariant: true };
      if (contents.log) broadcasts.push(contents.log);
      // The task goes to the same thread each round, which has its table.
      if (contents.log || reads[id].invariant) lane = index % this.lanes;
    }
    const before = this.#starts[index] ?? 0;
    const task = {
      stage: plan.id,
      index,
      attempt: before,
      lanes: this.lanes,
      shares: this.#shares,
      scan: scan && { format: scan.format, split: scan.split },
      reads,
      branches: template.branches,
      // A kept task must not depend on how many there are, as the spreading of equal keys does.
      target: this.cache && target.kind === 'exchange' ? { ...target, maps: 1 } : target,
    };
    const entry = target.kind === 'exchange' ? this.cache?.lookUp(task, template.scan) : undefined;
    if (entry && 'kept' in entry) return { outcome: Promise.resolve(entry.kept), cancel() {}, distrust() {} };
    const isSample = target.kind === 'sample';
    const meter = this.#job.progress && !isSample ? newMeter() : undefined;
    if (meter) this.meters.set(index, meter);
    const attempt = this.executor.submit({
      task,
      broadcasts,
      lane,
      meter,
      once: this.policy.once,
    });
    this.#job.load.add(attempt.outcome);
    if (!isSample) this.#starts[index] = before + 1;
    void attempt.outcome.then((outcome) => {
      const name = { stage: this.stage.id, task: index, attempt: before };
      if (outcome.span)
        this.#job.report.addAttempt({ outcome: isSample ? 'sample' : endOf(outcome), ...name }, outcome.span);
    });
    if (!entry) return attempt;
    return {
      outcome: attempt.outcome.then(entry.keep),
      cancel: () => attempt.cancel(),
      distrust: () => attempt.distrust(),
    };
  }

  /** The nodes whose rows the tasks share out, unlike those of a broadcast or a log, and the size of those rows. */
  intake(): { nodes: number[]; bytes: number } {
    const nodes = new Set<number>();
    let bytes = 0;
    for (const { scan, reads } of this.plan.tasks) {
      if (scan !== undefined) {
        nodes.add(scan);
        bytes += this.source(scan).bound.facts.bytes ?? Infinity;
      }
      for (const { id, describe } of this.#reads) {
        const read = reads[id] && describe(reads[id]);
        if (!read || read.broadcast || read.isLog) continue;
        nodes.add(id);
        bytes += read.bytes;
      }
    }
    return { nodes: [...nodes], bytes };
  }

  /** Returns false if the output has been made again since the failed task began. */
  async recover({ outputs, map }: LostOutput): Promise<boolean> {
    const input = this.inputs.find(({ broadcast }) => broadcast.id === outputs);
    const recovered = (await input?.recover(map, outputs)) ?? false;
    this.checkInputs();
    return recovered;
  }

  /** Throws if an input has been recomputed with different rows since this run began. */
  checkInputs(): void {
    if (this.#likenessOf(this.inputs) === 'other rows') throw new InputChanged();
  }

  /** How a task that ran again now would compare with its first run. */
  determinism(): Determinism {
    return determinismOf({ ...this.stage, root: this.plan.root }, (node) => {
      const segments = this.#reads.find(({ id }) => id === node)?.contents.segments ?? [];
      return this.#likenessOf(segments.map(({ outputs }) => outputs));
    });
  }

  /** Drops a plan that was made for this run alone. */
  close(): void {
    if (this.plan.root !== this.stage.root) this.#job.drop(this.broadcast);
  }

  #likenessOf(inputs: readonly MapOutputs[]): Determinism {
    return weakest(inputs.flatMap((input) => input.remakes.slice(this.#remakesBefore.get(input))));
  }

  /** The split size is the same for one thread as for several, so that results do not depend on where tasks run. */
  #splitBytes(facts: SourceFacts, lanes: number): number {
    const { parallelism, memory } = this.#job.settings;
    return splitBytes(this.stage, facts, this.stage.maxLanes === undefined ? parallelism : lanes, memory);
  }
}
