import { Arena, BatchBuilder, Heap, recordsOf } from '@millrace/columns';
import { refuseKeyMismatch } from '@millrace/core';
import { localMemory } from '@millrace/runtime-memory';
import { sorters } from '@millrace/sorter/internal';
import { expect } from 'vitest';

const heap = new Heap();

/** A physical node, with the parts that drivers do not care about filled in. */
export const nodeOf = (operator) => ({
  id: 1,
  site: { call: operator.kind, at: 'job.ts:1:1' },
  inputs: [],
  ...operator,
});

export const field = (name) => ({ kind: 'field', name });
export const keyOf = (...names) => ({ form: names.length === 1 ? 'single' : 'array', parts: names.map(field) });

/** The facts of a function about which nothing is known. `id` is its place in `fns`. */
export const called = (id, facts = {}) => ({
  id,
  reads: [null, null],
  returns: null,
  forwards: [],
  pure: false,
  compiled: { whyNot: 'a test' },
  ...facts,
});

/**
 * Runs a driver in a task of its own, and checks that all memory and files came back. An input is an array of records,
 * or a function from the context to batches. Other options replace members of the context or of its metrics.
 */
export async function runDriver(
  driver,
  operator,
  inputs,
  {
    memory = '64MiB',
    fns = [],
    captured = [],
    batchRows = 700,
    countRows = () => {},
    count = () => {},
    noteKeyKinds = (kinds) => refuseKeyMismatch(nodeOf(operator), kinds),
    ...overrides
  } = {},
) {
  const budget = localMemory({ bytes: memory, pages: false });
  const arena = new Arena(heap);
  const usedBefore = heap.used;
  const workspace = { arena, memory: budget.memory, sorter: () => sorters.radix({ arena, memory: budget.memory }) };
  const context = {
    ...workspace,
    task: { index: 0, lane: 0, lanes: 1 },
    signal: new AbortController().signal,
    fn: (id) => fns[id],
    captured: (index) => captured[index],
    exchangeInput: () => undefined,
    keep: (_input, make) => make(workspace),
    metrics: { countRows, countWork() {}, count, noteKeyKinds, noteFailedCall() {} },
    pause() {},
    ...overrides,
  };
  let peakHeap = 0;
  async function* batchesOf(records) {
    const builder = new BatchBuilder(arena, 'the input');
    for (let from = 0; from < records.length; from += batchRows) {
      yield* builder.batches(records.slice(from, from + batchRows));
      peakHeap = Math.max(peakHeap, heap.used - usedBefore);
    }
  }
  const records = [];
  try {
    const streams = inputs.map((input) => (typeof input === 'function' ? input(context, batchesOf) : batchesOf(input)));
    for await (const batch of driver(nodeOf(operator), streams, context)) {
      expect(batch.length).toBeGreaterThan(0);
      records.push(...recordsOf(arena, batch));
      peakHeap = Math.max(peakHeap, heap.used - usedBefore);
    }
    return { records, spilledBytes: budget.spilledBytes, peakHeap };
  } finally {
    budget.memory.close();
    arena.close();
    const leaks = budget.leaks();
    await budget.close();
    expect({ leaks, heap: heap.used }).toEqual({ leaks: [], heap: usedBefore });
  }
}
