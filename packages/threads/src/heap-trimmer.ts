import { MiB } from '@millrace/core';

/** A short job ends before there is anything to gain. */
const FIRST_LOOK_MS = 1000;
const LOOK_EVERY_MS = 50;
/** Heap growth within this many checks of a trim, about a second of work, counts as what the job needs. */
const LOOKS_TO_SETTLE = 20;
const LEAST_SLACK = 4 * MiB;
/** A larger heap is mostly what functions keep. Trimming it would take long, and give back little. */
const LARGEST_BYTES = 128 * MiB;

// Both modules are loaded late, since most workers never need them.
const heapBytes = () => process.getBuiltinModule('node:v8').getHeapStatistics().total_heap_size;

/** The inspector's is the one full collection that needs no flag, and it shrinks the nursery too. It opens no port. */
async function collectGarbage(): Promise<void> {
  const session = new (process.getBuiltinModule('node:inspector/promises').Session)();
  session.connect();
  await session.post('HeapProfiler.collectGarbage');
  session.disconnect();
}

/**
 * Keeps a worker's JavaScript heap from creeping up. In a long job, V8 enlarges the nursery and collects less often,
 * though no more is alive. Worker limits cannot prevent that, since they are fixed at start and a worker serves jobs of
 * any budget. A job that makes much garbage needs a large heap to be fast, so growth within a second of the start or a
 * trim is left alone.
 */
export class HeapTrimmer {
  #due = performance.now() + FIRST_LOOK_MS;
  /** How many more looks may raise `needed`. */
  #settling = 1;
  #needed = 0;

  /** Gives a promise, to be awaited, if the heap has crept by more than an eighth of the thread's `share` of the budget. */
  trim(share: number): Promise<void> | undefined {
    const now = performance.now();
    if (now < this.#due || share / 8 >= LARGEST_BYTES) return undefined;
    this.#due = now + LOOK_EVERY_MS;
    const bytes = heapBytes();
    if (this.#settling-- > 0) this.#needed = Math.max(this.#needed, bytes);
    if (bytes <= this.#needed + Math.max(LEAST_SLACK, share / 8) || bytes > LARGEST_BYTES) return undefined;
    this.#settling = LOOKS_TO_SETTLE;
    // Node's permission model denies the inspector. The job is as right without it.
    return collectGarbage().catch(() => {
      this.#due = Infinity;
    });
  }
}
