import { tmpdir } from 'node:os';
import {
  aborted,
  type Cluster,
  type Executor,
  type Failure,
  type FileInfo,
  type FileSystem,
  type FunctionPrint,
  functionsOf,
  inTurn,
  type JobGraph,
  type LogicalNode,
  MiB,
  mapConcurrently,
  nameSources,
  nodesOf,
  type PhysicalPlan,
  type Report,
  type Sink,
  type SkippedRow,
  type SourceFacts,
  type Stage,
  type StageOutput,
  type StageReuse,
  type StepOutline,
  type UserFunction,
  unlessAborted,
  walkPlan,
} from '@millrace/core';
import { buildJobGraph, planTasks, replan } from '@millrace/jobgraph';
import { jobGraphToJson, revisedOutline } from '@millrace/jobgraph/internal';
import { optimize } from '@millrace/optimizer';
import { recordsWanted, wantedSamples } from '@millrace/optimizer/internal';
import {
  BlockSink,
  CachedSet,
  claimPipes,
  commitAll,
  forecast,
  InlineExecutor,
  interruptible,
  type Job,
  type JobSource,
  type Pending,
  ReportBuilder,
  runJob,
  type Storage,
  stagesOf,
  TaskHost,
} from '@millrace/runtime';
import { attachBudget, type Budget, createBudget } from '@millrace/runtime-memory';
import { chooseShuffle } from '@millrace/shuffle/internal';
import type { JobState } from '@millrace/state';
import { environmentOf } from '../assembly/environment.ts';
import { routeFiles } from '../assembly/file-systems.ts';
import type { JobSetup } from '../assembly/job-setup.ts';
import { named } from '../assembly/parts.ts';
import { threadHeap } from '../this-thread.ts';
import { mayUseCaller, startWorkers, workerPool } from '../threads.ts';
import { BadRowFiles, badRowsPathOf } from './bad-row-files.ts';
import { bindCache, type Filled, fillCaches, leavesOf } from './caches.ts';
import { isInMemory, withHeldInputs } from './held-inputs.ts';
import { Monitor } from './monitor.ts';
import { printNotes } from './notes.ts';
import { placeOf } from './place.ts';
import { type Pinned, Placement } from './placement.ts';
import { withSample } from './samples.ts';
import type { Settings } from './settings.ts';
import { sourceFiles } from './source-files.ts';
import { bindSource, listSource, SOURCES_AT_ONCE, type SourceNode } from './sources.ts';
import { isDelimited, Surveys } from './surveys.ts';

/** Less input than this is done with before a worker would have started. */
const SMALL = MiB;

export interface Planned {
  readonly physical: PhysicalPlan;
  readonly graph: JobGraph;
  /** The functions that hold a stage on the calling thread. */
  readonly pinned: readonly Pinned[];
}

/** Its time depends only on the size of its input: any functions that it has run as loops over columns. */
function isQuick({ root, functions, effects }: Stage): boolean {
  const nodes = nodesOf([root]);
  const compiled = nodes.flatMap(functionsOf).filter((fn) => !('whyNot' in fn.compiled));
  const allCompiled = functions.every((id) => compiled.some((fn) => fn.id === id));
  return allCompiled && !effects && !nodes.some(({ kind }) => kind === 'cross');
}

interface Purpose {
  /** The job is only looked at, so what is read of a pipe is put back. */
  readonly peek?: boolean;
  readonly stop?: AbortSignal;
  readonly writesCells?: boolean;
  readonly fillsCache?: boolean;
}

