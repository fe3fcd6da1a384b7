import { Appender } from './appender.ts';
import type { Buffers } from './buffers.ts';
import { remove, withFile, writing } from './disk.ts';
import { FrameCursor, type FrameSink } from './frames.ts';

const FAN_IN = 16;
/** Stands for the partition of a run that has ended. No exchange has as many. */
const ENDED = 2 ** 31 - 1;

/** A range of the file in which frames ascend by partition. */
type Run = readonly [start: number, end: number];

/** A file of what a writer has spilled. Frames are appended as they come, and a run ends wherever partitions descend. */
export class RunFile implements FrameSink {
  readonly #buffers: Buffers;
  readonly #path: string;
  readonly #out: Appender;
  /** Where each run starts. */
  readonly #starts = [0];
  #partition = 0;

  constructor(buffers: Buffers, path: string) {
    this.#buffers = buffers;
    this.#path = path;
    this.#out = new Appender(buffers, path);
  }

  get size(): number {
    return this.#out.size;
  }

  /** Whether a frame of this partition would go on with the last run. */
  continuesWith(partition: number): boolean {
    return partition >= this.#partition;
  }

  add(partition: number, address: number, size: number): void {
    if (!this.continuesWith(partition)) this.#starts.push(this.size);
    this.#partition = partition;
    this.#out.append(address, size);
  }

  /**
   * Gives all the frames, by partition and then by run. No block is opened. Where there are too many runs to read at
   * once, neighbours are first merged into longer runs at the end of the file.
   */
  mergeInto(sink: FrameSink): void {
    this.#out.flush();
    let runs = this.#starts.map((start, i): Run => [start, this.#starts[i + 1] ?? this.size]);
    const window = Math.ceil(this.#buffers.transfer / 2);
    const cursors = runs.slice(0, FAN_IN).map(() => new FrameCursor(this.#buffers, window));
    const mergeAll = (fd: number) => {
      const open = (some: readonly Run[]) => some.map(([start, end], i) => cursors[i].seek(fd, start, end));
      while (runs.length > FAN_IN) {
        const longer: Run[] = [];
        for (let first = 0; first < runs.length; first += FAN_IN) {
          const start = this.size;
          merge(open(runs.slice(first, first + FAN_IN)), this);
          longer.push([start, this.size]);
        }
        this.#out.flush();
        runs = longer;
      }
      merge(open(runs), sink);
    };
    // No output has been committed yet, so a damaged run fails this task and loses no block.
    writing(this.#path, () => withFile(this.#path, mergeAll));
    for (const cursor of cursors) cursor.close();
  }

  remove(): void {
    remove(this.#path);
  }
}

function merge(cursors: readonly FrameCursor[], sink: FrameSink): void {
  const heads = Int32Array.from(cursors, (cursor) => (cursor.next() ? cursor.partition : ENDED));
  for (let partition = Math.min(...heads); partition !== ENDED; ) {
    let next = ENDED;
    for (let i = 0; i < cursors.length; i++) {
      const cursor = cursors[i];
      while (heads[i] === partition) {
        sink.add(partition, cursor.address, cursor.size);
        heads[i] = cursor.next() ? cursor.partition : ENDED;
      }
      next = Math.min(next, heads[i]);
    }
    partition = next;
  }
}
