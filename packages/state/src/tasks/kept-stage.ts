import { randomBytes } from 'node:crypto';
import type {
  FileInfo,
  JobSource,
  MapOutput,
  PhysicalNode,
  Scan,
  SplitRequest,
  Stage,
  StageCache,
  Task,
  TaskMetrics,
  TaskOutcome,
} from '@millrace/core';
import { digestOf, hashOf } from '../digest.ts';
import type { Store } from '../store/store.ts';
import type { PlanFingerprint } from './plan-fingerprint.ts';
import { changesSince, type FileMetadata, type StageMetadata } from './reasons.ts';
import { seesTasks, splitBytes } from './split-sizes.ts';
import { taskKeys } from './task-fingerprint.ts';

/** The kept shuffle's output for one task: the `sort` shuffle's file, or null for no rows. */
export type BlockFile = { readonly path: string; readonly indexAt: number } | null;

/** A source as it is now. */
export interface KeptSource extends JobSource {
  /** The same from run to run, though files come and go. */
  readonly name: string;
  readonly files: readonly FileInfo[];
  /** Whether it is a stream, whose rows cannot be compared with those of an earlier run. */
  readonly isStream: boolean;
}

/** What a stage needs of its job. */
export interface StageSetting {
  readonly store: Store;
  /** It must write to the store's `run`, and give `BlockFile`s. */
  readonly shuffle: string;
  readonly stage: Stage;
  readonly root: PhysicalNode;
  readonly plan: PlanFingerprint;
  /** The same from run to run, though its functions are edited. */
  readonly name: string;
  /** Changes with each run that is `fresh`. */
  readonly epoch: string | undefined;
  readonly callsFunctions: boolean;
  readonly inputOf: (node: number) => readonly MapOutput[];
  /** By the id of a `scan` node. */
  readonly sources: ReadonlyMap<number, KeptSource>;
  readonly surroundings: StageMetadata['surroundings'];
  /** For each key, how many of the job's tasks with effects have had that key so far. */
  readonly twins: Map<string, number>;
  isIntact(file: BlockFile, partitions: number): boolean;
  /** Asked for each task in which a call failed: whether the next run should do it again. */
  mayCallAgain(): boolean;
}

/** Nodes are named by their places in `PlanFingerprint.ids`. */
interface Entry {
  readonly output: Omit<MapOutput, 'output'>;
  readonly indexAt: number | null;
  readonly metrics: Pick<TaskMetrics, 'rows' | 'counters' | 'joinKeys' | 'lacked'>;
  readonly receipt: unknown;
  /** Whether it is never reused, and is stored only so that the next run can say why. */
  readonly hasFailedCalls?: boolean | undefined;
}

const stampOf = ({ size, version, changed }: FileInfo) => `${size}:${version}:${changed}`;

function renumbered(
  { rows, counters, joinKeys, lacked }: Entry['metrics'],
  to: (id: number) => number,
): Entry['metrics'] {
  const byNode = <T>(map: ReadonlyMap<number, T>) => new Map([...map].map(([id, value]) => [to(id), value]));
  return {
    rows: byNode(rows),
    counters,
    joinKeys: joinKeys && byNode(joinKeys),
    lacked: lacked && { ...lacked, scan: to(lacked.scan) },
  };
}

/** One run of a stage whose tasks are kept. */
export class KeptStage implements StageCache {
  readonly shuffle: string;
  /** By task, whether its latest attempt was found. */
  readonly found = new Map<number, boolean>();
  /** How it differs from its last run. It is undefined if there was none. */
  readonly changes: string[] | undefined;
  hasDamage = false;
  hadFailedCalls = false;
  readonly #setting: StageSetting;
  readonly #files = new Map<string, FileMetadata>();
  /** By the id of a `scan` node. */
  readonly #identify = new Map<number, (split: unknown) => unknown>();
  readonly #keyOf: ReturnType<typeof taskKeys>;
  /** By a task's index and key, the key that sets it apart from its twins. */
  readonly #ownKeys = new Map<string, string>();
  #shared: string;

