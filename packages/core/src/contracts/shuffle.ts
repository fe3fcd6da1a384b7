import type { Block, Keys, Soon } from '../batch.ts';
import type { MemoryManager } from './memory.ts';

/** Says which of `n` partitions a record goes to. */
export interface Partitioner {
  /** This is all that a user's own partitioner needs. */
  partition(key: unknown, n: number): number;
  /** The same for a batch of keys at once. `out` is on the heap that the keys are on. */
  assign?(keys: Keys, n: number, out: Int32Array): void;
}

/** One run of one map task of one shuffle. A retry has a higher `attempt`. */
export interface MapAttempt {
  readonly shuffle: number;
  readonly map: number;
  readonly attempt: number;
}

/**
 * Stores a grid of blocks, map task by partition. Each thread has its own manager. `Output` is cloneable data that says
 * where one map task's blocks are; the runtime keeps it, and hands it to readers on any thread.
 */
export interface ShuffleManager<Output = unknown> {
  writer(id: MapAttempt, partitions: number): ShuffleWriter<Output>;
  /**
   * The blocks of partitions `from` to `to - 1`, each exactly as it was written. A partition's blocks come by map, then
   * in the order of writing; partitions may interleave, but in the same way each time. It throws `BLOCK_LOST`, with
   * `place.map`, for a block that is gone or damaged.
   */
  reader(maps: Output[], from: number, to: number): ShuffleReader;
  release(maps: Output[]): Soon<void>;
  /**
   * Returns a function that frees these outputs bit by bit while their last stage reads them. Offer one only if none of
   * their blocks can be lost. It is called on the coordinator, and `release` follows with the same objects.
   */
  shedder?(maps: Output[]): Shed | undefined;
}

/**
 * Says that maps before `map` and partitions before `partition` will not be read again. Neither number ever decreases.
 */
export type Shed = (map: number, partition: number) => void;

/** Takes the blocks of one attempt at a map task. Readers see them only after `commit`. */
export interface ShuffleWriter<Output = unknown> {
  /** The block is lent until the call returns, or its promise settles. */
  write(partition: number, block: Block): Soon<void>;
  commit(): Soon<Output>;
  abort(): Soon<void>;
}

/** Each block is lent until the next is asked for. */
export type ShuffleReader = Iterable<Block> | AsyncIterable<Block>;

/** What a shuffle manager is given on each thread. */
export interface ShuffleContext {
  readonly memory: MemoryManager;
  /** Whether blocks that go to disk should be compressed. */
  readonly compress?: boolean;
  /** Unstable. The part of the thread's WebAssembly heap that the built-in shuffles keep their buffers in. */
  readonly arena?: unknown;
}

/** Makes one thread's shuffle manager. */
export type ShuffleFactory = (context: ShuffleContext) => ShuffleManager;
