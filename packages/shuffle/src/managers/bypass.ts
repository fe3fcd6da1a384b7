import type { Block, ShuffleContext, ShuffleManager, ShuffleWriter } from '@millrace/core';
import { Appender } from '../files/appender.ts';
import { Buffers, Room } from '../files/buffers.ts';
import { readExactly, remove, withFile } from '../files/disk.ts';
import { FRAME_HEADER, payloadOf, putFrame } from '../files/frames.ts';
import { type MapFile, MapFileWriter, readMapFiles, removeMapFiles } from '../files/map-file.ts';
import { checkPartition } from '../partition-checks.ts';

/**
 * Bypasses the sort: each block goes straight to a file for its partition, and at the end the files are joined. That
 * needs next to no memory, but a file for each partition of each map task.
 */
class BypassWriter implements ShuffleWriter<MapFile> {
  readonly #context: ShuffleContext;
  readonly #partitions: number;
  readonly #buffers: Buffers;
  readonly #room: Room;
  readonly #parts = new Map<number, { readonly path: string; size: number }>();
  #out: Appender | undefined;
  #path: string | undefined;

  constructor(context: ShuffleContext, partitions: number) {
    this.#context = context;
    this.#partitions = partitions;
    this.#buffers = new Buffers(context, 'bypass shuffle');
    this.#room = new Room(this.#buffers);
  }

  write(partition: number, block: Block): void {
    checkPartition(partition, this.#partitions);
    const part = this.#parts.get(partition) ?? { path: this.#context.memory.tempPath(), size: 0 };
    this.#parts.set(partition, part);
    const payload = payloadOf(block, this.#context.compress);
    const size = FRAME_HEADER + payload.length;
    const frame = this.#room.fit(size);
    putFrame(this.#buffers, frame, partition, payload, payload !== block);
    this.#out ??= new Appender(this.#buffers, part.path);
    this.#out.switchTo(part.path);
    this.#out.append(frame, size);
    part.size += size;
  }

  commit(): MapFile {
    try {
      if (!this.#out) return null;
      this.#out.flush();
      this.#path = this.#context.memory.tempPath();
      return this.#join(new MapFileWriter(this.#buffers, this.#path));
    } finally {
      this.#close();
    }
  }

  abort(): void {
    this.#close();
    if (this.#path) remove(this.#path);
  }

  #join(file: MapFileWriter): MapFile {
    const { bytes, transfer } = this.#buffers;
    const window = this.#room.fit(transfer);
    for (const [partition, { path, size }] of [...this.#parts].sort(([a], [b]) => a - b)) {
      withFile(path, (fd) => {
        for (let position = 0; position < size; position += transfer) {
          const length = Math.min(transfer, size - position);
          readExactly(fd, bytes, window, length, position);
          file.add(partition, window, length);
        }
      });
    }
    return file.finish(this.#partitions);
  }

  #close(): void {
    this.#buffers.close();
    for (const { path } of this.#parts.values()) remove(path);
    this.#parts.clear();
  }
}

/** One file with an index for each map task, made by joining a file for each partition. */
export function bypassShuffle(context: ShuffleContext): ShuffleManager<MapFile> {
  return {
    writer: (_id, partitions) => new BypassWriter(context, partitions),
    reader: (maps, from, to) => readMapFiles(context, maps, from, to),
    release: removeMapFiles,
  };
}
