import type { NodeOf } from '@millrace/core';

/** Which of a side's rows come out on their own, without a partner. */
export type Kept = 'none' | 'matched' | 'unmatched';

/** A join's type, restated for the side that is held (build) and the side that streams past it (probe). */
export interface Roles {
  readonly build: 0 | 1;
  readonly probe: 0 | 1;
  /** Rows that match come out as pairs. */
  readonly pairs: boolean;
  readonly buildKept: Kept;
  readonly probeKept: Kept;
}

const KEPT = {
  inner: ['none', 'none'],
  left: ['unmatched', 'none'],
  right: ['none', 'unmatched'],
  full: ['unmatched', 'unmatched'],
  semi: ['matched', 'none'],
  anti: ['unmatched', 'none'],
} as const;

export function rolesOf({ type, build: side }: NodeOf<'join'>): Roles {
  const [build, probe] = side === 'left' ? ([0, 1] as const) : ([1, 0] as const);
  const pairs = type !== 'semi' && type !== 'anti';
  return { build, probe, pairs, buildKept: KEPT[type][build], probeKept: KEPT[type][probe] };
}
