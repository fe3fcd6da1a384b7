import type { Step } from '@millrace/core';
import { threadsFor } from './broadcast-tables.ts';
import type { RunningJob } from './job.ts';
import { exchangesOf, nodesOfKind } from './nodes.ts';
import type { Tracker } from './tracker.ts';

/**
 * A stage may start ahead of earlier ones only if its output, which is then held longer, is at most this part of the
 * budget.
 */
const MOST_EARLY_OUTPUT = 1 / 4;
/** Two stages may hold their broadcast tables at once only if each takes at most this part of the budget. */
const MOST_SHARED_TABLES = 1 / 64;

/** Whether a step must keep its place in the plan's order, because the user could notice a change. */
function isSequential(job: RunningJob, step: Step): boolean {
  if (step.kind === 'loop') return true;
  const { root, output, pinned } = step;
  const sources = nodesOfKind(root, 'scan').map(({ source }) => job.sources.get(source));
  return (
    // Functions on the calling thread may share variables.
    pinned !== undefined ||
    (output.kind === 'sink' && job.sinks[output.sink].isDirect) ||
    sources.some((source) => source?.skipsRows || source?.bound.facts.once)
  );
}

/** Says which of a list of steps may start, given those that are running and those that have ended. */
export class StepQueue {
  /** In the order of the plan. */
  waiting: Step[];
  readonly running = new Set<Step>();
  readonly #job: RunningJob;
  readonly #tracker: Tracker;
  readonly #wanted: readonly number[];
  /** The exchanges that these steps have written, and that are to be released after their last reader. */
  readonly #written = new Set<number>();

  /** The exchanges that are `wanted` outlive the steps. */
  constructor(job: RunningJob, tracker: Tracker, steps: readonly Step[], wanted: readonly number[]) {
    this.waiting = [...steps];
    this.#job = job;
    this.#tracker = tracker;
    this.#wanted = wanted;
  }

  /** Takes the first step that may start now. If none is running, that is the next in the plan. */
  take(): Step | undefined {
    const at = this.running.size === 0 ? 0 : this.#firstToJoin();
    const [step] = at < 0 ? [] : this.waiting.splice(at, 1);
    if (step) this.running.add(step);
    return step;
  }

  /** The exchanges that no step but this one still needs. */
  unreadAfter(step: Step): number[] {
    const others = [...this.running, ...this.waiting].filter((other) => other !== step);
    const needed = new Set(others.flatMap((other) => exchangesOf(other).reads));
    return [...this.#written].filter((id) => !needed.has(id));
  }

  /** Returns the exchanges that nothing needs any more. */
  end(step: Step): number[] {
    this.running.delete(step);
    for (const id of exchangesOf(step).writes) if (!this.#wanted.includes(id)) this.#written.add(id);
    const unread = this.unreadAfter(step);
    for (const id of unread) this.#written.delete(id);
    return unread;
  }

  #firstToJoin(): number {
    const running = [...this.running];
    if (running.some((step) => this.#runsAlone(step))) return -1;
    const unwritten = new Set(running.flatMap((step) => exchangesOf(step).writes));
    const tablesAreKept = running.some((step) => this.#keepsTables(step));
    let behindSequential = running.some((step) => isSequential(this.#job, step));
    return this.waiting.findIndex((step, at) => {
      const { reads, writes } = exchangesOf(step);
      const sequential = isSequential(this.#job, step);
      const blocked = (sequential && behindSequential) || reads.some((id) => unwritten.has(id));
      behindSequential ||= sequential;
      for (const id of writes) unwritten.add(id);
      if (blocked || step.kind === 'loop' || this.#runsAlone(step)) return false;
      const bytes = step.output.kind === 'exchange' ? (step.output.estimate?.bytes ?? Infinity) : 0;
      if (at > 0 && bytes > this.#job.settings.memory * MOST_EARLY_OUTPUT) return false;
      return !(tablesAreKept && this.#keepsTables(step));
    });
  }

  /** A loop keeps indexes on every thread from round to round, and a stage may use the shares of idle threads. */
  #runsAlone(step: Step): boolean {
    const { settings } = this.#job;
    return (
      step.kind === 'loop' || threadsFor(step.root, (id) => this.#tracker.get(id), settings) < settings.parallelism
    );
  }

  #keepsTables(step: Step): boolean {
    const { memory, parallelism } = this.#job.settings;
    const reads = step.kind === 'stage' ? nodesOfKind(step.root, 'read') : [];
    const broadcasts = reads.flatMap(({ as, exchange }) =>
      as === 'broadcast' ? this.#tracker.get(exchange).segments : [],
    );
    return (
      broadcasts.reduce((sum, { outputs }) => sum + outputs.bytes, 0) > (memory / parallelism) * MOST_SHARED_TABLES
    );
  }
}
