import { close, mkdirSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { Arena, BlockReader, type Heap, recordsOf } from '@millrace/codec';
import type { Block, BoundSource, Format, SourceFacts } from '@millrace/core';
import { checksumOf, readFully, verify } from '../files/checksum.ts';
import { ioFailed } from '../files/io-failed.ts';
import type { JobSource } from '../schedule/job.ts';
import type { Task } from '../task/task.ts';
import { VALUES } from './values-source.ts';

export const CACHE = '(cache)';

/** Position, length and checksum, block after block. An object for each would fill the heap as the set grows. */
type BlockIndex = readonly number[];
const ENTRY = 3;

interface CacheSplit {
  /** All threads of a process share its file descriptors. */
  readonly fd: number;
  readonly blocks: BlockIndex;
}

const SAMPLE_ROWS = 1000;

function* blocksOf({ fd, blocks }: CacheSplit): Generator<Block> {
  const what = 'the file behind a cache()';
  let buffer = Buffer.alloc(0);
  for (let at = 0; at < blocks.length; at += ENTRY) {
    const [position, length, checksum] = blocks.slice(at, at + ENTRY);
    if (buffer.length < length) buffer = Buffer.allocUnsafe(length);
    const block = buffer.subarray(0, length);
    readFully(what, fd, block, position);
    verify(what, block, checksum);
    yield block;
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
  readonly #blocks: number[] = [];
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
    this.#blocks.push(this.#bytes, block.length, checksumOf(block));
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
        return [{ fd, blocks: all.filter((_, at) => Math.floor(at / ENTRY) % stride === 0) }];
      },
      close: () => this.release(),
    };
    return { format: CACHE, bound };
  }

  *#splits(bytes: number): Generator<CacheSplit> {
    const all = this.#blocks;
    for (let from = 0, to = 0; from < all.length; from = to) {
      while (to < all.length && all[to] - all[from] < bytes) to += ENTRY;
      yield { fd: this.#fd, blocks: all.slice(from, to) };
    }
  }
}

export const cacheReader: Pick<Format<CacheSplit, unknown, Arena>, 'read'> = {
  read(split, _request, { arena, advance }) {
    for (let at = 0; at < split.blocks.length; at += ENTRY) advance(split.blocks[at + 1]);
    return new BlockReader(arena).read(blocksOf(split));
  },
};
