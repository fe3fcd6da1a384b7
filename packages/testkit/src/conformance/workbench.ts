import type { Batch, Batches, Keys, MemoryManager, Order, Ref, Sorter, SorterFactory } from '@millrace/core';
import { demand } from './check.ts';

interface Allocator {
  i32(length: number): Int32Array;
}

/**
 * The part of `@millrace/codec` that suites need to make and read batches. Pass the module itself: the test kit does not
 * import it, so that the model shares no code with what it checks.
 * @unstable
 */
export interface Codec<Heap = unknown, Arena extends Allocator = Allocator> {
  readonly Heap: new () => Heap;
  readonly Arena: new (heap: Heap) => Arena;
  readonly BatchBuilder: new (
    arena: Arena,
    operator: string,
  ) => { batches(records: Iterable<unknown>): Iterable<Batch> };
  readonly KeyEncoder: new (arena: Arena, order: Order<Ref>) => { keys(batch: Batch): Keys };
  recordsOf(arena: Arena, batch: Batch): unknown[];
}

// biome-ignore lint/suspicious/noExplicitAny: the suites only hand these back to the codec and the implementation.
export type AnyCodec = Codec<any, any>;

const heaps = new WeakMap<AnyCodec, unknown>();

/** A new arena, with the ways to move records in and out of it. */
export function workbench(codec: AnyCodec) {
  if (!heaps.has(codec)) heaps.set(codec, new codec.Heap());
  const arena = new codec.Arena(heaps.get(codec));
  const batches = (records: Iterable<unknown>) =>
    new codec.BatchBuilder(arena, 'the conformance suite').batches(records);
  return {
    arena,
    batches,
    async *stream(records: readonly unknown[], rows = 500): Batches {
      for (let first = 0; first < records.length; first += rows) yield* batches(records.slice(first, first + rows));
    },
    records: (batch: Batch) => codec.recordsOf(arena, batch),
  };
}

export type Workbench = ReturnType<typeof workbench>;

/** An operator's workspace. As in the runtime, `end` releases whatever was made through it. */
export function contextOf({ arena }: Workbench, memory: MemoryManager, sorter?: SorterFactory) {
  const open: { close(): void }[] = [];
  const own = <T extends { close(): void }>(resource: T) => {
    open.push(resource);
    return resource;
  };
  const scoped: MemoryManager = {
    share: memory.share,
    pageSize: memory.pageSize,
    reserve: (name) => own(memory.reserve(name)),
    spillFile: () => own(memory.spillFile()),
    view: (page) => memory.view(page),
    free: (page) => memory.free(page),
    tempPath: () => memory.tempPath(),
    countSpill: (bytes) => memory.countSpill(bytes),
  };
  const signal: AbortSignal = new AbortController().signal;
  return {
    arena,
    memory: scoped,
    signal,
    sorter(): Sorter {
      demand(sorter, 'it asked for a sorter, and the suite was given none');
      return own(sorter({ memory: scoped, arena }));
    },
    end(): void {
      for (const resource of open.toReversed()) resource.close();
      arena.close();
    },
  };
}
