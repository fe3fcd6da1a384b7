import { BlockWriter, blockBufferBytes } from '@millrace/codec';
import type { Arena } from '@millrace/columns';
import { type Batches, KiB, type MapOutput, type Ref, type ShuffleWriter, type Workspace } from '@millrace/core';
import type { KeyCollector } from './filters/key-collector.ts';
import type { Router } from './router.ts';
import type { SeenFields } from './seen-fields.ts';

const LEAST_BUFFER = 256 * KiB;

interface Routes {
  readonly partitions: number;
  readonly route: Router | undefined;
  /** The parts of a hash exchange's key. */
  readonly key: readonly Ref[];
  readonly seen: SeenFields;
  /** One for each of the exchange's `summaries`. */
  readonly collectors: readonly KeyCollector[];
}

/** The map side of a shuffle: routes each row, packs the rows of a partition into blocks, and hands those over. */
export async function writeExchange(
  input: Batches,
  { partitions, route, key, seen, collectors }: Routes,
  writer: ShuffleWriter,
  { arena, memory }: Workspace<Arena>,
): Promise<MapOutput> {
  const waiting = new BlockWriter(arena, partitions);
  const reservation = memory.reserve('rows that wait for the shuffle');
  const most = Math.max(LEAST_BUFFER, blockBufferBytes(partitions, memory.share));
  const bytes = new Float64Array(partitions);
  const rowsByPartition = new Float64Array(partitions);
  let claimed = LEAST_BUFFER;
  let rows = 0;
  let blocks = 0;
  let writeMs = 0;

  const hasRoom = () => {
    if (waiting.bytes < claimed) return true;
    const more = Math.min(most, waiting.bytes * 2);
    if (more <= waiting.bytes || !reservation.resize(more)) return false;
    claimed = more;
    return true;
  };
  const flush = async () => {
    const began = performance.now();
    for (const { partition, block, rows } of waiting.flush()) {
      rowsByPartition[partition] += rows;
      bytes[partition] += block.length;
      blocks++;
      const written = writer.write(partition, block);
      if (written) await written;
    }
    writeMs += performance.now() - began;
  };

  try {
    for await (const batch of input) {
      seen.add(batch);
      for (const collector of collectors) collector.add(batch);
      waiting.add(batch, route?.(batch));
      rows += batch.length;
      if (!hasRoom()) await flush();
    }
    await flush();
    const began = performance.now();
    const output = await writer.commit();
    writeMs += performance.now() - began;
    const [fields, keyTypes] = [seen.fields, key.map((ref) => waiting.typeAt(ref))];
    const keys = collectors.map((collector) => collector.summary());
    return { kind: 'exchange', output, rows, rowsByPartition, bytes, blocks, writeMs, fields, keyTypes, keys };
  } catch (error) {
    // Keep the task's own error, and ignore that of the clean-up.
    await Promise.allSettled([(async () => writer.abort())()]);
    throw error;
  }
}
