import { serialize } from 'node:v8';
import { type Attempt, aborted, type Executor, nodesOf, type Submission, type TaskOutcome } from '@millrace/core';
import { clockMs, type Storage } from '@millrace/runtime';
import type { SparkOutput } from '../messages.ts';
import type { Application, ApplicationOptions } from './application.ts';
import { holdApplication } from './applications.ts';
import { onRelease } from './held-by-spark.ts';
import { type PendingAttempt, planOf, Wave, type WaveOwner } from './wave.ts';

export interface SparkJob extends ApplicationOptions {
  /** What `serveExecutor` is to assemble the job's environment from. It must be cloneable. */
  readonly setup: unknown;
  readonly lanes: number;
  /** Shuffles go once they have been read. If an executor is then lost, Spark has to make more of them again. */
  readonly releasesEarly: boolean;
  /** The coordinator's, for the files in which results wait. */
  readonly storage: Storage;
  readonly signal: AbortSignal;
}

/**
 * How long to gather tasks into one wave. The scheduler submits them one by one, and a Spark job costs far more than a
 * task.
 */
const GATHER_MS = 10;

let jobs = 0;

/** An executor for one job, once Spark is ready for it. */
export async function openSpark(job: SparkJob): Promise<Executor> {
  const setup = serialize(job.setup);
  return new SparkExecutor(await holdApplication(job, job.signal), job, setup);
}

/** Hands a job's tasks to Spark in waves. Spark decides where and when each runs, and retries it after a crash. */
class SparkExecutor implements Executor {
  readonly lanes: number;
  readonly #owner: WaveOwner;
  readonly #waves = new Set<Wave>();
  /** By wave, the slots whose map outputs are still wanted. */
  readonly #wanted = new Map<number, Set<number>>();
  #waiting: PendingAttempt[] = [];
  #timer: NodeJS.Timeout | undefined;

  constructor(application: Application, { lanes, storage, releasesEarly }: SparkJob, setup: Buffer) {
    this.lanes = lanes;
    const threads = new Map<string, number>();
    const clockOffset = clockMs() - Date.now();
    this.#owner = {
      job: ++jobs,
      application,
      storage,
      spanOf({ process, began, ended }) {
        const thread = threads.get(process) ?? threads.size + 1;
        threads.set(process, thread);
        return { thread, began: began + clockOffset, ended: ended + clockOffset, remote: true };
      },
      requeue: (attempt) => this.#enqueue(attempt),
      onMapOutput: (output) => {
        if (releasesEarly) this.#keepUntilReleased(output);
      },
      onWaveEnd: (wave) => {
        this.#waves.delete(wave);
        this.#releaseIfUnwanted(wave.number);
        this.#gather();
      },
    };
    application.send('JOB', [this.#owner.job], setup);
  }

  submit(submission: Submission): Attempt {
    let settle: PendingAttempt['settle'] = () => {};
    const outcome = new Promise<TaskOutcome>((resolve) => {
      settle = resolve;
    });
    const attempt: PendingAttempt = { ...submission, settle, losses: 0 };
    this.#enqueue(attempt);
    const cancel = () => {
      this.#waiting = this.#waiting.filter((other) => other !== attempt);
      attempt.wave?.withdraw(attempt, aborted());
      settle({ error: aborted() });
    };
    // A process whose task has failed is ended in any case.
    return { outcome, cancel, distrust() {} };
  }

  /** Each wave carries its own broadcasts. */
  drop(): void {}

  close(): void {
    clearTimeout(this.#timer);
    for (const wave of this.#wanted.keys()) onRelease.delete(wave);
    this.#wanted.clear();
    this.#owner.application.send('CLOSE', [this.#owner.job]);
    this.#owner.application.release();
  }

  #keepUntilReleased({ wave, slot }: SparkOutput): void {
    const slots = this.#wanted.get(wave) ?? new Set();
    this.#wanted.set(wave, slots.add(slot));
    onRelease.set(wave, (released) => {
      slots.delete(released);
      this.#releaseIfUnwanted(wave);
    });
  }

  /** A wave has one shuffle, which goes as a whole. */
  #releaseIfUnwanted(wave: number): void {
    if (this.#wanted.get(wave)?.size !== 0 || [...this.#waves].some(({ number }) => number === wave)) return;
    this.#wanted.delete(wave);
    onRelease.delete(wave);
    this.#owner.application.send('RELEASE', [this.#owner.job, wave]);
  }

  #enqueue(attempt: PendingAttempt): void {
    this.#waiting.push(attempt);
    this.#gather();
  }

  #gather(): void {
    if (this.#waiting.length > 0) this.#timer ??= setTimeout(() => this.#dispatch(), GATHER_MS);
  }

  #dispatch(): void {
    this.#timer = undefined;
    while (this.#waiting.length > 0) {
      const [first] = this.#waiting;
      // Spark would run as many as it has cores for, and `mapAsync`'s concurrency is shared out among the lanes.
      const limited = nodesOf([planOf(first).root]).some(({ kind }) => kind === 'mapAsync');
      if (limited && this.#waves.size > 0) return;
      const alike = ({ task }: PendingAttempt) =>
        task.stage === first.task.stage && task.target.kind === first.task.target.kind;
      const attempts = new Set(this.#waiting.filter(alike).slice(0, limited ? first.task.lanes : undefined));
      this.#waiting = this.#waiting.filter((attempt) => !attempts.has(attempt));
      const wave = new Wave(this.#owner, [...attempts]);
      this.#waves.add(wave);
      wave.start();
    }
  }
}
