import type { Batch, Keys, Order, Ref } from '@millrace/core';

interface Allocator {
  i32(length: number): Int32Array;
}

/**
 * The part of `@millrace/codec` that suites need to make and read batches. Pass the module itself: the test kit does not
 * import it, so that the model shares no code with what it checks.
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
  return {
    arena,
    batches: (records: Iterable<unknown>) => new codec.BatchBuilder(arena, 'the conformance suite').batches(records),
    records: (batch: Batch) => codec.recordsOf(arena, batch),
  };
}
