import type { Progress, Report, StepOutline } from '@millrace/core';
import { MemoryHistory, ProgressWatch } from '@millrace/runtime';
import type { Budget } from '@millrace/runtime-memory';

const TICK_MS = 100;

/** Watches a running job: samples its memory, and calls `onProgress`. */
export class Monitor {
  readonly #budget: Budget;
  readonly #began: number;
  readonly #history = new MemoryHistory();
  #timer: NodeJS.Timeout | undefined;
  #tell: (() => void) | undefined;

  constructor(budget: Budget, began: number) {
    this.#budget = budget;
    this.#began = began;
  }

  /** Returns what the scheduler is to keep up to date, if anybody listens. What the listener throws goes to `fail`. */
  start(
    plan: readonly StepOutline[],
    onProgress: ((progress: Progress) => void) | undefined,
    fail: (error: unknown) => void,
  ): ProgressWatch | undefined {
    const budget = this.#budget;
    this.sample();
    this.#timer = setInterval(() => this.tick(), TICK_MS).unref();
    if (!onProgress) return undefined;
    const watch = new ProgressWatch(plan, () => budget.spilledBytes);
    this.#tell = () => {
      try {
        onProgress({
          elapsedMs: performance.now() - this.#began,
          memory: { budget: budget.bytes, used: budget.used },
          spilledBytes: budget.spilledBytes,
          stages: watch.stages(),
        });
      } catch (error) {
        this.#tell = undefined;
        fail(error);
      }
    };
    return watch;
  }

  sample(): void {
    this.#history.add(performance.now() - this.#began, this.#budget);
  }

  tick(): void {
    this.sample();
    this.#tell?.();
  }

  stop(): Report['memory'] {
    clearInterval(this.#timer);
    this.sample();
    return { budget: this.#budget.bytes, peak: this.#budget.peak, samples: this.#history.samples() };
  }
}
