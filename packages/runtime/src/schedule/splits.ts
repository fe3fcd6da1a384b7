import { type Estimate, KiB, MiB, nodesOf, type SourceFacts, type Stage } from '@millrace/core';

const USUAL = 8 * MiB;
/** Every map task costs each reader a fetch, so a huge input gets larger tasks rather than more. */
const MOST_TASKS_A_LANE = 64;
/** With this many, a slow core leaves its last tasks to the others. */
const BALANCING_TASKS = 12;
/** A combiner gains little from a longer task once it reads this many rows for each that it sends. */
const AMPLE_FOLDING = 1000;

/**
 * A longer task lets a combiner fold more rows into each one that it sends, but only while its table fits. With few
 * keys, a part of a lane's `share` is long enough.
 */
function combinedBytes({ estimate }: { estimate?: Estimate }, { rows }: SourceFacts, share: number, memory: number) {
  const tasks = rows && estimate ? Math.floor(rows / estimate.rows / AMPLE_FOLDING) : 1;
  return Math.min(memory * 2, Math.ceil(share / Math.max(1, Math.min(tasks, BALANCING_TASKS))));
}

/**
 * Whether a stage is expected to filter out most of its input, so that a task of the usual size would be mostly
 * overhead.
 */
function keepsFew({ root, output }: Stage): boolean {
  const isBroadcast = output.kind === 'exchange' && output.routing.kind === 'broadcast';
  return isBroadcast || nodesOf([root]).some(({ kind }) => kind === 'runtimeFilter');
}

/** About how much of a source one task of `stage` should read. */
export function splitBytes(stage: Stage, source: SourceFacts, lanes: number, memory: number): number {
  // A stream's splits hold their bytes, and a result task's output waits in memory: several of each must fit.
  const held = Math.max(64 * KiB, Math.min(USUAL, memory / lanes / 32));
  const total = source.bytes;
  if (total === null) return held;
  const { output } = stage;
  let most = Math.max(USUAL, total / lanes / MOST_TASKS_A_LANE);
  if (!source.seekable || output.kind === 'sink' || output.enough !== undefined) most = held;
  else if (stage.combines) most = Math.max(most, combinedBytes(output, source, total / lanes, memory));
  else if (keepsFew(stage)) most = Math.max(most, total / lanes / BALANCING_TASKS);
  const tasks = Math.ceil(total / most / lanes) * lanes;
  return Math.max(1, Math.ceil(total / Math.max(1, tasks)));
}
