import type { Closures } from '@millrace/compiler';
import type { LogicalNode, PlanRule, SourceFacts } from '@millrace/core';

/** What is known about the sources and the machine, and which rules to apply. */
export interface OptimizerSettings {
  /** What binding found out about each source, and about each `cache` node whose records are already held. */
  readonly sources: ReadonlyMap<LogicalNode, SourceFacts>;
  /** The plan's functions with their environments. Without it, they are read as they are now. */
  readonly closures?: Closures;
  /** The value that an expression's `captured` stands for, as it was when the action began. */
  captured?(index: number): unknown;
  readonly parallelism: number;
  /** The budget, in bytes. */
  readonly memory: number;
  /** With `false`, only the rules that a right result needs are applied. */
  readonly optimize: boolean;
  /** Tasks are kept for later runs, so none may depend on anything but its own input. */
  readonly stable?: boolean;
  /** The result is read by later jobs, which are to know what was inferred about its columns. */
  readonly fillsCache?: boolean;
  /** With `false`, every function is called. */
  readonly compile: boolean;
  /** Receives notes on what is legal but looks like a mistake. Without it, those checks are skipped. */
  readonly note?: (text: string) => void;
  /** Applied last, in order, unless `optimize` is off. */
  readonly rules?: readonly PlanRule[];
}
