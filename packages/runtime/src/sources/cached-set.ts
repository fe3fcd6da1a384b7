import { close, mkdirSync, openSync, readSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Arena, BlockReader, type Heap, recordsOf } from '@millrace/codec';
import { type Block, type BoundSource, type Format, MillraceError, type SourceFacts } from '@millrace/core';
import { doing, ioFailed } from '../files/io-failed.ts';
import type { JobSource } from '../schedule/job.ts';
import type { Task } from '../task/task.ts';
import { VALUES } from './values-source.ts';

export const CACHE = '(cache)';

interface CacheSplit {
  /** All threads of a process share its file descriptors. */
  readonly fd: number;
  readonly blocks: readonly (readonly [position: number, length: number])[];
}

const SAMPLE_ROWS = 1000;

function* blocksOf({ fd, blocks }: CacheSplit): Generator<Block> {
  const buffer = Buffer.allocUnsafe(blocks.reduce((most, [, length]) => Math.max(most, length), 0));
  for (const [position, length] of blocks) {
    for (let done = 0; done < length; ) {
      const read = doing('read', 'the file behind a cache()', () =>
        readSync(fd, buffer, done, length - done, position + done),
      );
      if (read === 0) throw new MillraceError('IO_FAILED', 'The file behind a cache() was cut short.');
      done += read;
    }
    yield buffer.subarray(0, length);
  }
}

/** A task's scan in a form that another process can read: a cache's split gets its bytes in place of a descriptor. */
export function portableScan(scan: Task['scan']): Task['scan'] {
  if (scan?.format !== CACHE) return scan;
  return { format: VALUES, split: Array.from(blocksOf(scan.split as CacheSplit), (block) => Buffer.from(block)) };
}

const forgotten = new FinalizationRegistry<number>((fd) => close(fd, () => {}));

/** What a `cache` holds: blocks in a file that has no name, so that nothing is left however the process ends. */
export class CachedSet {
  readonly #fd: number;
  readonly #folder: string;
  readonly #blocks: [position: number, length: number][] = [];
  #bytes = 0;
  #holders = 1;

  /** Whoever makes it is its first holder. */
  constructor(folder: string) {
    const path = join(folder, `millrace-cache-${process.pid}-${Math.random().toString(36).slice(2)}`);
    this.#folder = folder;
    try {
      mkdirSync(folder, { recursive: true });
      this.#fd = openSync(path, 'wx+', 0o600);
      unlinkSync(path);
    } catch (cause) {
      throw ioFailed('keep a cache in', folder, cause);
    }
    forgotten.register(this, this.#fd, this);
  }

  append(block: Block): void {
    try {
      writeFileSync(this.#fd, block);
    } catch (cause) {
      throw ioFailed('keep a cache in', this.#folder, cause);
    }
    this.#blocks.push([this.#bytes, block.length]);
    this.#bytes += block.length;
  }

  release(): void {
    if (--this.#holders > 0) return;
    forgotten.unregister(this);
    close(this.#fd, () => {});
  }

  /** The set as a source of `rows` records, which holds it until it is closed. */
  bind(
    { description, schema, rows }: Pick<SourceFacts, 'description' | 'schema'> & { rows: number },
    heap: Heap,
  ): JobSource {
    this.#holders++;
    const fd = this.#fd;
    const all = this.#blocks;
    const sample = () => {
      const arena = new Arena(heap);
      const reader = new BlockReader(arena);
      const records: unknown[] = [];
      for (const block of blocksOf({ fd, blocks: all })) {
        for (const batch of reader.add(block)) records.push(...recordsOf(arena, batch));
        for (const batch of reader.finish()) records.push(...recordsOf(arena, batch));
        if (records.length >= SAMPLE_ROWS || rows > SAMPLE_ROWS) break;
      }
      arena.close();
      return records;
    };
    const bound: BoundSource<CacheSplit> = {
      facts: {
        description,
        schema,
        bytes: this.#bytes,
        rows,
        sample,
        sampleIsAll: rows <= SAMPLE_ROWS,
        seekable: true,
        once: false,
      },
      scan: ({ bytes }) => ({ splits: this.#splits(bytes) }),
      pieces: (_request, count, bytes) => {
        const stride = Math.max(1, Math.floor(this.#bytes / (count * bytes * 8)));
        return [{ fd, blocks: all.filter((_, i) => i % stride === 0) }];
      },
      close: () => this.release(),
    };
    return { format: CACHE, bound };
  }

  *#splits(bytes: number): Generator<CacheSplit> {
    const all = this.#blocks;
    for (let from = 0, to = 0; from < all.length; from = to) {
      while (to < all.length && all[to][0] - all[from][0] < bytes) to++;
      yield { fd: this.#fd, blocks: all.slice(from, to) };
    }
  }
}

export const cacheReader: Pick<Format<CacheSplit, unknown, Arena>, 'read'> = {
  read(split, _request, { arena, advance }) {
    for (const [, length] of split.blocks) advance(length);
    return new BlockReader(arena).read(blocksOf(split));
  },
};
