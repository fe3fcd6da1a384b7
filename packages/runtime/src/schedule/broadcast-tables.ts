import { GiB, keptTableFits, type PhysicalNode } from '@millrace/core';
import type { JobSettings } from './job.ts';
import { nodesOfKind } from './nodes.ts';
import type { Contents } from './tracker.ts';

/**
 * How many threads can run a stage. Each builds its own table of every broadcast side. If a thread's share is too small
 * for that, fewer threads run and borrow the others' shares. So a table that fits on two threads fits on any number.
 */
export function threadsFor(
  root: PhysicalNode,
  contentsOf: (exchange: number) => Contents,
  { memory, parallelism }: JobSettings,
): number {
  const builds = nodesOfKind(root, 'join').map(({ inputs, build }) => inputs[build === 'left' ? 0 : 1]);
  const size = { rows: 0, bytes: 0 };
  for (const { exchange, as } of new Set(builds.flatMap((side) => nodesOfKind(side, 'read')))) {
    for (const { outputs } of contentsOf(exchange).segments) {
      if (as !== 'broadcast' && outputs.exchange.routing.kind !== 'broadcast') continue;
      size.rows += outputs.rows;
      size.bytes += outputs.bytes;
    }
  }
  // With so many, each already has the largest share that a thread can use.
  const fewest = Math.max(2, Math.floor(memory / (2 * GiB)));
  let threads = parallelism;
  while (threads > fewest && !keptTableFits(size, { memory: memory / threads })) threads--;
  return threads;
}
