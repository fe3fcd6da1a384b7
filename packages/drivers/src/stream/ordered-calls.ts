/** So many results may wait behind a slow call, for each call that may run, before no more are started. */
const WAITING_FOR_EACH = 16;

/** A window of calls that end in any order, and whose results are taken in the order in which they began. */
export class OrderedCalls {
  readonly #concurrency: number;
  /** By the number of the call. */
  readonly #results = new Map<number, unknown>();
  #begun = 0;
  #taken = 0;
  #running = 0;
  #failure: { readonly error: unknown } | undefined;
  #wake: (() => void) | undefined;

  constructor(concurrency: number) {
    this.#concurrency = concurrency;
  }

  /** Never true after a failure, so no call begins after one. */
  hasRoom(): boolean {
    return (
      !this.#failure && this.#running < this.#concurrency && this.#results.size < this.#concurrency * WAITING_FOR_EACH
    );
  }

  isEmpty(): boolean {
    return this.#taken === this.#begun;
  }

  add(call: Promise<unknown>, onRejected: (error: unknown) => void): void {
    const number = this.#begun++;
    this.#running++;
    call.then((result) => {
      this.#running--;
      this.#results.set(number, result);
      this.#wake?.();
    }, onRejected);
  }

  /** Whether the earliest call that has not been taken has ended. Throws the first failure. */
  hasResult(): boolean {
    if (this.#failure) throw this.#failure.error;
    return this.#results.has(this.#taken);
  }

  takeResult(): unknown {
    const result = this.#results.get(this.#taken);
    this.#results.delete(this.#taken++);
    return result;
  }

  fail(error: unknown): void {
    this.#failure ??= { error };
    this.#wake?.();
  }

  /** Resolves when a call ends, on a failure, or after `ms`. */
  async change(ms?: number): Promise<void> {
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#wake = resolve;
      if (ms !== undefined) timer = setTimeout(resolve, ms);
    });
    clearTimeout(timer);
  }
}
