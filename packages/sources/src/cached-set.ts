import { close, mkdirSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { BlockReader } from '@millrace/codec';
import { Arena, type Heap, recordsOf } from '@millrace/columns';
import type { Batch, Block, BoundSource, Format, JobSource, SourceFacts, Task } from '@millrace/core';
import { checksumOf, ioFailed, readFully, verify } from '@millrace/files';
import { VALUES } from './values-source.ts';

export const CACHE = '(cache)';

/** One in `stride` of the blocks from `from` up to `to`. */
interface CacheSplit {
  /** All threads of a process share its file descriptors. */
  readonly fd: number;
  /** The length and checksum of each block of the set. It is shared, so a split is as small for many blocks as for one. */
  readonly index: Int32Array;
  /** Where in the file block `from` is. */
  readonly position: number;
  readonly from: number;
  readonly to: number;
  readonly stride: number;
}

const SAMPLE_ROWS = 1000;

const sharedWords = (length: number) => new Int32Array(new SharedArrayBuffer(4 * length));

function* blocksOf({ fd, index, position, from, to, stride }: CacheSplit, heap: Heap): Generator<Block> {
  const what = 'the file behind a cache()';
  let buffer = Buffer.alloc(0);
  for (let number = from, at = position; number < to; at += index[2 * number++]) {
    if ((number - from) % stride !== 0) continue;
    const length = index[2 * number];
    if (buffer.length < length) buffer = Buffer.allocUnsafe(length);
    const block = buffer.subarray(0, length);
    readFully(what, fd, block, at);
    verify(heap, what, block, index[2 * number + 1]);
    yield block;
  }
}

/** A task's scan in a form that another process can read: a cache's split gets its bytes in place of a descriptor. */
export function portableScan(scan: Task['scan'], heap: Heap): Task['scan'] {
  if (scan?.format !== CACHE) return scan;
  return { format: VALUES, split: Array.from(blocksOf(scan.split as CacheSplit, heap), (block) => Buffer.from(block)) };
}

const forgotten = new FinalizationRegistry<number>((fd) => close(fd, () => {}));

/** What a `cache` holds: blocks in a file that has no name, so that nothing is left however the process ends. */
export class CachedSet {
  readonly #fd: number;
  readonly #folder: string;
  readonly #heap: Heap;
  #index = sharedWords(64);
  #blocks = 0;
  #bytes = 0;
  #holders = 1;

  /** Whoever makes it is its first holder. */
  constructor(folder: string, heap: Heap) {
    const path = join(folder, `millrace-cache-${process.pid}-${Math.random().toString(36).slice(2)}`);
    this.#folder = folder;
    this.#heap = heap;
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
    const at = 2 * this.#blocks++;
    if (at === this.#index.length) {
      const longer = sharedWords(2 * at);
      longer.set(this.#index);
      this.#index = longer;
    }
    this.#index[at] = block.length;
    this.#index[at + 1] = checksumOf(this.#heap, block);
    this.#bytes += block.length;
  }

  release(): void {
    if (--this.#holders > 0) return;
    forgotten.unregister(this);
    close(this.#fd, () => {});
  }

  /** Gives `look` the batches of the first `blocks`, on this thread and as often as it asks. */
  inspect<T>(look: (arena: Arena, batches: () => Iterable<Batch>) => T, blocks = this.#blocks): T {
    const [arena, split] = [new Arena(this.#heap), this.#every(1, blocks)];
    function* batches() {
      const reader = new BlockReader(arena);
      for (const block of blocksOf(split, arena.heap)) yield* reader.add(block);
      yield* reader.finish();
    }
    try {
      return look(arena, batches);
    } finally {
      arena.close();
    }
  }

  /** The set as a source of `rows` records, which holds it until it is closed. `witnesses` join its sample. */
  bind({
    rows,
    witnesses,
    ...known
  }: Pick<SourceFacts, 'description' | 'schema' | 'expectedFields' | 'guesses' | 'inferredText' | 'survey'> & {
    rows: number;
    witnesses?: () => readonly unknown[];
  }): JobSource {
    this.#holders++;
    const recordsIn = (arena: Arena, batches: () => Iterable<Batch>) =>
      Array.from(batches(), (batch) => recordsOf(arena, batch)).flat();
    const sample = () => this.inspect(recordsIn, rows > SAMPLE_ROWS ? 1 : this.#blocks).concat(witnesses?.() ?? []);
    const bound: BoundSource<CacheSplit> = {
      facts: {
        ...known,
        bytes: this.#bytes,
        rows,
        sample,
        sampleIsAll: rows <= SAMPLE_ROWS,
        seekable: true,
        once: false,
      },
      scan: ({ bytes }) => ({
        splits: this.#splits(bytes),
        identify: (split) => Array.from(blocksOf(split, this.#heap), (block) => Buffer.from(block)),
      }),
      pieces: (_request, count, bytes) => {
        const stride = Math.max(1, Math.floor(this.#bytes / (count * bytes * 8)));
        return [this.#every(stride, this.#blocks)];
      },
      close: () => this.release(),
    };
    return { format: CACHE, bound };
  }

  /** One in `stride` of the blocks before `to`. */
  #every(stride: number, to: number): CacheSplit {
    return { fd: this.#fd, index: this.#index, position: 0, from: 0, to, stride };
  }

  *#splits(bytes: number): Generator<CacheSplit> {
    const index = this.#index;
    for (let from = 0, to = 0, position = 0, end = 0; from < this.#blocks; from = to, position = end) {
      while (to < this.#blocks && end - position < bytes) end += index[2 * to++];
      yield { fd: this.#fd, index, position, from, to, stride: 1 };
    }
  }
}

export const cacheReader: Pick<Format<CacheSplit, unknown, Arena>, 'read'> = {
  read(split, _request, { arena, advance }) {
    for (let number = split.from; number < split.to; number += split.stride) advance(split.index[2 * number]);
    return new BlockReader(arena).read(blocksOf(split, arena.heap));
  },
};
