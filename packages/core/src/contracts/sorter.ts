import type { Spans } from '../batch.ts';
import type { MemoryManager } from './memory.ts';

/** Up to `BATCH_ROWS` rows in order, lent until the next call. */
export interface SortedRows {
  readonly keys: Spans;
  readonly rows: Spans;
  readonly length: number;
}

/** A stable, synchronous sort of opaque rows by key bytes. It spills when its reservation is refused. */
export interface Sorter {
  /** Copies what it is given. A row may be empty. */
  add(keys: Spans, rows: Spans, length: number): void;
  /** The first call ends the input. */
  next(): SortedRows | null;
  close(): void;
}

/** What a sorter is made with. */
export interface SorterContext<Arena = unknown> {
  readonly memory: MemoryManager;
  /** Unstable. The part of the thread's WebAssembly heap that the built-in sorters work in. */
  readonly arena: Arena;
}

/** Makes a sorter for one sort in one task. */
export type SorterFactory<Arena = unknown> = (context: SorterContext<Arena>) => Sorter;
