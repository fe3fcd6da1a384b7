import { type BroadcastId, MillraceError, messageOf, type Submission, type TaskOutcome } from '@millrace/core';
import { ChildProcesses, clockMs, type PackedError, unpackError } from '@millrace/runtime';
import { type FromWorker, QUEUED, type ToWorker, WITHDRAWN } from './messages.ts';

/** What a pool needs of a `Worker`. */
export interface Thread {
  postMessage(message: ToWorker): void;
  on(event: 'message', listener: (message: FromWorker) => void): unknown;
  on(event: 'error', listener: (error: unknown) => void): unknown;
  on(event: 'exit', listener: (exitCode: number) => void): unknown;
  ref(): void;
  unref(): void;
  terminate(): unknown;
}

/** One attempt, from its submission until it settles. */
export interface PendingAttempt extends Submission {
  readonly id: number;
  readonly job: { readonly id: number; readonly setup: unknown };
  /** For each lane of its stage, the thread's place in the pool. */
  readonly threads: readonly number[];
  readonly settle: (outcome: TaskOutcome) => void;
  cancelled: boolean;
  /** The thread that has it, or that ran it. */
  thread?: WorkerThread;
  /** Where and when it was last sent, which is all that is known of it if the thread dies. */
  sent?: { readonly thread: number; readonly began: number };
}

export interface ThreadEvents {
  /** Called when the thread has room for another task. */
  onRoom(): void;
  /** Called when the thread has ended, with the attempts that did not cause that and can run elsewhere. */
  onExit(thread: WorkerThread, blameless: PendingAttempt[]): void;
}

function deathOf(cause: unknown, exitCode: number): MillraceError {
  if (cause instanceof Error && 'code' in cause && cause.code === 'ERR_WORKER_OUT_OF_MEMORY') {
    const message =
      'A worker thread ran out of JavaScript heap, which the memory budget does not cover. ' +
      'Keep less in functions, lists and broadcast sets, or raise --max-old-space-size.';
    return new MillraceError('WORKER_FAILED', message, { cause });
  }
  const how = cause === undefined ? `exited with status ${exitCode}` : `failed: ${messageOf(cause)}`;
  return new MillraceError('WORKER_FAILED', `A worker thread ${how}`, { cause });
}

/** The coordinator's side of one worker: what it has been sent, and which attempts it holds. */
export class WorkerThread {
  readonly #worker: Thread;
  /** Not a Map: an old one's discarded tables keep its entries, and so each task's outcome, until a full collection. */
  #held: readonly { readonly attempt: PendingAttempt; readonly state: Int32Array }[] = [];
  /** By job, the broadcasts that it has. */
  readonly #known = new Map<number, Set<BroadcastId>>();
  #killed = false;

  constructor(worker: Thread, shared: () => unknown, events: ThreadEvents) {
    this.#worker = worker;
    this.#post({ kind: 'start', shared: shared() });
    const commands = new ChildProcesses();
    let failure: unknown;
    this.#worker.on('error', (error) => {
      failure = error;
    });
    this.#worker.on('message', (message: FromWorker) => {
      if ('pid' in message) return commands.note(message.pid, message.running);
      const attempt = this.attempts.find((held) => held.id === message.id);
      if (!attempt) return;
      const { outcome } = message;
      this.#release(attempt);
      attempt.settle('error' in outcome ? { ...outcome, error: unpackError(outcome.error as PackedError) } : outcome);
      events.onRoom();
    });
    this.#worker.on('exit', (exitCode) => {
      commands.killAll();
      const { attempts } = this;
      // If the thread died before starting any attempt, blame the first. Otherwise a worker that cannot start would
      // restart for ever.
      const blamed = this.#killed ? undefined : attempts[0];
      const begun = attempts.filter((attempt) => attempt.once && this.#stateOf(attempt)?.[0] !== QUEUED);
      const ends = (attempt: PendingAttempt) => attempt === blamed || attempt.cancelled || begun.includes(attempt);
      this.#held = [];
      events.onExit(
        this,
        attempts.filter((attempt) => !ends(attempt)),
      );
      for (const attempt of attempts.filter(ends)) {
        const span = attempt.sent && { ...attempt.sent, ended: clockMs() };
        attempt.settle({ error: deathOf(failure, exitCode), span });
      }
    });
    this.#worker.unref();
  }

  /** The attempts that it holds, running or queued, oldest first. */
  get attempts(): PendingAttempt[] {
    return this.#held.map(({ attempt }) => attempt);
  }

  get load(): number {
    return this.#held.length;
  }

  /** Throws if the task is not cloneable. */
  send(attempt: PendingAttempt, place: number): void {
    const { id, job, task, meter } = attempt;
    let known = this.#known.get(job.id);
    if (!known) {
      this.#post({ kind: 'open', job: job.id, setup: job.setup });
      known = new Set();
      this.#known.set(job.id, known);
    }
    const broadcasts = [...new Set(attempt.broadcasts)].filter((broadcast) => !known.has(broadcast.id));
    const [lane, thread] = [attempt.threads.indexOf(place), place + 1];
    const state = new Int32Array(new SharedArrayBuffer(4));
    this.#post({
      kind: 'task',
      id,
      job: job.id,
      task,
      lane,
      thread,
      state,
      broadcasts,
      meter,
    });
    for (const broadcast of broadcasts) known.add(broadcast.id);
    attempt.thread = this;
    attempt.sent = { thread, began: clockMs() };
    this.#held = [...this.#held, { attempt, state }];
    this.#worker.ref();
  }

  /** Takes an attempt back, unless it has started. */
  withdraw(attempt: PendingAttempt): boolean {
    const state = this.#stateOf(attempt);
    if (!state || Atomics.compareExchange(state, 0, QUEUED, WITHDRAWN) !== QUEUED) return false;
    this.#release(attempt);
    attempt.thread = undefined;
    return true;
  }

  /** Asks a running attempt to stop at its next batch. */
  interrupt(attempt: PendingAttempt): void {
    const state = this.#stateOf(attempt);
    if (state) Atomics.store(state, 0, WITHDRAWN);
    this.#post({ kind: 'cancel', id: attempt.id });
  }

  drop(job: number, broadcast: BroadcastId): void {
    if (this.#known.get(job)?.delete(broadcast)) this.#post({ kind: 'drop', job, broadcast });
  }

  closeJob(job: number): void {
    if (this.#known.delete(job)) this.#post({ kind: 'close', job });
  }

  /** Lets it finish what it holds, give its memory back and end. */
  retire(): void {
    for (const job of this.#known.keys()) this.closeJob(job);
    this.#post({ kind: 'exit' });
  }

  kill(): void {
    this.#killed = true;
    void this.#worker.terminate();
  }

  #stateOf(attempt: PendingAttempt): Int32Array | undefined {
    return this.#held.find((held) => held.attempt === attempt)?.state;
  }

  #release(attempt: PendingAttempt): void {
    this.#held = this.#held.filter((held) => held.attempt !== attempt);
    if (this.#held.length === 0) this.#worker.unref();
  }

  #post(message: ToWorker): void {
    this.#worker.postMessage(message);
  }
}
