/**
 * A fingerprint of all that a function's results depend on, apart from its arguments and what it fetches as it runs.
 */
export type FunctionFingerprint =
  | {
      /** A hash of the function's code, and of all the code and data that it can reach. */
      readonly digest: string;
      /** A short digest for each variable that it uses, to tell which has changed. Its own text is under `''`. */
      readonly parts: ReadonlyMap<string, string>;
      /** The indexes by which expressions name its captured values, in an order that depends only on itself. */
      readonly captures: readonly number[];
    }
  /** Why the function has no fingerprint, as a phrase that follows "it". */
  | { readonly whyNot: string };

/** The results of one `remember.name`. */
export interface RememberedCalls {
  /**
   * The result for `key`. `call` runs only if no thread of any job has that result or is already fetching it. The
   * result is on disk before this resolves. A failure is not remembered.
   */
  once(key: unknown, call: () => Promise<unknown>, signal: AbortSignal): Promise<unknown>;
}

/** What the `mapAsync`s of a job have in common across its threads. */
export interface Calls {
  /**
   * The rate limiters: for each function id, the `process.hrtime.bigint()` at which its next call may begin. They are
   * in shared memory, and absent where tasks share none.
   */
  readonly clocks?: BigInt64Array | undefined;
  /** Absent without `state`. */
  readonly remembered?: ((name: string) => Promise<RememberedCalls>) | undefined;
}

/** What one stage took from the state folder. */
export interface StageReuse {
  readonly stage: number;
  /**
   * How many tasks the stage has, and how many of those were reused. `tasks` is null if the stage is not kept, or if
   * `explain` cannot count them yet.
   */
  readonly tasks: number | null;
  readonly reused: number;
  /** Why the others are run, such as "`parse` changed" or "3 new files". */
  readonly reasons: readonly string[];
}
