import { Appender } from './appender.ts';
import { type Buffers, withFile } from './disk.ts';
import { FrameCursor } from './frames.ts';

const FAN_IN = 16;

/** A range of a file in which frames ascend by partition. */
export type Run = readonly [start: number, end: number];

/** Takes a frame that is on the heap. */
export type FrameSink = (partition: number, address: number, size: number) => void;

/**
 * Gives the frames of runs that lie end to end in a file, by partition and then by run. No block is opened. Where there
 * are too many runs to read at once, neighbours are first merged into longer runs at the end of the file.
 */
export function mergeRuns(buffers: Buffers, path: string, runs: readonly Run[], sink: FrameSink): void {
  withFile(path, (fd) => {
    const window = Math.ceil(buffers.transfer / 2);
    const cursors = runs.slice(0, FAN_IN).map(() => new FrameCursor(buffers, window));
    const merge = (some: readonly Run[], into: FrameSink) =>
      mergeCursors(
        some.map(([start, end], i) => cursors[i].seek(fd, start, end)),
        into,
      );

    const base = runs[runs.length - 1][1];
    const out = new Appender(buffers, path);
    let left = runs;
    while (left.length > FAN_IN) {
      const longer: Run[] = [];
      for (let first = 0; first < left.length; first += FAN_IN) {
        const start = base + out.size;
        merge(left.slice(first, first + FAN_IN), (_partition, address, size) => out.append(address, size));
        longer.push([start, base + out.size]);
      }
      out.flush();
      left = longer;
    }
    merge(left, sink);
    for (const cursor of cursors) cursor.close();
  });
}

function mergeCursors(cursors: readonly FrameCursor[], sink: FrameSink): void {
  const heads = cursors.map((cursor) => (cursor.next() ? cursor.partition : Infinity));
  for (let partition = Math.min(...heads); partition < Infinity; ) {
    let next = Infinity;
    for (let i = 0; i < cursors.length; i++) {
      const cursor = cursors[i];
      while (heads[i] === partition) {
        sink(partition, cursor.address, cursor.size);
        heads[i] = cursor.next() ? cursor.partition : Infinity;
      }
      next = Math.min(next, heads[i]);
    }
    partition = next;
  }
}
