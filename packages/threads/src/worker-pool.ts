import {
  type Attempt,
  aborted,
  type BroadcastId,
  type Executor,
  type Submission,
  type Task,
  type TaskOutcome,
} from '@millrace/core';
import { GRACE_MS } from './messages.ts';
import { type PendingAttempt, type Thread, WorkerThread } from './worker-thread.ts';

/** One task runs and one is queued, so that no worker waits for the coordinator. */
const TASKS_A_THREAD = 2;
/**
 * Idle workers are ended after this long. Shared memory is freed only once every thread that saw it has collected
 * garbage, which an idle one never does.
 */
const IDLE_MS = 3000;

/** Workers' places in the pool count from 0. */
export const CALLING_THREAD = -1;

/** The worker threads of a process, which all its jobs share. An idle worker does not keep the process alive. */
export class WorkerPool {
  readonly #spawn: (place: number) => Thread;
  readonly #shared: () => unknown;
  readonly #threads = new Map<number, WorkerThread>();
  #waiting: PendingAttempt[] = [];
  #jobs = 0;
  #ids = 0;
  #idleMs = IDLE_MS;
  #idleTimer: NodeJS.Timeout | undefined;

  /** `spawn` gives the thread for a place. That calls `serveTasks`, which gets what `shared` returns. */
  constructor(spawn: (place: number) => Thread, shared: () => unknown) {
    this.#spawn = spawn;
    this.#shared = shared;
  }

  /** Starts threads ahead of their first task. */
  warm(count: number): void {
    for (let place = 0; place < count; place++) this.#threadAt(place);
    this.#endWhenIdle();
  }

  /**
   * An executor for one job. Each thread assembles its environment from `setup`, which must be cloneable. With
   * `usesCaller`, the first lane is the calling thread, which saves starting a worker.
   */
  open(setup: unknown, lanes: number, usesCaller = false): Executor {
    const job = { id: ++this.#ids, setup };
    const all = Array.from({ length: lanes }, (_, lane) => (usesCaller ? CALLING_THREAD + lane : lane));
    /** By stage, for those that may use only some of the threads: which of them is its lane 0. */
    const firstThreads = new Map<BroadcastId, number>();
    const threadsFor = ({ stage, lanes: used }: Task): number[] => {
      if (used >= lanes) return all;
      const first = firstThreads.get(stage) ?? all.indexOf(this.#leastLoaded(all));
      firstThreads.set(stage, first);
      return Array.from({ length: used }, (_, lane) => all[(first + lane) % lanes]);
    };
    this.#jobs++;
    return {
      lanes,
      poolsMemory: true,
      submit: (submission) => this.#submit(job, threadsFor(submission.task), submission),
      drop: (broadcast) => {
        for (const thread of this.#threads.values()) thread.drop(job.id, broadcast.id);
      },
      close: () => {
        for (const thread of this.#threads.values()) thread.closeJob(job.id);
        this.#jobs--;
        this.#endWhenIdle();
      },
    };
  }

  /** No more jobs will be opened, so the threads end as soon as the open ones have. */
  retire(): void {
    this.#idleMs = 0;
    this.#endWhenIdle();
  }

  #submit(job: PendingAttempt['job'], threads: readonly number[], submission: Submission): Attempt {
    let resolve: (outcome: TaskOutcome) => void;
    const outcome = new Promise<TaskOutcome>((given) => {
      resolve = given;
    });
    let settled = false;
    let killer: NodeJS.Timeout | undefined;
    const settle = (result: TaskOutcome) => {
      settled = true;
      clearTimeout(killer);
      resolve(result);
    };
    // With the spread first, V8 would make a hidden class for each attempt, which only a full collection frees.
    const attempt: PendingAttempt = { id: ++this.#ids, job, threads, settle, cancelled: false, ...submission };
    this.#waiting.push(attempt);
    this.#dispatch();

    const cancel = () => {
      if (settled || attempt.cancelled) return;
      attempt.cancelled = true;
      const { thread } = attempt;
      if (!thread || thread.withdraw(attempt)) {
        this.#waiting = this.#waiting.filter((other) => other !== attempt);
        settle({ error: aborted() });
        // Not at once: the job's other attempts are about to be cancelled too.
        queueMicrotask(() => this.#dispatch());
        return;
      }
      thread.interrupt(attempt);
      killer = setTimeout(() => {
        thread.kill();
        this.#replace(thread);
        // A thread that is stuck in a system call cannot even be terminated.
        killer = setTimeout(settle, GRACE_MS, { error: aborted() });
      }, GRACE_MS);
    };
    const distrust = () => {
      if (attempt.thread && this.#replace(attempt.thread)) attempt.thread.retire();
    };
    return { outcome, cancel, distrust };
  }

  /** Takes a thread out of the pool, and hands on what it has not started. */
  #replace(thread: WorkerThread): boolean {
    const [place] = [...this.#threads].find(([, other]) => other === thread) ?? [];
    if (place === undefined) return false;
    this.#threads.delete(place);
    this.#waiting.unshift(...thread.attempts.filter((attempt) => thread.withdraw(attempt)));
    this.#dispatch();
    return true;
  }

  #dispatch(): void {
    this.#waiting = this.#waiting.filter((attempt) => {
      const place = this.#placeFor(attempt);
      if (this.#loadAt(place) >= TASKS_A_THREAD) return true;
      this.#send(attempt, place);
      return false;
    });
    // A task should not wait behind another while a thread has nothing to do.
    for (const thread of this.#threads.values()) {
      const attempt = thread.attempts.at(1);
      const place = attempt && this.#placeFor(attempt);
      if (attempt && place !== undefined && this.#loadAt(place) === 0 && thread.withdraw(attempt))
        this.#send(attempt, place);
    }
  }

  #placeFor({ lane, threads }: PendingAttempt): number {
    return lane === undefined ? this.#leastLoaded(threads) : threads[lane];
  }

  #leastLoaded(places: readonly number[]): number {
    let best = places[0];
    for (const other of places) if (this.#loadAt(other) < this.#loadAt(best)) best = other;
    return best;
  }

  #loadAt(place: number): number {
    return this.#threads.get(place)?.load ?? 0;
  }

  #send(attempt: PendingAttempt, place: number): void {
    try {
      this.#threadAt(place).send(attempt, place);
    } catch (error) {
      attempt.settle({ error });
    }
  }

  #threadAt(place: number): WorkerThread {
    const known = this.#threads.get(place);
    if (known) return known;
    const started = new WorkerThread(this.#spawn(place), this.#shared, {
      onRoom: () => this.#dispatch(),
      onExit: (thread, blameless) => {
        if (this.#threads.get(place) === thread) this.#threads.delete(place);
        for (const attempt of blameless) attempt.thread = undefined;
        this.#waiting.unshift(...blameless);
        this.#dispatch();
      },
    });
    this.#threads.set(place, started);
    return started;
  }

  #endWhenIdle(): void {
    clearTimeout(this.#idleTimer);
    this.#idleTimer = setTimeout(() => {
      if (this.#jobs > 0) return;
      for (const thread of this.#threads.values()) thread.retire();
      this.#threads.clear();
    }, this.#idleMs).unref();
  }
}
