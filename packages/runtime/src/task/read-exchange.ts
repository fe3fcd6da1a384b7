import { BlockReader } from '@millrace/codec';
import type { Arena } from '@millrace/columns';
import {
  type Batch,
  type Block,
  isMillraceError,
  type Meter,
  MillraceError,
  type Segment,
  type TaskRead,
} from '@millrace/core';
import { BYTES } from '../measure/meter.ts';
import type { TaskScope } from './task-scope.ts';

/** All or a part of what a `read` node has to read. */
export type Rectangle = Pick<TaskRead, 'segments' | 'partitions'>;

/** Compares the rows that were read with those that were written to entries `from` to `to - 1` of the segments' `rows`. */
function checkRowCount(segments: readonly Segment[], from: number, to: number, read: number): void {
  const written = segments.flatMap(({ rows }) => rows.slice(from, to)).reduce((sum, rows) => sum + rows, 0);
  if (read === written) return;
  const message =
    `The shuffle '${segments[0].shuffle}' gave a task ${read} records where ${written} were written for it. ` +
    'A shuffle must give back each block exactly once. Set `shuffle` to another one.';
  throw new MillraceError('BLOCK_LOST', message);
}

/** The reduce side of a shuffle: fetches a rectangle of the grid of blocks for the `read` node `id`, and decodes it. */
export async function* readExchange(
  id: number,
  { segments, partitions }: Rectangle,
  scope: TaskScope,
  arena: Arena,
  meter: Meter | undefined,
): AsyncGenerator<Batch> {
  const { task, host, metrics } = scope;
  const { reads, target } = task;
  const { broadcast, inTurn } = reads[id];
  const [first, end] = partitions;
  const runs = inTurn ? Array.from({ length: end - first }, (_, i) => [first + i, first + i + 1]) : [partitions];
  const fetches = runs.flatMap(([from, to]) => segments.map((segment) => ({ from, to, ...segment })));
  const stride = target.kind === 'sample' && !broadcast ? target.stride : 1;
  const totals = metrics.reads.get(id) ?? { bytes: 0, waitMs: 0 };
  metrics.reads.set(id, totals);
  const reader = new BlockReader(arena);
  // Each task begins at another block, so that between them they sample every map task.
  let seen = task.index;
  let rows = 0;
  for (const { shuffle, outputs, maps, from, to } of fetches) {
    let blocks: Iterator<Block> | AsyncIterator<Block> | undefined;
    try {
      const mapOutputs = host.broadcast<unknown[]>(outputs).slice(...maps);
      const source = host.shuffle(shuffle).reader(mapOutputs, from, to);
      blocks = Symbol.iterator in source ? source[Symbol.iterator]() : source[Symbol.asyncIterator]();
      for (;;) {
        const asked = performance.now();
        const coming = blocks.next();
        const { done, value: block } = 'then' in coming ? await coming : coming;
        totals.waitMs += performance.now() - asked;
        if (done) break;
        totals.bytes += block.length;
        if (meter) meter[BYTES] += block.length;
        if (seen++ % stride !== 0) continue;
        for (const batch of reader.add(block)) {
          rows += batch.length;
          yield batch;
        }
      }
    } catch (error) {
      const map = isMillraceError(error) && error.code === 'BLOCK_LOST' ? error.place.map : undefined;
      if (map !== undefined) scope.lost = { outputs, map: maps[0] + map };
      throw error;
    } finally {
      await blocks?.return?.();
    }
  }
  const last = reader.finish();
  for (const batch of last) rows += batch.length;
  const offset = reads[id].partitions[0];
  if (stride === 1) checkRowCount(segments, first - offset, end - offset, rows);
  yield* last;
}
