import { broadcastFits, formatSize, keptTableFits, MiB, mayRepeat } from '@millrace/core';
import type { Size } from '../analysis/sizes.ts';
import { givesLeftRecords, type OperatorOf } from '../operators.ts';
import type { OptimizerSettings } from '../settings.ts';

export type Side = 0 | 1;
export const SIDE_NAMES = ['left', 'right'] as const;

export interface JoinChoice {
  readonly strategy: 'broadcast' | 'hash' | 'sort-merge';
  readonly build: Side;
  readonly reason: string;
  /** The tables of a partitioned build side last from one round of a loop to the next. */
  readonly isKept?: boolean;
}

export interface JoinInputs {
  readonly sizes: readonly [Size, Size];
  /** Which sides a partitioned join would leave where they are. */
  readonly stays: readonly boolean[];
  readonly hasIntegerKey: boolean;
  readonly bothSorted: boolean;
  /** In a loop, the side that is the same in every round, if just one is. */
  readonly invariant?: Side;
  /** Whether the key may hold several types. One task could then miss a mismatch, which only hash exchanges detect. */
  typesAreMixed(): boolean;
}

// Costs are in the time that it takes to put one byte in a hash table.
const SHUFFLE_COST = 2;
/** What an exchange costs even when it is empty: a stage, and its tasks. */
const STAGE_COST = MiB;
/** About how many rounds share the cost of what a loop does only once. */
const USUAL_ROUNDS = 4;

/** Picks the strategy that moves and hashes the fewest bytes. A hint overrides it, where the join's type allows. */
export function chooseJoin(join: OperatorOf<'join'>, inputs: JoinInputs, settings: OptimizerSettings): JoinChoice {
  const { sizes, stays } = inputs;
  // Of a semi or anti join's right side, a table holds each key only once.
  const rightBytes = sizes[1].bytes / (givesLeftRecords(join) ? 2 : 1);
  const smaller: Side = sizes[0].bytes < rightBytes ? 0 : 1;
  const partitioned = (reason: string): JoinChoice => ({ strategy: 'hash', build: smaller, reason });
  const asked = `the job asks for ${join.strategy}`;

  if (join.strategy === 'hash' || join.strategy === 'sort-merge') {
    return { strategy: join.strategy, build: smaller, reason: asked };
  }
  if (join.strategy !== 'auto') {
    const build = join.strategy === 'broadcast-left' ? 0 : 1;
    if (mayRepeat(join.type, SIDE_NAMES[build])) return { strategy: 'broadcast', build, reason: asked };
    return partitioned(
      `${asked}, but a ${join.type} join would then give ${SIDE_NAMES[build]} rows once for each task`,
    );
  }
  if (!settings.optimize) return partitioned('optimizing is turned off');
  const kept = inputs.invariant === undefined ? undefined : keptSide(join, inputs.invariant, inputs, settings);
  if (kept) return kept;
  if (stays.every(Boolean)) {
    if (!inputs.bothSorted) return partitioned('both sides are already partitioned alike');
    return { strategy: 'sort-merge', build: smaller, reason: 'both sides are already partitioned alike, and sorted' };
  }

  const shipping = (side: Side) => STAGE_COST + SHUFFLE_COST * sizes[side].bytes;
  let best = partitioned('neither side is known to be small enough to broadcast');
  let least = (stays[0] ? 0 : shipping(0)) + (stays[1] ? 0 : shipping(1)) + sizes[smaller].bytes;
  for (const build of [1, 0] as const) {
    const { bytes, open } = sizes[build];
    const cost = shipping(build) + bytes * settings.parallelism;
    if (
      open ||
      !broadcastFits(sizes[build], settings, inputs.hasIntegerKey) ||
      !mayRepeat(join.type, SIDE_NAMES[build]) ||
      cost >= least
    )
      continue;
    if (inputs.typesAreMixed()) return partitioned('the keys are of several types, which the exchanges keep track of');
    least = cost;
    const reason = `the ${SIDE_NAMES[build]} side is about ${formatSize(bytes)}, so it is broadcast and the other stays put`;
    best = { strategy: 'broadcast', build, reason };
  }
  return best;
}

/**
 * Picks the loop-invariant side as the build side, even if it is larger. Its table is built once, so a round costs only
 * its probes.
 */
function keptSide(
  join: OperatorOf<'join'>,
  build: Side,
  { sizes, stays, typesAreMixed }: JoinInputs,
  settings: OptimizerSettings,
): JoinChoice | undefined {
  const size = sizes[build];
  const reason = `the ${SIDE_NAMES[build]} side does not change in the loop, so its table is kept from round to round`;
  const mayBroadcast = mayRepeat(join.type, SIDE_NAMES[build]) && !size.open && broadcastFits(size, settings);
  const movesMore = size.bytes * (settings.parallelism - 1) > SHUFFLE_COST * sizes[1 - build].bytes * USUAL_ROUNDS;
  if (mayBroadcast && !stays[1 - build] && !movesMore && !typesAreMixed())
    return { strategy: 'broadcast', build, reason };
  return keptTableFits(size, settings) ? { strategy: 'hash', build, reason, isKept: true } : undefined;
}