  constructor(setting: StageSetting) {
    const { store, stage, root, plan, name, inputOf, sources, surroundings, callsFunctions } = setting;
    this.#setting = setting;
    this.shuffle = setting.shuffle;
    this.#keyOf = taskKeys(root, stage.output, inputOf);
    this.#shared = digestOf([surroundings, plan.digest, setting.epoch]);
    const before = store.metadata<StageMetadata>(name);
    const alone = seesTasks(stage);
    for (const { files, bound } of sources.values()) {
      for (const file of files) {
        const [stamp, old] = [stampOf(file), before?.files.get(file.path)];
        const anew = splitBytes(stage, callsFunctions && !alone, (alone ? file.size : bound.facts.bytes) ?? 0);
        this.#files.set(file.path, old?.stamp === stamp && !alone ? old : { stamp, splitBytes: anew });
      }
    }
    const functions = plan.functions.map(({ fingerprint: { digest, parts } }) => ({ digest, parts }));
    const now: StageMetadata = { surroundings, plan: plan.digest, functions, files: this.#files };
    this.changes = before && changesSince(before, now, plan);
    if (this.changes?.length !== 0 || before?.files.size !== this.#files.size) store.setMetadata(name, now);
  }

  scan(node: number, request: Omit<SplitRequest, 'bytes'>): Scan {
    const { stage, callsFunctions, sources } = this.#setting;
    const { bound, files } = sources.get(node) as KeptSource;
    const bytes = splitBytes(stage, callsFunctions && !seesTasks(stage), bound.facts.bytes ?? 0);
    const scan = bound.scan({ ...request, bytes, bytesOf: ({ path }) => this.#files.get(path)?.splitBytes ?? bytes });
    let everyFile: string | undefined;
    this.#identify.set(node, (split) => {
      const identity = scan.identify?.(split);
      if (identity !== undefined) return identity;
      everyFile ??= digestOf(files);
      return [split, everyFile];
    });
    return scan;
  }

  async bounds(sample: () => Promise<Uint8Array[]>): Promise<Uint8Array[]> {
    const { store, name } = this.#setting;
    const key = hashOf('bounds', name, this.#shared);
    let bounds = store.metadata<Uint8Array[]>(key);
    if (!bounds) {
      bounds = await sample();
      store.setMetadata(key, bounds);
    }
    this.#shared = digestOf([this.#shared, bounds]);
    return bounds;
  }

  lookUp(task: Task, scan: number | undefined): ReturnType<StageCache['lookUp']> {
    const split = task.scan && this.#identify.get(scan as number)?.(task.scan.split);
    const key = this.#ownKey(task.index, this.#keyOf(this.#shared, task, split));
    const kept = this.#find(key);
    this.found.set(task.index, kept !== undefined);
    return kept ? { kept } : { keep: (outcome) => this.#keep(key, outcome) };
  }

  /** Gives identical tasks different keys, since each must have its own effects and random numbers. */
  #ownKey(index: number, key: string): string {
    const { stage, twins } = this.#setting;
    if (!stage.effects) return key;
    let own = this.#ownKeys.get(`${index} ${key}`);
    if (own === undefined) {
      twins.set(key, (twins.get(key) ?? 0) + 1);
      own = hashOf(`${key} ${twins.get(key)}`);
      this.#ownKeys.set(`${index} ${key}`, own);
    }
    return own;
  }

  #find(key: string): TaskOutcome | undefined {
    const { store, plan, isIntact } = this.#setting;
    const found = store.task<Entry>(key);
    if (!found) return undefined;
    const { output, indexAt, metrics, receipt, hasFailedCalls = false } = found.value;
    const file = indexAt === null ? null : { path: found.path, indexAt };
    const isUsable = !hasFailedCalls && isIntact(file, output.bytes.length);
    if (!file || !isUsable) store.letGo(found.path);
    this.hadFailedCalls ||= hasFailedCalls;
    this.hasDamage ||= !isUsable && !hasFailedCalls;
    if (!isUsable) return undefined;
    const idle = { reads: new Map(), scannedBytes: 0, spilledBytes: 0, shuffleSpilledBytes: 0, ms: 0 };
    return {
      output: { ...output, output: file, writeMs: 0 },
      metrics: { ...idle, ...renumbered(metrics, (place) => plan.ids[place]) },
      receipt,
    };
  }

  #keep(key: string, outcome: TaskOutcome): TaskOutcome {
    if ('error' in outcome) return outcome;
    const { store, plan } = this.#setting;
    const { output: blocks, ...sizes } = outcome.output as MapOutput;
    const file = blocks as BlockFile;
    const output = { ...sizes, entry: randomBytes(12).toString('base64') };
    const metrics = renumbered(outcome.metrics, (id) => plan.ids.indexOf(id));
    const hasFailedCalls = outcome.metrics.hasFailedCalls && this.#setting.mayCallAgain();
    try {
      store.setTask(
        key,
        { output, indexAt: file?.indexAt ?? null, metrics, receipt: outcome.receipt, hasFailedCalls } satisfies Entry,
        file,
      );
    } catch (error) {
      return { error, final: true };
    }
    return { ...outcome, output: { ...output, output: file } };
  }
}
