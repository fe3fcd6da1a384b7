// A whole shuffle: each map task appends its blocks to one file, and keeps a list of where they went.
//   millrace run examples/wordcount.ts book.txt --plugin examples/plugins/log-shuffle.ts --shuffle log
import { appendFileSync, closeSync, openSync, readSync, rmSync } from 'node:fs';
import { crc32 } from 'node:zlib';
import { definePlugin, MillraceError, type ShuffleContext, type ShuffleManager } from 'millrace';

type Entry = { partition: number; at: number; size: number; checksum: number };
type Log = { path: string; entries: Entry[] };

function readBlock(path: string, { at, size, checksum }: Entry, map: number): Uint8Array {
  const block = Buffer.alloc(size);
  try {
    const fd = openSync(path, 'r');
    const count = readSync(fd, block, 0, size, at);
    closeSync(fd);
    if (count === size && crc32(block) === checksum) return block;
    throw new Error('it is not what was written');
  } catch (cause) {
    // With this code and `map`, the engine runs just that map task again.
    throw new MillraceError('BLOCK_LOST', `A block of ${path} is gone or damaged.`, { map, cause });
  }
}

export const logShuffle = ({ memory }: ShuffleContext): ShuffleManager<Log> => ({
  writer() {
    const log: Log = { path: memory.tempPath(), entries: [] };
    let at = 0;
    return {
      write(partition, block) {
        appendFileSync(log.path, block);
        log.entries.push({ partition, at, size: block.length, checksum: crc32(block) });
        at += block.length;
      },
      commit: () => log,
      abort: () => rmSync(log.path, { force: true }),
    };
  },
  *reader(logs, from, to) {
    for (const [map, { path, entries }] of logs.entries()) {
      for (const entry of entries)
        if (entry.partition >= from && entry.partition < to) yield readBlock(path, entry, map);
    }
  },
  release(logs) {
    for (const { path } of logs) rmSync(path, { force: true });
  },
});

export default definePlugin({ shuffles: { log: logShuffle } });
