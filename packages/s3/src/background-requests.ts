import { mapConcurrently } from '@millrace/core';

/** Requests that go on in the background. The first to fail is thrown at whoever next waits. */
export class BackgroundRequests {
  readonly #running = new Set<Promise<void>>();
  #failure: { readonly error: unknown } | undefined;

  add(request: Promise<unknown>): void {
    const running: Promise<void> = request
      .catch((error) => {
        this.#failure ??= { error };
      })
      .then(() => void this.#running.delete(running));
    this.#running.add(running);
  }

  /** Waits until no more than `count` are under way. */
  async atMost(count: number): Promise<void> {
    while (this.#running.size > count && !this.#failure) await Promise.race(this.#running);
    if (this.#failure) throw this.#failure.error;
  }

  /** Waits for all, however they end. */
  async settle(): Promise<void> {
    await Promise.all(this.#running);
  }
}

const CONCURRENCY = 16;

/** Makes a request for each item, several at a time. It settles only when none is under way. */
export const forEach = <T>(items: Iterable<T>, request: (item: T) => Promise<unknown>) =>
  mapConcurrently(items, CONCURRENCY, request);
