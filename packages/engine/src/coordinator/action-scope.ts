import type { FileSystem, LogicalNode, UserFunction } from '@millrace/core';
import type { ReportBuilder, TaskHost } from '@millrace/runtime';
import type { Budget } from '@millrace/runtime-memory';
import type { Placement } from './placement.ts';
import type { Settings } from './settings.ts';
import type { Surveys } from './surveys.ts';

export interface Purpose {
  /** The job is only looked at, so what is read of a pipe is put back. */
  readonly peek?: boolean;
  readonly stop?: AbortSignal;
  readonly writesCells?: boolean;
  readonly fillsCache?: boolean;
}

/** What every step of an action works with. It lasts until the action ends. */
export interface ActionScope {
  readonly settings: Settings;
  readonly purpose: Purpose;
  readonly roots: readonly LogicalNode[];
  /** A node's or a function's place in these lists is its id. */
  readonly nodes: readonly LogicalNode[];
  readonly functions: readonly UserFunction[];
  readonly placement: Placement;
  readonly signal: AbortSignal;
  readonly budget: Budget;
  readonly host: TaskHost;
  readonly files: Required<FileSystem>;
  readonly report: ReportBuilder;
  readonly surveys: Surveys;
  /** Clean-ups run in reverse when the action ends. */
  defer(...cleanUps: (() => unknown)[]): void;
}