/** One action on the coordinator, from binding its sources to giving back all that it took. */
export class Action {
  readonly settings: Settings;
  readonly signal: AbortSignal;
  readonly host: TaskHost;
  readonly files: Required<FileSystem>;
  readonly #roots: readonly LogicalNode[];
  readonly #walk: ReturnType<typeof walkPlan>;
  readonly #placement: Placement;
  readonly #purpose: Purpose;
  readonly #surveys: Surveys;
  /** The reports of the jobs that have filled its caches. */
  readonly #fills: Report[];
  readonly #began = performance.now();
  readonly #budget: Budget;
  readonly #report = new ReportBuilder(() => this.#monitor.sample());
  readonly #monitor: Monitor;
  readonly #controller = new AbortController();
  /** Set once the job has been planned to run. */
  #outline: readonly StepOutline[] = [];
  #reported = false;
  readonly #sources = new Map<LogicalNode, JobSource>();
  readonly #listed = new Map<LogicalNode, readonly FileInfo[]>();
  #state: JobState | undefined;
  /** What every thread's environment is made from. The run's folder is known once the state is open. */
  readonly #setup: Omit<JobSetup, 'budget' | 'functions'> & { runFolder?: string };
  /** Unset while the job is only looked at. One that fills a cache adds to the files of the job that needs it. */
  #badRows: BadRowFiles | undefined;
  /** Run in reverse when the action ends. */
  readonly #cleanUps: (() => unknown)[] = [];

  /** Runs `work`, and cleans up however that ends. It runs again if the types that a source inferred prove wrong. */
  static async perform<T>(
    roots: readonly LogicalNode[],
    settings: Settings,
    work: (action: Action) => Promise<T>,
    purpose: Purpose = {},
  ): Promise<T> {
    const { peek, stop, fillsCache } = purpose;
    const { nodes } = walkPlan(roots);
    const surveys = new Surveys(nodes, fillsCache || nodes.some(({ kind }) => kind === 'cache'), settings.tempDir);
    try {
      for (let last: Action | undefined; ; ) {
        const action = await inTurn(() => new Action(roots, settings, purpose, surveys, last));
        try {
          action.signal.throwIfAborted();
          return await work(action);
        } catch (error) {
          last = action;
          if (surveys.tryAgainAfter(error)) continue;
          action.#placement.closures.locate(error);
          nameSources(error);
          // A reader that has all it wants has not failed, and looking at a job is not running it.
          if (!peek && !stop?.aborted) action.#reportFailure(error);
          throw error;
        } finally {
          await action.#close();
        }
      }
    } finally {
      await surveys.close();
    }
  }

