import type { AttemptSpan, TaskSpan } from '@millrace/core';

const MOST_SPANS = 3000;
/** This many failed or retried attempts keep their own span, however many tasks there are. */
const MOST_MISHAPS = 300;

type Entry = { -readonly [Key in keyof TaskSpan]: TaskSpan[Key] };

const tenths = (ms: number) => Math.round(ms * 10) / 10;

/** The time in a form that means the same on every thread. */
export function clockMs(): number {
  return performance.timeOrigin + performance.now();
}

/** Which thread ran what, and when. Once it is full, neighbours on a thread are merged, shortest first. */
export class Timeline {
  readonly #began: number;
  /** By thread, in order of time. */
  readonly #threads = new Map<number, Entry[]>();
  readonly #mishaps = new Set<Entry>();
  #count = 0;
  /** Neighbours that together last no longer than this become one span. */
  #grainMs = 0.5;

  constructor(began = clockMs()) {
    this.#began = began;
  }

  add(
    { stage, task, attempt, outcome }: Pick<TaskSpan, 'stage' | 'task' | 'attempt' | 'outcome'>,
    { thread, began, ended }: AttemptSpan,
  ): void {
    const entries = this.#threads.get(thread) ?? [];
    this.#threads.set(thread, entries);
    // Of an attempt whose thread died, only the time when it was queued is known.
    const startMs = Math.max(began - this.#began, entries.at(-1)?.endMs ?? 0);
    const endMs = Math.max(startMs, ended - this.#began);
    const entry = { stage, task, attempt, outcome, thread, startMs, endMs, busyMs: endMs - startMs, tasks: 1 };
    entries.push(entry);
    if ((outcome === 'failed' || attempt > 0) && this.#mishaps.size < MOST_MISHAPS) this.#mishaps.add(entry);
    if (++this.#count > MOST_SPANS) while (this.#count > MOST_SPANS / 2) this.#coarsen();
  }

  spans(): TaskSpan[] {
    return [...this.#threads.values()]
      .flat()
      .map((span) => ({
        ...span,
        startMs: tenths(span.startMs),
        endMs: tenths(span.endMs),
        busyMs: tenths(span.busyMs),
      }))
      .sort((a, b) => a.startMs - b.startMs);
  }

  #coarsen(): void {
    this.#grainMs *= 2;
    for (const [thread, entries] of this.#threads) {
      const merged: Entry[] = [];
      for (const entry of entries) {
        const last = merged.at(-1);
        const apart = !last || this.#mishaps.has(last) || this.#mishaps.has(entry);
        if (apart || entry.endMs - last.startMs > this.#grainMs) {
          merged.push(entry);
          continue;
        }
        const { stage, task, attempt, outcome } = entry.busyMs > last.busyMs ? entry : last;
        Object.assign(last, { stage, task, attempt, outcome, endMs: entry.endMs });
        last.busyMs += entry.busyMs;
        last.tasks += entry.tasks;
        this.#count--;
      }
      this.#threads.set(thread, merged);
    }
  }
}
