import { type PhysicalNode, type Stage, traitsOf } from '@millrace/core';
import type { JobSettings } from './job.ts';

/** Why a task with effects is not run again. */
export const HAS_EFFECTS =
  'that would repeat a function or command that may have effects, which happens only if `retries` is set';

/** When the tasks of a stage may run more than once. */
export interface RetryPolicy {
  /** How often a failed task runs again. */
  readonly retries: number;
  /** Whether its tasks must never run again, even after a lost block or a lost machine. */
  readonly once: boolean;
}

/** A stage with effects is retried only if the user has set `retries`. */
export function retryPolicy({ effects }: Stage, { retries = effects ? 0 : 1 }: JobSettings): RetryPolicy {
  return { retries, once: effects && retries === 0 };
}

/** How a second run compares with the first, from worst to best. Spark calls this the deterministic level. */
const LEVELS = ['other rows', 'same rows', 'same order'] as const;

export type Determinism = (typeof LEVELS)[number];

export function weakest(levels: readonly Determinism[]): Determinism {
  return LEVELS.find((level) => levels.includes(level)) ?? 'same order';
}

/** What a second run of a task gives each partition, if its `read` nodes give what `ofRead` says. */
export function determinismOf(
  { root, output, effects }: Pick<Stage, 'root' | 'output' | 'effects'>,
  ofRead: (node: number) => Determinism,
): Determinism {
  const levelOf = (node: PhysicalNode): Determinism => {
    if (node.kind === 'read') return ofRead(node.id);
    const { orderSensitive, reorders } = traitsOf(node);
    const input = weakest(node.inputs.map(levelOf));
    if (orderSensitive && input !== 'same order') return 'other rows';
    return reorders ? weakest([input, 'same rows']) : input;
  };
  const level = effects ? 'other rows' : levelOf(root);
  // These routings depend on the order of rows, or preserve it for a later stage that does.
  const byPosition = output.kind === 'exchange' && ['round-robin', 'forward', 'single'].includes(output.routing.kind);
  return byPosition && level !== 'same order' ? 'other rows' : level;
}
