import { tmpdir } from 'node:os';
import {
  aborted,
  type Failure,
  type FunctionFingerprint,
  inTurn,
  type JobGraph,
  type LogicalNode,
  nameSources,
  type PhysicalPlan,
  type Report,
  type Sink,
  type StageReuse,
  type StepOutline,
  unlessAborted,
  walkPlan,
} from '@millrace/core';
import { planTasks, replan } from '@millrace/jobgraph';
import { revisedOutline } from '@millrace/jobgraph/internal';
import {
  BlockSink,
  commitAll,
  forecast,
  type Job,
  type Pending,
  ReportBuilder,
  runJob,
  stagesOf,
  TaskHost,
} from '@millrace/runtime';
import { attachBudget, createBudget } from '@millrace/runtime-memory';
import { CachedSet } from '@millrace/sources';
import type { JobState } from '@millrace/state';
import { environmentOf } from '../assembly/environment.ts';
import { routeFiles } from '../assembly/file-systems.ts';
import type { JobSetup } from '../assembly/job-setup.ts';
import { threadHeap } from '../this-thread.ts';
import type { ActionScope, Purpose } from './action-scope.ts';
import { BadRowFiles } from './bad-row-files.ts';
import { BoundSources } from './bound-sources.ts';
import { type Filled, fillCaches } from './caches.ts';
import { canonicalPath } from './canonical-path.ts';
import { clusterExecutors, localExecutors } from './executors.ts';
import { Monitor } from './monitor.ts';
import { printNotes } from './notes.ts';
import { Placement } from './placement.ts';
import { outlineOf, type Planned, planJob, shuffleOf } from './planning.ts';
import type { Settings } from './settings.ts';
import { Surveys } from './surveys.ts';

