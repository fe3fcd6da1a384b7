import { expect, test } from 'vitest';
import { SparkShuffle } from './spark-shuffle.ts';

/** The shuffle over a stand-in for its executor, which answers two blocks at a time. */
function setUp() {
  const stored = new Map();
  const readers = new Map();
  const answers = [];
  const shuffle = new SparkShuffle({
    send(kind, numbers, bytes) {
      if (kind === 'BLOCK') {
        const { wave, slot } = shuffle.place;
        const [sequence, partition] = numbers;
        stored.get(`${wave} ${slot}`).push({ wave, slot, sequence, partition, bytes: Buffer.from(bytes) });
      } else if (kind === 'OPEN') {
        const [reader, wave, fromSlot, toSlot, from, to] = numbers;
        const blocks = [...stored.values()]
          .flat()
          .filter(
            (b) => b.wave === wave && b.slot >= fromSlot && b.slot < toSlot && b.partition >= from && b.partition < to,
          )
          .sort((a, b) => a.slot - b.slot || a.sequence - b.sequence || a.partition - b.partition);
        readers.set(reader, blocks);
      } else {
        const left = readers.get(numbers[0]);
        for (const { slot, sequence, bytes } of left.splice(0, 2))
          answers.push({ kind: 'BLOCK', numbers: [slot, sequence], bytes });
        answers.push({ kind: left.length > 0 ? 'PAUSE' : 'END' });
      }
    },
    receive: () => answers.shift(),
  });
  /** Runs a map task, in place of any earlier run. A block's first character is its partition. */
  function map(wave, slot, blocks, end = 'commit') {
    shuffle.place = { wave, slot };
    stored.set(`${wave} ${slot}`, []);
    const writer = shuffle.writer({}, 3);
    for (const block of blocks) writer.write(Number(block[0]), Buffer.from(block));
    return writer[end]();
  }
  return { shuffle, map };
}

test('blocks come by map and then as written, across waves and past slots that were not committed', () => {
  const { shuffle, map } = setUp();
  const maps = [map(1, 0, ['1a', '0b', '1c']), map(2, 0, ['1d']), map(1, 2, []), map(1, 3, ['2e', '1f'])];
  map(1, 1, ['1 of an attempt that was dropped']);
  expect(Array.from(shuffle.reader(maps, 1, 2), String)).toEqual(['1a', '1c', '1d', '1f']);
  expect(Array.from(shuffle.reader(maps.slice(1), 0, 3), String)).toEqual(['1d', '2e', '1f']);
});

test('two readers can take turns', () => {
  const { shuffle, map } = setUp();
  const maps = [map(1, 0, ['0a', '1a', '0b', '1b', '0c', '1c'])];
  const right = shuffle.reader(maps, 1, 2);
  const pairs = Array.from(shuffle.reader(maps, 0, 1), (block) => `${block} ${right.next().value}`);
  expect(pairs).toEqual(['0a 1a', '0b 1b', '0c 1c']);
});

test('a map task that ran again and wrote the same is read', () => {
  const { shuffle, map } = setUp();
  const maps = [map(1, 0, ['0a', '1b'])];
  map(1, 0, ['0a', '1b']);
  expect(Array.from(shuffle.reader(maps, 0, 1), String)).toEqual(['0a']);
});

test.each([
  ['wrote other rows', ['0x', '1c'], 'commit'],
  ['differs only in another partition', ['0b', '1x'], 'commit'],
  ['wrote nothing', [], 'commit'],
  ['failed', ['0b'], 'abort'],
  ['failed at once', [], 'abort'],
])('none of a map task is read if it ran again and %s', (_, blocks, end) => {
  for (const after of [0, 1]) {
    const { shuffle, map } = setUp();
    const maps = [map(1, 0, ['0a']), map(1, 1, ['0b', '1c']), map(1, 2, ['0d'])].slice(0, 2 + after);
    map(1, 1, blocks, end);
    const reader = shuffle.reader(maps, 0, 1);
    expect(String(reader.next().value)).toBe('0a');
    expect(() => reader.next()).toThrow(expect.objectContaining({ code: 'BLOCK_LOST', place: { map: 1 } }));
  }
});