  /** `last` is the attempt that this one takes the place of. */
  private constructor(
    roots: readonly LogicalNode[],
    settings: Settings,
    purpose: Purpose,
    surveys: Surveys,
    last?: Action,
  ) {
    const { peek = false, stop } = purpose;
    this.#purpose = purpose;
    this.#surveys = surveys;
    this.#fills = last ? last.#fills : [];
    for (const report of this.#fills) this.#report.absorb(report);
    const { memory: bytes, parallelism: threads, tempDir, parts } = settings;
    this.settings = settings;
    this.#roots = roots;
    this.#walk = walkPlan(roots);
    this.#placement =
      (last ? last.#placement : undefined) ??
      settings.placement ??
      new Placement(roots, !peek && settings.executor !== 'inline', settings.state !== undefined);
    this.#budget = createBudget({ bytes, threads, tempDir });
    this.#monitor = new Monitor(this.#budget, this.#began);
    this.files = routeFiles(parts, { peek });
    const functions = this.#placement.here(this.#walk.functions);
    const { plugins, sorter, compress, state } = settings;
    const clocks = new BigInt64Array(new SharedArrayBuffer(8 * this.#walk.functions.length));
    this.#setup = { plugins, sorter, compress, state, clocks };
    const environment = environmentOf(parts, attachBudget(this.#budget.handle), functions, this.#setup);
    this.host = new TaskHost(environment);

    const controller = this.#controller;
    this.signal = controller.signal;
    for (const signal of [settings.signal, stop]) {
      const abort = () => controller.abort(aborted(signal?.reason));
      if (signal?.aborted) abort();
      signal?.addEventListener('abort', abort);
      this.#cleanUps.push(() => signal?.removeEventListener('abort', abort));
    }
    this.#cleanUps.push(
      () => this.#budget.close(),
      () => environment.close?.(),
      () => this.host.close(),
      () => this.#monitor.stop(),
    );
  }

  /** What has not come back to the budget yet, in words. */
  leaks(): string[] {
    return this.#budget.leaks();
  }

  /** Tells the user, once, about something odd that did not stop the job. */
  note(text: string): void {
    this.#report.note(text);
  }

  /** Opens the state folder, if the job has one. This comes before it is planned. */
  async openState(): Promise<void> {
    const { settings } = this;
    if (settings.state === undefined) return;
    const state = (await import('./state.ts')).openState(settings, this.host.shuffle('sort'), {
      prints: this.#walk.functions.map((fn) => this.#placement.prints.get(fn) as FunctionPrint),
      machine: { parallelism: settings.parallelism, memory: this.#budget.bytes },
      readOnly: this.#purpose.peek ?? false,
      note: (text) => this.note(text),
    });
    this.#cleanUps.push(() => state.close());
    this.#state = state;
    this.#setup.runFolder = state.runFolder;
  }

  /** What a run would now take from the state folder, if the job has one. */
  async forecast(graph: JobGraph): Promise<StageReuse[] | undefined> {
    if (this.#state) await forecast(graph, this.#job([]));
    return this.#state?.forecastFor(stagesOf(graph.steps));
  }

  /** Binds every source that the job reads. If it is about to run, workers start meanwhile if it looks like needing them. */
  async bind(toRun = false): Promise<ReadonlyMap<LogicalNode, JobSource>> {
    const { signal, settings } = this;
    const leaves = leavesOf(this.#roots);
    for (const node of leaves) if (node.kind === 'cache') this.#sources.set(node, bindCache(node));
    const pipes = new Set<string>();
    const samplers: ((wanted: ReturnType<typeof wantedSamples>) => Promise<void>)[] = [];
    let bytes = 0;
    const nodes = leaves.filter((leaf): leaf is SourceNode => leaf.kind === 'source');
    const filesOf = ({ source }: SourceNode) => withHeldInputs(this.files, source, this.#purpose.peek ?? false);
    const list = (node: SourceNode) => listSource(node.source, filesOf(node));
    const lists = await unlessAborted(mapConcurrently(nodes, SOURCES_AT_ONCE, list), signal);
    const binders: (() => Promise<JobSource>)[] = [];
    for (const [i, node] of nodes.entries()) {
      const [files, listings] = [filesOf(node), lists[i]];
      const listed = listings.flatMap((listing) => listing.files);
      this.#listed.set(node, listed);
      this.#state?.checkInput(listed);
      for (const { size } of listed) bytes += size ?? Infinity;
      if (toRun && !this.#surveys.isRerun) claimPipes(node.source, listed, pipes);
      if (toRun && bytes >= SMALL && settings.executor === 'threads') startWorkers(settings);
      const workspace = this.host.workspace();
      const mayRerun =
        toRun && !isInMemory(node.source) && (leaves.length > 1 || isDelimited(node.source, settings.parts));
      const own = sourceFiles(mayRerun ? this.#surveys.replaying(files) : files);
      this.#cleanUps.push(() => own.close(workspace.close));
      const badRowsPath = badRowsPathOf(node.source);
      const keep = (rows: readonly SkippedRow[]) =>
        badRowsPath === undefined ? undefined : this.#badRows?.add(badRowsPath, rows);
      await keep([]);
      const context = {
        ...workspace,
        files: own.files,
        signal,
        note: (text: string) => this.note(text),
        skipped: (count: number, rows: readonly SkippedRow[], whole = rows) => {
          this.#report.skipped(count, rows);
          return keep(whole);
        },
        recordsWanted: settings.optimize ? () => this.#recordsWanted(node) : undefined,
        survey: this.#surveys.surveyOf(node),
        writesCells: this.#purpose.writesCells,
        isLook: !toRun && this.#roots.includes(node),
        addRange: this.#report.addRange.bind(this.#report),
      };
      binders.push(async () => {
        const source = await inTurn(() => bindSource(node, listings, settings.parts, context));
        this.#sources.set(node, source);
        this.#surveys.bound(node, source.bound.facts, listed);
        return source;
      });
      samplers.push(async (wanted) => {
        const source = this.#sources.get(node) as JobSource;
        const members = wanted.get(source.bound.facts);
        if (members !== undefined) this.#sources.set(node, await withSample(source, members, settings.parts, context));
      });
    }
    // A pipe may keep its reader waiting for ever, and connectors report their ranges in the order of the plan.
    const inOrder = bytes === Infinity || nodes.some(({ source }) => source.kind === 'connector');
    const width = inOrder ? 1 : SOURCES_AT_ONCE;
    const bound = await unlessAborted(
      mapConcurrently(binders, width, (bind) => bind()),
      signal,
    );
    for (const [i, node] of nodes.entries()) if (this.#sources.delete(node)) this.#sources.set(node, bound[i]);
    const wanted = settings.optimize ? wantedSamples(this.#roots, this.#knowledge()) : new Map();
    await unlessAborted(
      mapConcurrently(samplers, width, (sample) => sample(wanted)),
      signal,
    );
    return this.#sources;
  }

  async #recordsWanted(source: LogicalNode) {
    const { functions } = this.#walk;
    const { environment } = this.host;
    await environment.loadFunctions([...functions.keys()]);
    const asAtStart = (fn: UserFunction) => environment.fn(functions.indexOf(fn));
    return recordsWanted(source, this.#roots, { closures: this.#placement.closures, asAtStart });
  }

  /** What binding found, unless a cache stands in for the source. */
  factsOf(node: LogicalNode): SourceFacts | undefined {
    return this.#sources.get(node)?.bound.facts;
  }

  /** What the optimizer is told of the sources and the functions. */
  #knowledge() {
    const sources = new Map([...this.#sources].map(([node, { bound }]) => [node, bound.facts]));
    const captured = (index: number) => this.host.environment.captured(index);
    return { sources, closures: this.#placement.closures, captured, compile: this.settings.compile };
  }

  /** With state, the plan goes by the sources and the machine as the first run found them. */
  #asFirstPlanned(state: JobState) {
    const facts = [...this.#sources].map(([node, bound]) => {
      const source = node.kind === 'source' ? node.source : undefined;
      return [
        node,
        state.addSource(this.#walk.nodes.indexOf(node), source, bound, this.#listed.get(node) ?? []),
      ] as const;
    });
    return { sources: new Map(facts), ...state.machine, stable: true };
  }

  plan(): Planned {
    const { parallelism, parts, executor } = this.settings;
    const physical = optimize([...this.#roots], {
      ...this.#knowledge(),
      ...(this.#state ? this.#asFirstPlanned(this.#state) : { parallelism, memory: this.#budget.bytes }),
      optimize: this.settings.optimize,
      fillsCache: this.#purpose.fillsCache,
      rules: Object.values(parts.rules),
      note: (text) => this.#report.note(text),
    });
    this.#state?.planned();
    const held = this.#placement.pinned(executor === 'inline' ? [] : this.#walk.functions);
    const reasonOf = ({ operator, why }: Pinned) => `the function of ${operator} cannot be sent to a worker: it ${why}`;
    const graph = buildJobGraph(physical, { pinned: new Map([...held].map(([id, fn]) => [id, reasonOf(fn)])) });
    const pinned = [...stagesOf(graph.steps)].flatMap(({ functions }) => functions.flatMap((id) => held.get(id) ?? []));
    for (const { operator, why, cure } of executor === 'threads' && parallelism > 1 ? new Set(pinned) : []) {
      this.#report.note(`The function of ${operator} runs on one thread, because it ${why}. ${cure}`);
    }
    for (const { output } of stagesOf(graph.steps)) {
      const partitioner = output.kind === 'exchange' && output.routing.kind === 'custom' && output.routing.partitioner;
      if (partitioner && 'name' in partitioner) named(parts.partitioners, partitioner.name, 'partitioner');
    }
    return { physical, graph, pinned };
  }

  shuffleOf({ partitions, estimate }: StageOutput & { kind: 'exchange' }): { name: string; reason: string } {
    const { shuffle } = this.settings;
    if (this.settings.executor === 'spark') return { name: shuffle, reason: 'the job runs on Spark' };
    if (shuffle !== 'auto') return { name: shuffle, reason: 'the shuffle option names it' };
    return chooseShuffle({ partitions, bytes: estimate?.bytes, pageBytes: this.#budget.pageBytes });
  }

  /** The stages in words, for `explain` and the report. */
  outline(graph: JobGraph): StepOutline[] {
    const sourceOf = (source: number) => {
      const { description, gzip = false } = (this.#sources.get(this.#walk.nodes[source]) as JobSource).bound.facts;
      return { description, gzip };
    };
    return jobGraphToJson(graph, { shuffleOf: (exchange) => this.shuffleOf(exchange), sourceOf });
  }

  /** Runs the job into the sinks that `openSinks` adds to its list, one for each root, and commits them. */
  async run(
    openSinks: (physical: PhysicalPlan, sinks: Sink[]) => unknown,
    sharedBadRows?: BadRowFiles,
  ): Promise<Report> {
    const { settings, signal } = this;
    const ownBadRows = new BadRowFiles(this.files);
    this.#badRows = sharedBadRows ?? ownBadRows;
    this.#cleanUps.push(() => ownBadRows.abort());
    await unlessAborted(
      fillCaches(this.#roots, (input) => this.#fill(input)),
      signal,
    );
    await this.openState();
    await inTurn(() => this.bind(true));
    const { physical, graph, pinned } = await inTurn(() => this.plan());
    this.#outline = this.outline(graph);
    const progress = this.#monitor.start(this.#outline, settings.onProgress, (error) => this.#controller.abort(error));
    const sinks: Sink[] = [];
    const pending: Pending[] = [];
    try {
      await openSinks(physical, sinks);
      this.#surveys.planned(graph, this.#walk.nodes, sinks);
      await runJob(graph, {
        ...this.#job(sinks),
        replan: (waiting, ...rest) => {
          // With state, one more file must not change which stages there are.
          const steps = this.#state ? waiting : replan(waiting, ...rest);
          if (steps === waiting) return steps;
          this.#outline = revisedOutline(this.#outline, waiting, this.outline({ steps }));
          progress?.revise(this.#outline);
          return steps;
        },
        progress,
        executorFor: settings.cluster ? await this.#onCluster(settings.cluster, pinned, sinks) : this.#executors(graph),
      });
      for (const sink of sinks) {
        const output = await sink.finish();
        if (output) pending.push({ place: placeOf(sink.path as string), output });
      }
      this.#monitor.tick();
      this.#monitor.stop();
      signal.throwIfAborted();
      await this.#closeSources(true);
      pending.push(...(await ownBadRows.finish()));
    } catch (error) {
      await Promise.allSettled([...sinks, ...pending.map(({ output }) => output)].map(async (each) => each.abort()));
      throw error;
    }
    await commitAll(pending);
    return this.#finish(sinks);
  }

  #job(sinks: readonly Sink[]): Omit<Job, 'executorFor' | 'replan'> {
    const { parallelism, retries, optimize: adaptive, cluster } = this.settings;
    return {
      settings: { parallelism, retries, adaptive, remote: cluster !== undefined, memory: this.#budget.bytes },
      signal: this.signal,
      sources: new Map([...this.#sources].map(([node, source]) => [this.#walk.nodes.indexOf(node), source])),
      sinks,
      planTasks: (stage, sizes, settings) => planTasks(stage, sizes, { ...settings, ...this.#state?.machine }),
      host: this.host,
      report: this.#report,
      cache: this.#state,
      shuffleFor: (exchange) => this.shuffleOf(exchange).name,
    };
  }

  #finish(sinks: readonly Sink[], failure?: Failure): Report {
    const memory = this.#monitor.stop();
    const report = this.#report.finish({
      ...(failure && { failure }),
      ...(this.#state && { reuse: this.#state.reuse() }),
      wallMs: performance.now() - this.#began,
      parallelism: this.settings.parallelism,
      outputs: sinks.map(({ path, rows, bytes }) => ({ path, rows, bytes })),
      memory,
      plan: this.#outline,
    });
    this.#reported = true;
    if (this.settings.onReport) this.settings.onReport(report);
    else printNotes(report.notes);
    return report;
  }

  #reportFailure(error: unknown): void {
    if (this.#reported || !this.settings.onReport) return;
    try {
      this.#finish([], this.#report.fail(error, this.#outline));
    } catch {
      // Why the job failed matters more than a listener that fails after it.
    }
  }

  #executors({ steps }: JobGraph): (stage: Stage, bytes: number) => Executor {
    const { executor, parallelism, plugins } = this.settings;
    const inline = new InlineExecutor(this.host);
    const callingFunctions = interruptible(inline);
    const total = [...this.#sources.values()].reduce((sum, { bound }) => sum + (bound.facts.bytes ?? Infinity), 0);
    let workers: Executor | undefined;
    return (stage, bytes) => {
      if (executor === 'inline' || stage.pinned !== undefined) {
        return stage.functions.length > 0 && !isQuick(stage) ? callingFunctions : inline;
      }
      if (total < SMALL && bytes < SMALL && isQuick(stage)) return inline;
      if (!workers) {
        const setup: JobSetup = {
          ...this.#setup,
          budget: this.#budget.handle,
          functions: this.#placement.sources(this.#walk.functions),
        };
        const runsUsersCode =
          plugins.length > 0 ||
          setup.functions.functions.some((fn) => fn?.needsModule) ||
          ![...stagesOf(steps)].every(isQuick);
        workers = workerPool().open(setup, parallelism, mayUseCaller(parallelism) && !runsUsersCode);
        this.#cleanUps.push(workers.close);
      }
      return workers;
    };
  }

  async #onCluster(
    cluster: Cluster<Storage>,
    pinned: readonly Pinned[],
    sinks: readonly Sink[],
  ): Promise<() => Executor> {
    const { portableJob } = await import('../cluster/portable-job.ts');
    const { settings, signal } = this;
    const storage = this.host.environment;
    const { bytes } = this.#budget;
    const functions = this.#placement.sources(this.#walk.functions);
    const outputs = sinks.flatMap(({ path }) => path ?? []);
    const job = await portableJob({
      pinned,
      nodes: this.#walk.nodes,
      outputs,
      functions,
      settings,
      bytes,
      storage,
      signal,
    });
    const executor = await cluster.open(job);
    this.#cleanUps.push(() => executor.close());
    return () => executor;
  }

  /** Computes what a `cache` is to hold, as a job of its own. */
  async #fill(input: LogicalNode): Promise<Filled> {
    const emptySet = () => new CachedSet(this.settings.tempDir ?? tmpdir(), threadHeap());
    let set = emptySet();
    const settings = { ...this.settings, placement: this.#placement, onReport() {} };
    let known: Pick<Filled, 'schema' | 'expectedFields' | 'inferred'> = {
      schema: null,
      expectedFields: [],
      inferred: [],
    };
    const work = (action: Action) =>
      action.run((plan, sinks) => {
        const [{ schema, expectedFields, inferred = [] }] = plan.sinks;
        const isKnown = schema.shape.kind !== 'value' || schema.types[0].kind !== 'any';
        known = { schema: isKnown ? schema : null, expectedFields, inferred };
        set.release();
        set = emptySet();
        sinks.push(new BlockSink(action.host.environment, (block) => set.append(block), false));
      }, this.#badRows);
    const filling = Action.perform([input], settings, work, { stop: this.signal, fillsCache: true });
    this.#cleanUps.push(() => filling);
    try {
      const report = await filling;
      this.#fills.push(report);
      this.#report.absorb(report);
      return { set, ...known, rows: report.outputs[0].rows };
    } catch (error) {
      set.release();
      throw error;
    }
  }

  async #closeSources(succeeded: boolean): Promise<void> {
    for (const [node, { bound }] of this.#sources) {
      this.#sources.delete(node);
      await bound.close?.(succeeded);
    }
  }

  /** Every step is taken whatever became of the one before, and none hides why the action ended. */
  async #close(): Promise<void> {
    while (this.#sources.size > 0) await this.#closeSources(false).catch(() => {});
    for (const cleanUp of this.#cleanUps.toReversed()) await (async () => cleanUp())().catch(() => {});
  }
}
