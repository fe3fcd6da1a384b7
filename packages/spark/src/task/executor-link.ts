import { readSync, writevSync } from 'node:fs';
import { decodeFrame, encodeFrame, type Frame, type Kind } from '../frames.ts';

/** A task process's line to its executor. Calls block, as those on spill files do. */
export interface ExecutorLink {
  send(kind: Kind, numbers: readonly number[], bytes?: Uint8Array): void;
  receive(): Frame;
}

/** NodeProcess.java puts the pipes here. */
const [INPUT, OUTPUT] = [3, 4];

export const pipeLink: ExecutorLink = {
  send(kind, numbers, bytes) {
    const pieces = encodeFrame(kind, numbers, bytes);
    while (pieces.length > 0) {
      let written = writevSync(OUTPUT, pieces);
      while (pieces.length > 0 && written >= pieces[0].length) written -= pieces.splice(0, 1)[0].length;
      if (written > 0) pieces[0] = pieces[0].subarray(written);
    }
  },

  receive() {
    const decoder = decodeFrame();
    for (;;) {
      const { done, value } = decoder.next();
      if (done) return value;
      for (let filled = 0; filled < value.length; ) {
        const length = readSync(INPUT, value, filled, value.length - filled, null);
        // The executor has ended.
        if (length === 0) process.exit();
        filled += length;
      }
    }
  },
};
