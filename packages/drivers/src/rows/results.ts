import { BatchBuilder } from '@millrace/columns';
import { type Batch, functionFailed, unlessAborted } from '@millrace/core';
import type { Space } from '../context.ts';
import type { KeptCopies } from './kept-copies.ts';
import { iteratorOf } from './returned.ts';

/** Collects what a function returns into batches, however much that is. */
export class Results {
  readonly builder: BatchBuilder;
  readonly #operator: string;
  readonly #copies: KeptCopies;
  #pending: Iterator<unknown> | undefined;

  constructor(space: Space, operator: string, copies: KeptCopies) {
    this.#copies = copies;
    this.builder = new BatchBuilder(space.arena, operator);
    this.#operator = operator;
  }

  /** Starts on an iterable that the function has returned. */
  begin(results: unknown): void {
    this.#pending = iteratorOf(this.#operator, results);
  }

  /** Takes results until they end, and then returns true, or until the batch is full. It runs the function's code. */
  drain(): boolean {
    const { builder } = this;
    const pending = this.#pending;
    while (pending && !builder.full) {
      const next = pending.next();
      if (next.done) {
        this.#pending = undefined;
        break;
      }
      builder.push(next.value);
    }
    return !builder.full;
  }

  /** Calls `fill`, which runs the function and returns whether it is done, and gives each batch that it fills. */
  *batchesOf(fill: () => boolean): Generator<Batch> {
    try {
      for (let done = false; !done; ) {
        try {
          done = fill();
        } catch (error) {
          throw functionFailed(this.#operator, error);
        }
        if (this.builder.full) yield this.#finish();
      }
    } finally {
      this.#abandon();
    }
  }

  /** Gives each batch that the results of an async generator fill. */
  async *batchesFrom(results: AsyncIterable<unknown>, signal: AbortSignal): AsyncGenerator<Batch> {
    const { builder } = this;
    const iterator = results[Symbol.asyncIterator]();
    const fill = async () => {
      while (!builder.full) {
        const next = await iterator.next();
        if (next.done || signal.aborted) return true;
        builder.push(next.value);
      }
      return false;
    };
    try {
      for (let done = false; !done; ) {
        done = await this.awaited(fill, signal);
        if (builder.full) yield this.#finish();
      }
    } finally {
      // The generator's `finally` blocks run once its last wait ends, and a job that was stopped does not wait for that.
      await this.awaited(() => iterator.return?.(), signal).catch(() => {});
    }
  }

  /** Runs the function's code, and waits for its result unless the task is stopped. */
  awaited<T>(work: () => T | Promise<T>, signal: AbortSignal): Promise<T> {
    const result = (async () => work())().catch((error) => {
      throw functionFailed(this.#operator, error);
    });
    result.catch(() => {});
    return unlessAborted(result, signal);
  }

  /** The last batch, if there is one. */
  rest(): Batch[] {
    return this.builder.length > 0 ? [this.#finish()] : [];
  }

  #finish(): Batch {
    return this.#copies.restore(this.builder.finish());
  }

  /** Lets a generator that will not be finished run its `finally` blocks. */
  #abandon(): void {
    const pending = this.#pending;
    this.#pending = undefined;
    try {
      pending?.return?.();
    } catch {
      // Ignore the error. The task has already stopped, for another error or because it has enough rows.
    }
  }
}
