import { randomUUID } from 'node:crypto';
import { resolve, sep } from 'node:path';
import type { JobSource, TaskCache } from '@millrace/core';
import {
  describeOperator,
  type FileInfo,
  type FunctionFingerprint,
  functionsOf,
  type MapOutput,
  MillraceError,
  nodesOf,
  type PhysicalNode,
  type Source,
  type SourceFacts,
  type Stage,
  type StageReuse,
} from '@millrace/core';
import { Assumptions, type Machine } from './assumptions.ts';
import { digestOf } from './digest.ts';
import { CALLS, WORK } from './folder.ts';
import { Store, type StoreOptions } from './store/store.ts';
import { type KeptSource, KeptStage, type StageSetting } from './tasks/kept-stage.ts';
import { fingerprintPlan } from './tasks/plan-fingerprint.ts';

/** What a job brings to its state folder. */
export interface JobStateOptions extends StoreOptions, Pick<StageSetting, 'shuffle' | 'isIntact'> {
  readonly folder: string;
  /** By function id. */
  readonly fingerprints: readonly FunctionFingerprint[];
  /** All else that any task may depend on, as plain data, under names such as "the time zone". */
  readonly surroundings: Readonly<Record<string, unknown>>;
  readonly machine: Machine;
  /** Tells the user, once, about something that they may want to mend. */
  note(text: string): void;
}

/** One job's use of a state folder. */
export class JobState implements TaskCache {
  readonly #options: JobStateOptions;
  readonly #store: Store;
  readonly #surroundings: ReadonlyMap<string, string>;
  /** By a `scan` node's `source`. */
  readonly #sources = new Map<number, KeptSource & { readonly assumed: Assumptions }>();
  /** By exchange, the name of the stage that writes it. */
  readonly #names = new Map<number, string>();
  /** By stage: each of its runs, or why it is not kept. */
  readonly #runs = new Map<number, { readonly reads: boolean; readonly runs: (KeptStage | string)[] }>();
  readonly #twins = new Map<string, number>();

  constructor(options: JobStateOptions) {
    this.#options = options;
    this.#store = new Store(options.folder, options);
    this.#surroundings = new Map(Object.entries(options.surroundings).map(([name, data]) => [name, digestOf(data)]));
  }

  /** Where the job's tasks write their blocks. */
  get runFolder(): string {
    return this.#store.run;
  }

  /** The threads and the budget to plan for, which are those of the first run. */
  get machine(): Machine {
    const [first] = this.#sources.values();
    return first?.assumed.machine ?? this.#options.machine;
  }

