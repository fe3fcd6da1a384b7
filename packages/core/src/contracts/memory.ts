import type { Block } from '../batch.ts';

/** One thread's handle on a job's memory budget and temporary folder. */
export interface MemoryManager {
  /** The working memory that this thread's task is guaranteed, for sizing buffers. */
  readonly share: number;
  readonly pageSize: number;
  reserve(name: string): Reservation;
  /** From now on, reservations may add up to so many shares, because the threads that own the others are idle. */
  useShares?(count: number): void;
  /** Any thread of the job may view or free a page that another took. */
  view(page: number): Uint8Array;
  free(page: number): void;
  /** A new, unique path in the job's temporary folder. Whatever is left there is removed when the job ends. */
  tempPath(): string;
  spillFile(): SpillFile;
  /** Counts bytes that went to disk for want of memory. A `SpillFile` does this itself. */
  countSpill(bytes: number): void;
}

/** A named claim on the budget. Nothing waits for memory: an operator whose claim is refused must spill. */
export interface Reservation {
  /** Claims `bytes` of working memory in all. Shrinking always works, and so does a small claim, so work can go on. */
  resize(bytes: number): boolean;
  /**
   * Takes a page that all threads can see. It outlives the reservation, until it is freed. With `leaveRoom`, the last
   * quarter of the job's pages is refused, so that bulk data cannot crowd out results that wait for their turn.
   */
  page(leaveRoom?: boolean): number | null;
  close(): void;
}

/** A temporary file that is private to one task, written in order and read anywhere. All calls are synchronous. */
export interface SpillFile {
  readonly size: number;
  /** Returns the position that the bytes were written at. */
  append(bytes: Block): number;
  /** Fills `into`, or throws. */
  read(into: Uint8Array, position: number): void;
  /** Removes the file. */
  close(): void;
}
