import type { Block, Reservation, ShuffleContext, ShuffleManager, ShuffleWriter } from '@millrace/core';
import { type MapFile, MapFileReader, removeMapFiles } from '../files/map-file.ts';
import { freeBefore, type Segment, SegmentReader, SegmentWriter } from '../pages/segment.ts';
import { checkPartition } from '../partition-checks.ts';
import { SortWriter } from './sort.ts';

/** A map task's output: its first blocks in pages, and the rest in a file once the budget refused a page. */
interface PagedOutput {
  readonly segments: readonly Segment[];
  readonly overflow: MapFile;
}

/** Fills pages until the budget refuses one. All later blocks go to a file, so each partition's stay in order. */
class MemoryWriter implements ShuffleWriter<PagedOutput> {
  readonly #context: ShuffleContext;
  readonly #partitions: number;
  readonly #reservation: Reservation;
  readonly #segments: Segment[] = [];
  #open: SegmentWriter | undefined;
  #overflow: SortWriter | undefined;

  constructor(context: ShuffleContext, partitions: number) {
    this.#context = context;
    this.#partitions = partitions;
    this.#reservation = context.memory.reserve('memory shuffle');
  }

  write(partition: number, block: Block): void {
    checkPartition(partition, this.#partitions);
    if (!this.#overflow) {
      if (this.#open?.full) this.#finishSegment();
      // The last pages are reserved for results that wait to be written in order, which have one partition.
      this.#open ??= new SegmentWriter(this.#context.memory, () => this.#reservation.page(this.#partitions > 1));
      if (this.#open.add(partition, block)) return;
      this.#finishSegment();
      this.#overflow = new SortWriter(this.#context, this.#partitions);
    }
    this.#overflow.write(partition, block);
  }

  commit(): PagedOutput {
    this.#finishSegment();
    const overflow = this.#overflow?.commit() ?? null;
    if (overflow) this.#context.memory.countSpill(overflow.indexAt);
    this.#reservation.close();
    return { segments: this.#segments.splice(0), overflow };
  }

  abort(): void {
    const held = [...this.#segments.splice(0), ...(this.#open ? [this.#open] : [])];
    this.#open = undefined;
    for (const { pages } of held) for (const page of pages) this.#context.memory.free(page);
    this.#reservation.close();
    this.#overflow?.abort();
  }

  #finishSegment(): void {
    const segment = this.#open?.finish();
    this.#open = undefined;
    if (segment?.blocks) this.#segments.push(segment);
  }
}

function shed({ memory }: ShuffleContext, maps: PagedOutput[], firstMap: number, firstPartition: number): void {
  for (const [map, { segments }] of maps.entries()) {
    for (const segment of segments) freeBefore(memory, segment, map < firstMap ? Infinity : firstPartition);
  }
}

function* read(context: ShuffleContext, maps: PagedOutput[], from: number, to: number): Generator<Block> {
  const pages = new SegmentReader(context.memory);
  let files: MapFileReader | undefined;
  try {
    for (const [map, { segments, overflow }] of maps.entries()) {
      for (const segment of segments) {
        pages.seek(segment, from, to);
        for (let block = pages.next(); block; block = pages.next()) yield block;
      }
      if (overflow === null) continue;
      files ??= new MapFileReader(context);
      files.seek(overflow, map, from, to);
      for (let block = files.next(); block; block = files.next()) yield block;
    }
  } finally {
    files?.close();
  }
}

/** Keeps blocks in pages that every thread can see, so a reader gets them without a copy. It spills under pressure. */
export function memoryShuffle(context: ShuffleContext): ShuffleManager<PagedOutput> {
  return {
    writer: (_id, partitions) => new MemoryWriter(context, partitions),
    reader: (maps, from, to) => read(context, maps, from, to),
    release(maps) {
      shed(context, maps, Infinity, Infinity);
      return removeMapFiles(maps.map(({ overflow }) => overflow));
    },
    // Pages can be freed early only if no block is in a file, since a file could be lost.
    shedder: (maps) =>
      maps.some(({ overflow }) => overflow) ? undefined : (...first) => shed(context, maps, ...first),
  };
}
