import { mkdirSync, promises } from 'node:fs';
import { dirname, join, sep } from 'node:path';
import { type Block, isMillraceError, type ShuffleContext, type ShuffleManager } from '@millrace/core';
import { Buffers } from '../files/buffers.ts';
import { withFile, writing } from '../files/disk.ts';
import { type MapFile, MapFileReader, removeMapFiles } from '../files/map-file.ts';
import { ChunkPusher, LARGEST_CHUNK, MergedFileReader } from '../files/merged-file.ts';
import { SortWriter } from './sort.ts';

/** What a reader needs to find one map task's blocks, in the merged files or else in its own. */
interface Pushed {
  readonly original: NonNullable<MapFile>;
  /** The shuffle's folder of merged files. */
  readonly folder: string;
  /** Marks this attempt's chunks. A reader asks only for the tokens of outputs that were committed. */
  readonly token: number;
  /** A bit for each partition that has blocks. */
  readonly filled: Uint8Array;
}

const mergedPath = (folder: string, partition: number) => folder + sep + partition;

/** Copies each small partition of a finished map file to that partition's merged file. */
function push(
  context: ShuffleContext,
  shuffle: number,
  original: Pushed['original'],
  starts: readonly number[],
): Pushed {
  const folder = join(dirname(original.path), `merged-${shuffle}`);
  const token = Math.random();
  const filled = new Uint8Array(Math.ceil(starts.length / 8));
  const partitions = [...starts.keys()].filter((p) => starts[p + 1] > starts[p]);
  for (const p of partitions) filled[p >> 3] |= 1 << (p & 7);
  const buffers = new Buffers(context, 'push shuffle');
  try {
    writing(folder, () => mkdirSync(folder, { recursive: true, mode: 0o700 }));
    withFile(original.path, (fd) => {
      const pusher = new ChunkPusher(buffers, token, fd);
      for (const p of partitions) {
        if (starts[p + 1] - starts[p] <= LARGEST_CHUNK) pusher.push(mergedPath(folder, p), starts[p], starts[p + 1]);
      }
    });
  } catch (error) {
    // Pushing is best effort: the original has every block.
    if (!isMillraceError(error) || error.code !== 'IO_FAILED') throw error;
  } finally {
    buffers.close();
  }
  return { original, folder, token, filled };
}

function* read(context: ShuffleContext, maps: (Pushed | null)[], from: number, to: number): Generator<Block> {
  const originals = new MapFileReader(context);
  const merged = new MergedFileReader(originals.buffers);
  try {
    for (let p = from; p < to; p++) {
      let folder: string | undefined;
      for (let map = 0; map < maps.length; map++) {
        const output = maps[map];
        if (!output || !(output.filled[p >> 3] & (1 << (p & 7)))) continue;
        if (output.folder !== folder) merged.open(mergedPath(output.folder, p));
        folder = output.folder;
        const source = merged.seek(output.token) ? merged : originals;
        if (source === originals) originals.seek(output.original, map, p, p + 1);
        for (let block = source.next(); block; block = source.next()) yield block;
      }
    }
  } finally {
    merged.close();
    originals.close();
  }
}

/**
 * Writes as `sort` does, then pushes each partition to a file that all map tasks share. A reader then opens one file
 * for a partition, not one for each map task. What was not merged, it reads from the original.
 */
export function pushShuffle(context: ShuffleContext): ShuffleManager<Pushed | null> {
  return {
    writer({ shuffle }, partitions) {
      const writer = new SortWriter(context, partitions);
      return {
        write: (partition, block) => writer.write(partition, block),
        commit() {
          const original = writer.commit();
          return original && push(context, shuffle, original, writer.starts);
        },
        abort: () => writer.abort(),
      };
    },
    reader: (maps, from, to) => read(context, maps, from, to),
    async release(maps) {
      const outputs = maps.filter((output) => output !== null);
      await removeMapFiles(outputs.map(({ original }) => original));
      // The merged files go with the first of their outputs to be released. The others still have their originals.
      for (const folder of new Set(outputs.map((output) => output.folder))) await removeMerged(folder);
    },
  };
}

async function removeMerged(folder: string): Promise<void> {
  try {
    await promises.rm(folder, { recursive: true, force: true });
  } catch (error) {
    // Another task is pushing, and the folder will go when its output is released.
    if ((error as NodeJS.ErrnoException).code !== 'ENOTEMPTY') throw error;
  }
}
