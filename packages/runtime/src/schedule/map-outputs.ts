import {
  type Broadcast,
  type BroadcastId,
  type Exchange,
  type MapOutput,
  MillraceError,
  unlessAborted,
} from '@millrace/core';
import { broadcastOf } from './broadcasts.ts';
import type { RunningJob } from './job.ts';
import type { Determinism } from './repeatable.ts';

/** How to make one map task's output again. */
export interface Lineage {
  rerun(map: number): Promise<MapOutput>;
  /** How a rerun compares with the first run, with the stage's inputs as they are now. */
  determinism(): Determinism;
}

/**
 * Thrown when a lost map output is recomputed with different rows, so that its earlier and later readers would
 * disagree.
 */
export class InputChanged extends Error {}

let runs = 0;

/** A number that tells one run of an exchange from all others. */
export const newRun = (): number => ++runs;

/** The committed map outputs of one run of one exchange: where the blocks are, and how large. */
export class MapOutputs {
  readonly exchange: Exchange;
  readonly shuffle: string;
  readonly maps: MapOutput[] = [];
  /** How to recompute an output. It is absent if the input is gone, as that of a loop's earlier round is. */
  lineage: Lineage | undefined;
  /** For each recomputation, how the new output compared with the old. */
  readonly remakes: Determinism[] = [];
  readonly #job: RunningJob;
  #broadcast: Broadcast<unknown[]> | undefined;
  #holders = 1;
  /** Resolves when the latest recovery has ended. Concurrent stages recover one at a time. */
  #recovery: Promise<unknown> = Promise.resolve();
  #onRelease: (() => void) | undefined;
  /** Outputs that reruns have replaced, which earlier tasks may still be reading. */
  #replaced: { output: unknown; broadcast?: Broadcast }[] = [];

  /** Whoever makes it is its first holder. */
  constructor(job: RunningJob, exchange: Exchange, shuffle: string) {
    this.#job = job;
    this.exchange = exchange;
    this.shuffle = shuffle;
  }

  /** What a reader gives to its shuffle manager. */
  get broadcast(): Broadcast<unknown[]> {
    this.#broadcast ??= broadcastOf(this.maps.map(({ output }) => output));
    return this.#broadcast;
  }

  get rows(): number {
    return this.maps.reduce((sum, { rows }) => sum + rows, 0);
  }

  get bytes(): number {
    return this.maps.reduce((sum, { bytes }) => bytes.reduce((a, b) => a + b, sum), 0);
  }

  get shared(): boolean {
    return this.#holders > 1;
  }

  hold(): this {
    this.#holders++;
    return this;
  }

  /** Drops one reference. The last one frees the blocks, and keeps their sizes. */
  release(): void {
    if (--this.#holders > 0) return;
    this.#free(this.maps);
    this.#onRelease?.();
  }

  /**
   * Notes that the last reader is freeing blocks as it goes. Anything else that needs them must wait, and then
   * recompute them all.
   */
  beginShedding(): void {
    const released = new Promise<void>((resolve) => (this.#onRelease = resolve));
    this.#recovery = Promise.all([this.#recovery, released]);
  }

  /** Makes a lost output again. Returns false if that has been done since the reader was given `seen`. */
  recover(map: number, seen: BroadcastId): Promise<boolean> {
    if (this.#onRelease) throw cannotRecover('its shuffle had promised to lose none');
    return this.#inTurn(async () => {
      if (this.broadcast.id !== seen) return false;
      const lost = this.maps[map];
      const { rerun, determinism } = this.#lineage();
      const found = await rerun(map);
      this.#replaced.push({ output: lost.output, broadcast: this.#broadcast });
      this.#broadcast = undefined;
      this.maps[map] = found;
      const sameSizes = found.rows === lost.rows && found.bytes.every((bytes, i) => bytes === lost.bytes[i]);
      this.remakes.push(sameSizes ? determinism() : 'other rows');
      return true;
    });
  }

  /** Takes a reference to the outputs, and first recomputes them if they were released. */
  revive(): Promise<this> {
    return this.#inTurn(async () => {
      if (this.#holders > 0) return this.hold();
      const { lineage } = this;
      if (!lineage || lineage.determinism() === 'other rows') {
        throw cannotRecover('its input is gone, and might not come out the same');
      }
      this.#onRelease = undefined;
      let map = 0;
      try {
        for (; map < this.maps.length; map++) this.maps[map] = await lineage.rerun(map);
      } catch (error) {
        this.#free(this.maps.slice(0, map));
        throw error;
      }
      this.remakes.push(lineage.determinism());
      return this.hold();
    });
  }

  #inTurn<T>(step: () => Promise<T>): Promise<T> {
    const result = unlessAborted(this.#recovery, this.#job.signal).then(step);
    this.#recovery = result.catch(() => {});
    return result;
  }

  #lineage(): Lineage {
    if (this.lineage) return this.lineage;
    throw cannotRecover('its input was a stream or an earlier round of a loop, and is gone');
  }

  #free(maps: readonly MapOutput[]): void {
    const all = [...this.#replaced.splice(0), { broadcast: this.#broadcast }];
    for (const { broadcast } of all) if (broadcast) this.#job.drop(broadcast);
    this.#broadcast = undefined;
    const outputs = [...maps, ...all].flatMap((entry) => ('output' in entry ? [entry.output] : []));
    this.#job.inBackground(this.#job.host.shuffle(this.shuffle).release(outputs));
  }
}

export function cannotRecover(why: string): MillraceError {
  const message = `A shuffle block was lost or damaged, and cannot be made again: ${why}. Check the disk under \`tempDir\`, and run the job again.`;
  return new MillraceError('BLOCK_LOST', message);
}
