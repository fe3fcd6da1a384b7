import type { Arena, Heap } from '@millrace/columns';
import type {
  Calls,
  Drivers,
  FileSystem,
  Format,
  MemoryManager,
  Partitioner,
  ShuffleFactory,
  Soon,
  SorterFactory,
  UserFunction,
} from '@millrace/core';

/** The routings whose partitioner needs no function of the user's. */
export type PartitionerRequest =
  | { readonly kind: 'hash' }
  | { readonly kind: 'round-robin'; readonly map: number }
  | {
      readonly kind: 'range';
      readonly bounds: readonly Uint8Array[];
      /** Set if equal keys may be spread: where the map task is in the input, from 0 to below 1. */
      readonly position?: number;
    }
  | { readonly kind: 'named'; readonly name: string };

/** The implementations that one job uses on one thread. The runtime names none itself. */
export interface Environment {
  readonly heap: Heap;
  readonly memory: MemoryManager;
  readonly files: FileSystem;
  readonly sorter: SorterFactory<Arena>;
  readonly compress?: boolean;
  readonly calls?: Calls;
  readonly drivers: Drivers<Arena>;
  shuffle(name: string): ShuffleFactory;
  /** What reads the splits of a scan: a format, or the reader of a source that is no file. */
  reader(name: string): Soon<Pick<Format<unknown, unknown, Arena>, 'read'>>;
  format(name: string): Soon<Format<unknown, unknown, Arena>>;
  partitioner(request: PartitionerRequest, arena: Arena): Partitioner;
  /** Makes these functions available to `fn`. */
  loadFunctions(ids: readonly number[]): Soon<void>;
  /** Throws if the task that has just called them has left them in a state that other threads do not share. */
  checkFunctions?(): void;
  fn(id: number): UserFunction;
  captured(index: number): unknown;
  /** Called when the job has no more tasks for this thread. */
  close?(): void;
}

/** Where a thread keeps bytes: its share of the job's budget, and its heap. */
export type Storage = Pick<Environment, 'memory' | 'heap'>;
