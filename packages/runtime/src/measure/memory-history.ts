import type { MemorySample } from '@millrace/core';

const MOST_SAMPLES = 400;

/** The budget's use over time: the highest reading in each slot of time. Slots double in length as the job goes on. */
export class MemoryHistory {
  #samples: MemorySample[] = [];
  #slotMs = 5;
  #peak = 0;

  /** A `peak` that has risen since the last reading was reached between the two, and so is not missed. */
  add(atMs: number, { used, peak, spilledBytes }: { used: number; peak: number; spilledBytes: number }): void {
    this.#put({ atMs: Math.round(atMs), bytes: peak > this.#peak ? peak : used, spilledBytes });
    this.#peak = peak;
    while (this.#samples.length > MOST_SAMPLES) {
      this.#slotMs *= 2;
      for (const sample of this.#samples.splice(0)) this.#put(sample);
    }
  }

  samples(): MemorySample[] {
    return [...this.#samples];
  }

  #put(sample: MemorySample): void {
    const last = this.#samples.at(-1);
    const sameSlot = last && Math.floor(last.atMs / this.#slotMs) === Math.floor(sample.atMs / this.#slotMs);
    if (sameSlot) this.#samples[this.#samples.length - 1] = { ...sample, bytes: Math.max(last.bytes, sample.bytes) };
    else this.#samples.push(sample);
  }
}