  /** Refuses input that lies in the folder, since each run would read what the last has kept. */
  checkInput(files: readonly FileInfo[]): void {
    const own = [WORK, CALLS].map((part) => resolve(this.#options.folder, part) + sep);
    const inside = files.find(({ path }) => own.some((folder) => resolve(path).startsWith(folder)));
    if (!inside) return;
    const message = `The input ${inside.path} is inside the state folder. Set \`state\` to a folder outside the input.`;
    throw new MillraceError('BAD_OPTION', message, { file: inside.path });
  }

  /** Takes in a source, and gives the facts to plan with. `source` is undefined for a cached set. */
  addSource(id: number, source: Source | undefined, bound: JobSource, files: readonly FileInfo[]): SourceFacts {
    const { facts } = bound.bound;
    const assumed = new Assumptions(this.#store, source, files, facts, this.#options.machine);
    const isStream = facts.once || facts.bytes === null || source?.kind === 'connector';
    this.#sources.set(id, { ...bound, name: assumed.name, files, isStream, assumed });
    return { ...facts, assumed: assumed.estimates(facts) };
  }

  /** Call this once the job is planned. */
  planned(): void {
    for (const { assumed } of this.#sources.values()) assumed.save();
  }

  /**
   * With `fresh`, each stage that reads a source starts a new epoch, which is part of its tasks' keys. So if the run is
   * killed, the run that resumes it reuses nothing older. A damaged epoch is replaced by a new one too.
   */
  begin(stages: readonly Stage[]): void {
    for (const key of stages.flatMap((stage) => this.#epochKey(stage) ?? [])) {
      if (this.#options.fresh || this.#store.isDamaged(key)) this.#store.setMetadata(key, randomUUID());
    }
  }

  open(stage: Stage, root: PhysicalNode, inputOf: (node: number) => readonly MapOutput[]): KeptStage | undefined {
    const run = this.#open(stage, root, inputOf);
    const { runs = [] } = this.#runs.get(stage.id) ?? {};
    this.#runs.set(stage.id, { reads: nodesOf([root]).some(({ kind }) => kind === 'read'), runs });
    runs.push(run);
    return typeof run === 'string' ? undefined : run;
  }

  /** After a `forecast`, what each of these stages would take from the folder. */
  forecastFor(stages: readonly Stage[]): StageReuse[] {
    const known = new Map(this.reuse().map((reuse) => [reuse.stage, reuse]));
    const reasons = ['its tasks are known only once its input has been made'];
    return stages.map(({ id }) => known.get(id) ?? { stage: id, tasks: null, reused: 0, reasons });
  }

  /** What each stage that has begun has taken from the folder. */
  reuse(): StageReuse[] {
    const stages = [...this.#runs].sort(([a], [b]) => a - b);
    return stages.map(([id, { runs, reads }]) => {
      const found = runs.flatMap((run) => (typeof run === 'string' ? [] : [...run.found.values()]));
      const reasons = runs.flatMap((run) => (typeof run === 'string' ? [run] : this.#whyRun(run, reads)));
      const tasks = runs.some((run) => typeof run === 'string') ? null : found.length;
      return { stage: id, tasks, reused: found.filter(Boolean).length, reasons: [...new Set(reasons)] };
    });
  }

  close(): void {
    this.#store.close();
  }

  #epochKey({ root, output }: Stage): string | undefined {
    const names = nodesOf([root]).flatMap((node) =>
      node.kind === 'scan' ? [this.#sources.get(node.source)?.name] : [],
    );
    const plan = names.length > 0 ? fingerprintPlan(root, output, this.#options.fingerprints) : undefined;
    return plan && 'digest' in plan ? digestOf(['epoch', names, plan.digest]) : undefined;
  }

  /** Gives the reason if the stage is not kept. */
  #open(stage: Stage, root: PhysicalNode, inputOf: (node: number) => readonly MapOutput[]): KeptStage | string {
    const { fingerprints, shuffle, isIntact, note } = this.#options;
    const nodes = nodesOf([root]);
    const scans = nodes.flatMap((node) => (node.kind === 'scan' ? [node] : []));
    const sources = new Map(scans.map(({ id, source }) => [id, this.#sources.get(source) as KeptSource]));
    const { output } = stage;
    const outline = nodes.map((node) => {
      if (node.kind === 'read') return this.#names.get(node.exchange);
      return node.kind === 'chain' ? node.steps.map(({ kind }) => kind) : (sources.get(node.id)?.name ?? node.kind);
    });
    const name = digestOf(['stage', outline, output.kind === 'exchange' && output.routing.kind]);
    if (output.kind === 'exchange') this.#names.set(output.id, name);

    const stream = [...sources.values()].find(({ isStream }) => isStream);
    if (stream) return `it reads ${stream.bound.facts.description}, which is a stream`;
    const isKept = ({ entry }: MapOutput) => entry !== undefined;
    if (nodes.some(({ kind, id }) => kind === 'read' && !inputOf(id).every(isKept))) return 'its input is not kept';
    const callsFunctions = stage.effects || nodes.flatMap(functionsOf).some(({ compiled }) => 'whyNot' in compiled);
    if (output.kind === 'sink' && scans.length === 0 && !callsFunctions)
      return 'it only makes the result from kept rows';
    const plan = fingerprintPlan(root, output, fingerprints);
    if ('whyNot' in plan) {
      note(`Stage ${stage.id} is not kept in the state folder, and runs each time, because ${plan.whyNot}.`);
      return plan.whyNot;
    }
    const ofJob = { store: this.#store, surroundings: this.#surroundings, twins: this.#twins, shuffle, isIntact };
    const epochKey = this.#epochKey(stage);
    const epoch = epochKey && this.#store.metadata<string>(epochKey);
    const mayCallAgain = () => this.#mayCallAgain(nodes);
    return new KeptStage({ ...ofJob, stage, root, plan, name, epoch, callsFunctions, inputOf, sources, mayCallAgain });
  }

  /** A task whose call failed is run again only if that repeats none of the calls that succeeded. */
  #mayCallAgain(nodes: readonly PhysicalNode[]): boolean {
    const forgetful = nodes.flatMap((node) => (node.kind === 'mapAsync' && !node.remember ? [node] : []));
    for (const { site } of forgetful) {
      this.#options.note(
        `A call failed, and later runs reuse what \`onError\` made of it. To have them try again only the calls that failed, give ${describeOperator(site)} \`remember\`.`,
      );
    }
    return forgetful.length === 0;
  }

  #whyRun({ found, changes, hasDamage, hadFailedCalls }: KeptStage, reads: boolean): string[] {
    if ([...found.values()].every(Boolean)) return [];
    if (this.#options.fresh) return ['`fresh` is set'];
    const hasOutgrown = [...this.#sources.values()].some(({ assumed }) => assumed.hasOutgrown);
    const reasons = [
      ...(changes ?? ['it has not run before']),
      ...(hasOutgrown ? ['the input has outgrown the plan'] : []),
      ...(hadFailedCalls ? ['a call failed in its last run'] : []),
      ...(hasDamage ? ['an entry was damaged'] : []),
    ];
    if (reasons.length > 0) return reasons;
    return [
      reads
        ? 'its input changed, or its tasks were not finished'
        : 'its tasks were not finished or were evicted, or a column changed its type',
    ];
  }
}