/** One action on the coordinator, from binding its sources to releasing its resources. */
export class Action {
  readonly scope: ActionScope;
  readonly sources: BoundSources;
  /** The reports of the jobs that have filled its caches. */
  readonly #fills: Report[];
  readonly #began = performance.now();
  readonly #monitor: Monitor;
  readonly #controller = new AbortController();
  /** Set once the job has been planned to run. */
  #outline: readonly StepOutline[] = [];
  #reported = false;
  #state: JobState | undefined;
  /** What every thread's environment is made from. The run's folder is known once the state is open. */
  readonly #setup: Omit<JobSetup, 'budget' | 'functions'> & { runFolder?: string };
  /** They have the rows that its caches' jobs have skipped, so a restart before the job has run takes them over. */
  readonly #ownBadRows: BadRowFiles;
  /** Unset for `explain`. A job that fills a cache adds to the files of the job that needs the cache. */
  #badRows: BadRowFiles | undefined;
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
    let last: Action | undefined;
    try {
      for (;;) {
        const action = await inTurn(() => new Action(roots, settings, purpose, surveys, last));
        last = action;
        try {
          action.scope.signal.throwIfAborted();
          return await work(action);
        } catch (error) {
          if (surveys.tryAgainAfter(error)) continue;
          action.scope.placement.closures.locate(error);
          nameSources(error);
          // A consumer that stops early is no failure, and `explain` has no report.
          if (!peek && !stop?.aborted) action.#reportFailure(error);
          throw error;
        } finally {
          await action.#close();
        }
      }
    } finally {
      if (last) await last.#ownBadRows.abort();
      await surveys.close();
    }
  }

  /** `last` is the previous attempt, if this one is a restart. */
  private constructor(
    roots: readonly LogicalNode[],
    settings: Settings,
    purpose: Purpose,
    surveys: Surveys,
    last?: Action,
  ) {
    const { peek = false, stop } = purpose;
    const { memory: bytes, parallelism: threads, tempDir, parts, plugins, sorter, compress, state } = settings;
    const report = new ReportBuilder(() => this.#monitor.sample());
    this.#fills = last ? last.#fills : [];
    for (const fill of this.#fills) report.absorb(fill);
    const { nodes, functions } = walkPlan(roots);
    const placement =
      last?.scope.placement ??
      settings.placement ??
      new Placement(roots, !peek && settings.executor !== 'inline', state !== undefined);
    const budget = createBudget({ bytes, threads, tempDir });
    this.#monitor = new Monitor(budget, this.#began);
    const files = routeFiles(parts, { peek });
    this.#ownBadRows = last ? last.#ownBadRows : new BadRowFiles(files);
    const clocks = new BigInt64Array(new SharedArrayBuffer(8 * functions.length));
    this.#setup = { plugins, sorter, compress, state, clocks };
    const environment = environmentOf(parts, attachBudget(budget.handle), placement.here(functions), this.#setup);
    const host = new TaskHost(environment);

    const defer: ActionScope['defer'] = (...cleanUps) => this.#cleanUps.push(...cleanUps);
    for (const signal of [settings.signal, stop]) {
      const abort = () => this.#controller.abort(aborted(signal?.reason));
      if (signal?.aborted) abort();
      signal?.addEventListener('abort', abort);
      defer(() => signal?.removeEventListener('abort', abort));
    }
    defer(
      () => budget.close(),
      () => environment.close?.(),
      () => host.close(),
      () => this.#monitor.stop(),
    );
    const { signal } = this.#controller;
    const job = { settings, purpose, roots, nodes, functions, placement };
    this.scope = { ...job, signal, budget, host, files, report, surveys, defer };
    this.sources = new BoundSources(this.scope);
  }

  /** Opens the state folder, if the job has one. This comes before it is planned. */
  async openState(): Promise<void> {
    const { settings, purpose, functions, placement, budget, host, report, defer } = this.scope;
    if (settings.state === undefined) return;
    const state = (await import('./state.ts')).openState(settings, host.shuffle('sort'), {
      fingerprints: functions.map((fn) => placement.fingerprints.get(fn) as FunctionFingerprint),
      machine: { parallelism: settings.parallelism, memory: budget.bytes },
      readOnly: purpose.peek ?? false,
      note: (text) => report.note(text),
    });
    defer(() => state.close());
    this.#state = state;
    this.#setup.runFolder = state.runFolder;
  }

  /** What a run would now take from the state folder, if the job has one. */
  async forecast(graph: JobGraph): Promise<StageReuse[] | undefined> {
    if (this.#state) await forecast(graph, this.#job([]));
    return this.#state?.forecastFor(stagesOf(graph.steps));
  }

  bind(toRun = false): Promise<void> {
    return this.sources.bind({ toRun, state: this.#state, badRows: this.#badRows });
  }

  plan(): Planned {
    return planJob(this.scope, this.sources, this.#state);
  }

  /** Runs the job into the sinks that `openSinks` adds to its list, one for each root, and commits them. */
  async run(
    openSinks: (physical: PhysicalPlan, sinks: Sink[]) => unknown,
    sharedBadRows?: BadRowFiles,
  ): Promise<Report> {
    const { settings, signal, roots, nodes, surveys, defer } = this.scope;
    this.#badRows = sharedBadRows ?? this.#ownBadRows;
    await unlessAborted(
      fillCaches(roots, (input) => this.#fill(input)),
      signal,
    );
    await this.openState();
    await inTurn(() => this.bind(true));
    const { physical, graph, pinned } = await inTurn(() => this.plan());
    this.#outline = outlineOf(this.scope, this.sources, graph);
    const progress = this.#monitor.start(this.#outline, settings.onProgress, (error) => this.#controller.abort(error));
    const sinks: Sink[] = [];
    const pending: Pending[] = [];
    try {
      await openSinks(physical, sinks);
      surveys.planned(graph, nodes, sinks);
      defer(() => this.#ownBadRows.abort());
      await runJob(graph, {
        ...this.#job(sinks),
        replan: (waiting, ...rest) => {
          // With state, one more file must not change which stages there are.
          const steps = this.#state ? waiting : replan(waiting, ...rest);
          if (steps === waiting) return steps;
          this.#outline = revisedOutline(this.#outline, waiting, outlineOf(this.scope, this.sources, { steps }));
          progress?.revise(this.#outline);
          return steps;
        },
        progress,
        executorFor: settings.cluster
          ? await clusterExecutors(this.scope, settings.cluster, pinned, sinks)
          : localExecutors(this.scope, graph, this.#setup, this.sources),
      });
      for (const sink of sinks) {
        const output = await sink.finish();
        if (output) pending.push({ place: canonicalPath(sink.path as string), output });
      }
      this.#monitor.tick();
      this.#monitor.stop();
      signal.throwIfAborted();
      await this.sources.close(true);
      pending.push(...(await this.#ownBadRows.finish()));
    } catch (error) {
      await Promise.allSettled([...sinks, ...pending.map(({ output }) => output)].map(async (each) => each.abort()));
      throw error;
    }
    await commitAll(pending);
    return this.#finish(sinks);
  }

  #job(sinks: readonly Sink[]): Omit<Job, 'executorFor' | 'replan'> {
    const { settings, signal, budget, host, report } = this.scope;
    const { parallelism, retries, optimize: adaptive, cluster } = settings;
    return {
      settings: { parallelism, retries, adaptive, remote: cluster !== undefined, memory: budget.bytes },
      signal,
      sources: this.sources.byId(),
      sinks,
      planTasks: (stage, sizes, given) => planTasks(stage, sizes, { ...given, ...this.#state?.machine }),
      host,
      report,
      taskCache: this.#state,
      shuffleFor: (exchange) => shuffleOf(this.scope, exchange).name,
    };
  }

  #finish(sinks: readonly Sink[], failure?: Failure): Report {
    const memory = this.#monitor.stop();
    const report = this.scope.report.finish({
      ...(failure && { failure }),
      ...(this.#state && { reuse: this.#state.reuse() }),
      wallMs: performance.now() - this.#began,
      parallelism: this.scope.settings.parallelism,
      outputs: sinks.map(({ path, rows, bytes }) => ({ path, rows, bytes })),
      memory,
      plan: this.#outline,
    });
    this.#reported = true;
    if (this.scope.settings.onReport) this.scope.settings.onReport(report);
    else printNotes(report.notes);
    return report;
  }

  #reportFailure(error: unknown): void {
    if (this.#reported || !this.scope.settings.onReport) return;
    try {
      this.#finish([], this.scope.report.fail(error, this.#outline));
    } catch {
      // Keep the job's own error, and ignore the listener's.
    }
  }

  /** Computes what a `cache` is to hold, as a job of its own. */
  async #fill(input: LogicalNode): Promise<Filled> {
    const emptySet = () => new CachedSet(this.scope.settings.tempDir ?? tmpdir(), threadHeap());
    let set = emptySet();
    const settings = { ...this.scope.settings, placement: this.scope.placement, onReport() {} };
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
        sinks.push(new BlockSink(action.scope.host.environment, (block) => set.append(block), false));
      }, this.#badRows);
    const filling = Action.perform([input], settings, work, { stop: this.scope.signal, fillsCache: true });
    this.#cleanUps.push(() => filling);
    try {
      const report = await filling;
      this.#fills.push(report);
      this.scope.report.absorb(report);
      return { set, ...known, rows: report.outputs[0].rows };
    } catch (error) {
      set.release();
      throw error;
    }
  }

  /** Runs every clean-up even if an earlier one fails. None of their errors hides the action's own. */
  async #close(): Promise<void> {
    await this.sources.abandon();
    for (const cleanUp of this.#cleanUps.toReversed()) await (async () => cleanUp())().catch(() => {});
  }
}
