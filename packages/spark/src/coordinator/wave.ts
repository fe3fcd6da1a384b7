import { deserialize, serialize } from 'node:v8';
import {
  type AttemptSpan,
  type Broadcast,
  isMillraceError,
  MillraceError,
  messageOf,
  type StagePlan,
  type Submission,
  type TaskOutcome,
} from '@millrace/core';
import { type PackedError, type Storage, unpackError } from '@millrace/runtime';
import { portableScan } from '@millrace/sources';
import type { Frame } from '../frames.ts';
import type { OutcomeMessage, SparkOutput, TaskMessage } from '../messages.ts';
import { type Application, gist, type Listener } from './application.ts';
import { ResultFile } from './result-file.ts';

/** One attempt, from its submission until it settles. */
export interface PendingAttempt extends Submission {
  readonly settle: (outcome: TaskOutcome) => void;
  /** How often its result was lost with an executor before the driver had fetched it. */
  losses: number;
  wave?: Wave;
}

/** What a wave needs of its job. */
export interface WaveOwner {
  readonly job: number;
  readonly application: Application;
  readonly storage: Storage;
  spanOf(message: OutcomeMessage): AttemptSpan;
  requeue(attempt: PendingAttempt): void;
  onMapOutput(output: SparkOutput): void;
  onWaveEnd(wave: Wave): void;
}

const MOST_LOSSES = 3;
const NOT_AGAIN = 'The task may have effects, so it runs again only if `retries` is set.';
const SAME_FILES =
  'On Spark, every executor must have that file at that path: on a shared file system, or as a copy with the same time of last change, as `rsync -a` and `cp -p` make.';

let waves = 0;

export function planOf({ task, broadcasts }: Submission): StagePlan {
  return (broadcasts.find(({ id }) => id === task.stage) as Broadcast<StagePlan>).value;
}

/** The waves whose shuffles these tasks read. */
function inputsOf(attempts: readonly PendingAttempt[], broadcasts: readonly Broadcast[]): number[] {
  const reads = attempts.flatMap(({ task }) => Object.values(task.reads));
  const named = new Set(reads.flatMap(({ segments }) => segments.map(({ outputs }) => outputs)));
  const outputs = broadcasts.flatMap(({ id, value }) => (named.has(id) ? (value as SparkOutput[]) : []));
  return [...new Set(outputs.map(({ wave }) => wave))];
}

/** Tasks of one stage that run as one Spark job. Wave.java is the other half. */
export class Wave implements Listener {
  readonly number = ++waves;
  readonly #owner: WaveOwner;
  /** By slot, those that have not settled. */
  readonly #open = new Map<number, { attempt: PendingAttempt; result: ResultFile }>();

  constructor(owner: WaveOwner, attempts: readonly PendingAttempt[]) {
    this.#owner = owner;
    for (const [slot, attempt] of attempts.entries()) {
      this.#open.set(slot, { attempt, result: new ResultFile() });
      attempt.wave = this;
    }
  }

  start(): void {
    const { application, job, storage } = this.#owner;
    const attempts = [...this.#open.values()].map(({ attempt }) => attempt);
    const { root, output } = planOf(attempts[0]);
    const partitions =
      attempts[0].task.target.kind === 'exchange' && output.kind === 'exchange' ? output.partitions : 0;
    const broadcasts = [...new Set(attempts.flatMap((attempt) => attempt.broadcasts))];
    try {
      if (application.ended) throw application.ended;
      application.send('BROADCASTS', [], serialize(broadcasts));
      for (const [slot, { task }] of attempts.entries()) {
        const message: TaskMessage = {
          task: { ...task, scan: portableScan(task.scan, storage.heap) },
          lane: slot % task.lanes,
        };
        application.send('TASK', [job], serialize(message));
      }
    } catch (error) {
      this.onEnd(error);
      return;
    }
    application.listeners.set(this.number, this);
    const once = Number(attempts[0].once ?? false);
    const description = Buffer.from(`${root.site.call} ${root.site.at}`);
    application.send('WAVE', [job, this.number, partitions, once, ...inputsOf(attempts, broadcasts)], description);
  }

  /** Spark cannot cancel a single task, so the wave runs on until all its tasks are withdrawn. */
  withdraw(attempt: PendingAttempt, error: unknown): void {
    const slot = [...this.#open].find(([, entry]) => entry.attempt === attempt)?.[0];
    if (slot === undefined) return;
    if (this.#open.size === 1) this.#owner.application.send('CANCEL', [this.number]);
    this.#fail(slot, error);
  }

  onFrame({ kind, numbers: [, slot, failures], bytes }: Frame): void {
    if (kind === 'FAILED') {
      this.onEnd(new MillraceError('WORKER_FAILED', `Spark gave up on a stage. ${gist(bytes.toString())}`));
      return;
    }
    const entry = this.#open.get(slot);
    if (!entry) return;
    const { attempt, result } = entry;
    try {
      if (kind === 'BLOCK') result.append(bytes, this.#owner.storage.memory);
      else if (kind === 'OUTCOME') this.#settle(slot, attempt, result, deserialize(bytes), failures);
      else this.#lose(slot, attempt, result);
    } catch (cause) {
      const message = `Cannot keep a task's result: ${messageOf(cause)}. Check the disk under \`tempDir\`.`;
      this.withdraw(attempt, new MillraceError('IO_FAILED', message, { cause }));
    }
  }

  onEnd(error: unknown): void {
    for (const slot of this.#open.keys()) this.#fail(slot, error);
  }

  #settle(slot: number, attempt: PendingAttempt, result: ResultFile, message: OutcomeMessage, failures: number): void {
    const { outcome } = message;
    const span = this.#owner.spanOf(message);
    if ('error' in outcome) {
      result.remove();
      const error = unpackError(outcome.error as PackedError);
      if (isMillraceError(error) && error.code === 'INPUT_CHANGED') error.message += ` ${SAME_FILES}`;
      attempt.settle({ ...outcome, error, span });
    } else if (result.checksum === message.checksum) {
      let { output } = outcome;
      if (output.kind === 'sink') {
        output = { ...output, spooled: { blocks: output.spooled.blocks, pages: [], pagedBytes: 0, path: result.path } };
      } else if (output.kind === 'exchange') this.#owner.onMapOutput(output.output as SparkOutput);
      attempt.settle({ ...outcome, output, span, metrics: { ...outcome.metrics, retries: failures + attempt.losses } });
    } else {
      this.#lose(slot, attempt, result);
      return;
    }
    this.#close(slot);
  }

  #lose(slot: number, attempt: PendingAttempt, result: ResultFile): void {
    if (attempt.once || ++attempt.losses > MOST_LOSSES) {
      const how = attempt.once ? `. ${NOT_AGAIN}` : ' each time that it ran.';
      this.#fail(slot, new MillraceError('WORKER_FAILED', `Spark lost a task's result${how}`));
      return;
    }
    result.remove();
    this.#owner.requeue(attempt);
    this.#close(slot);
  }

  #fail(slot: number, error: unknown): void {
    const entry = this.#open.get(slot);
    entry?.result.remove();
    entry?.attempt.settle({ error });
    this.#close(slot);
  }

  #close(slot: number): void {
    this.#open.delete(slot);
    if (this.#open.size > 0) return;
    this.#owner.application.listeners.delete(this.number);
    this.#owner.onWaveEnd(this);
  }
}
