/** An operator of a stage, in words. */
export interface OperatorOutline {
  readonly id: number;
  /** In a word, such as `combine`. */
  readonly name: string;
  /** The call that it was planned for, and where. */
  readonly operator: string;
  /** What it does, such as `sort by (price desc)`. */
  readonly detail: string;
  /** The operators of the same stage that feed it. */
  readonly inputs: readonly number[];
  /** For a step of a fused chain, the chain's id. */
  readonly chain?: number;
  /** For a `read`, the exchange or loop variable. */
  readonly exchange?: number;
  readonly source?: SourceOutline;
  /** Why a function of its is called for each record, where the engine would rather have run it on columns. */
  readonly notCompiled?: string;
}

/** A source, in words. */
export interface SourceOutline {
  /** Such as `orders.csv`. */
  readonly description: string;
  readonly gzip: boolean;
}

/** A stage, in words. */
export interface StageOutline {
  readonly kind: 'stage';
  readonly id: number;
  /** Such as `source → flatMap → map → combine`. */
  readonly flow: string;
  /** Each comes after its inputs, so the last one feeds the output. */
  readonly operators: readonly OperatorOutline[];
  /** The exchanges and loop variables that it reads. */
  readonly reads: readonly number[];
  readonly output:
    | { readonly kind: 'sink'; readonly sink: number }
    | {
        readonly kind: 'exchange';
        readonly id: number;
        readonly detail: string;
        readonly shuffle?: { readonly name: string; readonly reason: string };
      };
  /** Why it has to run on the calling thread, if it does. */
  readonly pinned?: string;
}

/** A loop and the steps of its body, in words. */
export interface LoopOutline {
  readonly kind: 'loop';
  readonly id: number;
  readonly operator: string;
  readonly max: number;
  readonly variables: readonly {
    readonly id: number;
    readonly initial: number;
    readonly next: number;
    /** For a delta loop's solution, the id of the stage that now and then merges what rounds have added to it. */
    readonly compactedBy?: number;
  }[];
  readonly body: readonly StepOutline[];
}

/** A stage or a loop as plain data, as `explain` gives it in JSON and as the report holds it. */
export type StepOutline = StageOutline | LoopOutline;
