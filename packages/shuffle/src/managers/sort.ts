import { type Block, MiB, type ShuffleContext, type ShuffleManager, type ShuffleWriter } from '@millrace/core';
import { BlockList } from '../block-list.ts';
import { Buffers } from '../files/buffers.ts';
import { remove } from '../files/disk.ts';
import { FRAME_HEADER, type FrameSink, payloadOf, putFrame } from '../files/frames.ts';
import { type MapFile, MapFileWriter, readMapFiles, removeMapFiles } from '../files/map-file.ts';
import { RunFile } from '../files/runs.ts';
import { checkPartition } from '../partition-checks.ts';

/** Enough for a usual map task to need no merge. More would mostly be memory that is touched once. */
const LARGEST_BUFFER = 32 * MiB;

/**
 * Buffers blocks as they come, and sorts only their (partition, address) entries. When the buffer is full it is spilled
 * as a run, and at the end the runs are merged. Its memory and files do not grow with the number of partitions.
 */
export class SortWriter implements ShuffleWriter<MapFile> {
  /** After `commit`, where each partition starts in the file, and where the last ends. */
  starts: readonly number[] = [];
  readonly #context: ShuffleContext;
  readonly #partitions: number;
  readonly #buffers: Buffers;
  /** The buffer is these pieces of the heap, `#buffered` bytes in all. The last is free from `#next` to `#end`. */
  readonly #chunks: number[] = [];
  #blocks = new BlockList();
  #buffered = 0;
  #next = 0;
  #end = 0;
  #runs: RunFile | undefined;
  #path: string | undefined;

  constructor(context: ShuffleContext, partitions: number) {
    this.#context = context;
    this.#partitions = partitions;
    this.#buffers = new Buffers(context, 'sort shuffle');
  }

  write(partition: number, block: Block): void {
    checkPartition(partition, this.#partitions);
    const payload = payloadOf(block, this.#context.compress);
    const size = FRAME_HEADER + payload.length;
    if (this.#blocks.full || this.#endsRun(partition)) this.#spill();
    if (this.#next + size > this.#end) this.#addChunk(size);
    putFrame(this.#buffers, this.#next, partition, payload, payload !== block);
    this.#blocks.add(partition, this.#next, size);
    this.#next += size;
  }

  commit(): MapFile {
    try {
      if (this.#blocks.length === 0) return null;
      this.#path = this.#context.memory.tempPath();
      if (this.#runs) this.#spill();
      const file = new MapFileWriter(this.#buffers, this.#path);
      if (this.#runs) this.#runs.mergeInto(file);
      else this.#drain(file);
      this.starts = file.starts;
      return file.finish(this.#partitions);
    } finally {
      this.#close();
    }
  }

  abort(): void {
    this.#close();
    if (this.#path) remove(this.#path);
  }

  /**
   * Whether the buffer holds only the end of an ascending run of partitions whose start has been spilled. Spilling it
   * too then completes that run, with nothing to sort.
   */
  #endsRun(partition: number): boolean {
    const blocks = this.#blocks;
    return blocks.inOrder && !blocks.ascendsTo(partition) && this.#runs?.continuesWith(blocks.partitions[0]) === true;
  }

  /** Makes the buffer larger, or if it may not grow, empties it first. */
  #addChunk(least: number): void {
    const size = Math.max(least, 2 * this.#buffers.transfer);
    const limit = Math.min(LARGEST_BUFFER, this.#context.memory.share / 3);
    let chunk = this.#buffered + size <= limit ? this.#buffers.tryToTake(size) : null;
    if (chunk === null) {
      if (this.#blocks.length > 0) this.#spill();
      chunk = this.#buffers.take(size);
    }
    this.#chunks.push(chunk);
    this.#buffered += size;
    this.#next = chunk;
    this.#end = chunk + size;
  }

  #spill(): void {
    this.#runs ??= new RunFile(this.#buffers, this.#context.memory.tempPath());
    const before = this.#runs.size;
    this.#drain(this.#runs);
    this.#context.memory.countSpill(this.#runs.size - before);
  }

  /** Hands over the buffer's frames by partition, and frees it. */
  #drain(sink: FrameSink): void {
    const { partitions, addresses, lengths } = this.#blocks;
    const order = this.#blocks.byPartition();
    for (let at = 0; at < order.length; at++) sink.add(partitions[order[at]], addresses[order[at]], lengths[order[at]]);
    for (const chunk of this.#chunks.splice(0)) this.#buffers.free(chunk);
    this.#blocks = new BlockList();
    this.#buffered = this.#next = this.#end = 0;
  }

  #close(): void {
    this.#buffers.close();
    this.#runs?.remove();
  }
}

/** One file with an index for each map task, made by sorting. */
export function sortShuffle(context: ShuffleContext): ShuffleManager<MapFile> {
  return {
    writer: (_id, partitions) => new SortWriter(context, partitions),
    reader: (maps, from, to) => readMapFiles(context, maps, from, to),
    release: removeMapFiles,
  };
}
