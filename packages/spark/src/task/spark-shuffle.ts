import { crc32 } from 'node:zlib';
import { type Block, MillraceError, type ShuffleManager, type ShuffleWriter } from '@millrace/core';
import type { Frame } from '../frames.ts';
import type { SparkOutput } from '../messages.ts';
import type { ExecutorLink } from './executor-link.ts';

/** The sequence number of a seal, which therefore sorts before its map's blocks. */
const SEAL = 0;

/**
 * Spark's shuffle, as a task sees it. When an executor dies, Spark silently reruns its map tasks, and a function may
 * then give other rows. Readers that saw some of each run would lose or repeat rows. So a map task ends by writing a
 * seal, the checksum of all its blocks, to every partition. A reader accepts only blocks under the seal that the
 * coordinator committed.
 */
export class SparkShuffle implements ShuffleManager<SparkOutput> {
  /** Where the running task's blocks go. */
  place = { wave: 0, slot: 0 };
  readonly #link: ExecutorLink;
  #readers = 0;

  constructor(link: ExecutorLink) {
    this.#link = link;
  }

  writer(_id: unknown, partitions: number): ShuffleWriter<SparkOutput> {
    const word = Buffer.alloc(4);
    let sequence = SEAL;
    let seal = 0;
    return {
      write: (partition, block) => {
        word.writeUInt32BE(partition);
        seal = crc32(block, crc32(word, seal));
        this.#link.send('BLOCK', [++sequence, partition], block);
      },
      commit: () => {
        word.writeUInt32BE(seal);
        for (let partition = 0; partition < partitions; partition++) this.#link.send('BLOCK', [SEAL, partition], word);
        return { ...this.place, seal };
      },
      // Blocks without a seal are never read.
      abort() {},
    };
  }

  *reader(maps: SparkOutput[], from: number, to: number): Generator<Block> {
    if (from >= to) return;
    // Neighbours in one wave are one fetch.
    for (let first = 0, end = 0; first < maps.length; first = end) {
      const { wave, slot } = maps[first];
      while (end < maps.length && maps[end].wave === wave && maps[end].slot === slot + end - first) end++;
      const seals = new Int32Array(end - first);
      let whole = 0;
      const checkUpTo = (place: number) => {
        for (; whole < place; whole++) if (seals[whole] !== to - from) throw changed(first + whole);
      };
      for (const { numbers, bytes } of this.#fetch(wave, slot, slot + seals.length, from, to)) {
        const place = numbers[0] - slot;
        if (numbers[1] !== SEAL) {
          checkUpTo(place + 1);
          yield bytes;
        } else if (bytes.readUInt32BE() === maps[first + place].seal) seals[place]++;
      }
      checkUpTo(seals.length);
    }
  }

  release(): void {}

  /** Each answer is read to its end before any of it is used, so that a task can have several readers open. */
  *#fetch(...rectangle: number[]): Generator<Frame> {
    const reader = this.#readers++;
    this.#link.send('OPEN', [reader, ...rectangle]);
    for (let more = true; more; ) {
      this.#link.send('MORE', [reader]);
      const blocks: Frame[] = [];
      let frame = this.#link.receive();
      for (; frame.kind === 'BLOCK'; frame = this.#link.receive()) blocks.push(frame);
      more = frame.kind === 'PAUSE';
      yield* blocks;
    }
  }
}

function changed(map: number): MillraceError {
  const message = 'Spark lost the output of a map task, and running that task again gave other rows.';
  return new MillraceError('BLOCK_LOST', message, { map });
}
