import { Arena, Heap } from '@millrace/kernels';
import { describe, expect, test } from 'vitest';
import { CompressionError, DecompressingReader, decompress, zstdCompressor } from './index.ts';

const heap = new Heap();
const compress = await zstdCompressor();

function randomOf(seed) {
  let state = seed;
  return (below) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * below);
  };
}

/** Noise, runs, short patterns and repeats from far back, in an alphabet of `letters`. */
function sampleOf(length, letters) {
  const random = randomOf(length + letters);
  const bytes = Buffer.alloc(length);
  for (let at = 0; at < length; ) {
    const back = at === 0 || random(2) ? 0 : 1 + random(Math.min(at, [1, 16, 2000, at][random(4)]));
    const end = Math.min(length, at + 1 + random([8, 40, 600][random(3)]));
    for (; at < end; at++) bytes[at] = back ? bytes[at - back] : Math.min(random(letters), random(letters));
  }
  return bytes;
}

const GUARD = 64;

/** Decompresses, and checks that nothing was written more than 32 bytes past the output. */
function whole(codec, bytes, size) {
  const arena = new Arena(heap);
  const [from, to] = [arena.u8(bytes.length), arena.u8(size + 32 + GUARD).fill(0xaa, size)];
  from.set(bytes);
  try {
    decompress(arena, codec, from.byteOffset, bytes.length, to.byteOffset, size);
    return Buffer.from(to.subarray(0, size));
  } finally {
    expect(to.subarray(-GUARD).every((byte) => byte === 0xaa)).toBe(true);
    arena.close();
  }
}

async function streamed(codec, bytes, step) {
  const arena = new Arena(heap);
  let at = 0;
  const read = (into) => {
    const piece = bytes.subarray(at, at + Math.min(step, into.length));
    into.set(piece);
    at += piece.length;
    return piece.length;
  };
  const reader = new DecompressingReader(arena, codec, { read });
  const [pieces, into] = [[], new Uint8Array(50_000)];
  for (let count = await reader.read(into); count > 0; count = await reader.read(into))
    pieces.push(into.slice(0, count));
  arena.close();
  return Buffer.concat(pieces);
}

const TEXT = Buffer.from(`${'to be or not to be, '.repeat(5)}that is the question`);
// `zstd --check` and `lz4 -BX --content-size` of the text.
const CHECKED = {
  zstd: Buffer.from('KLUv/SR4bQEAFAJ0byBiZSBvciBub3QgLGhhdCBpcyB0aGUgcXVlc3Rpb24DAHkTgQpe0M4vtTdQsA==', 'base64'),
  'lz4-frame': Buffer.from(
    'BCJNGHxAeAAAAAAAAAAULQAAANF0byBiZSBvciBub3QgDQASLAcADxQAOfAEaGF0IGlzIHRoZSBxdWVzdGlvblIs8xMAAAAASkfAhg==',
    'base64',
  ),
};

describe('Zstandard', () => {
  test.each([-5, 1, 3, 9, 17])('reads what the reference library writes at level %i', (level) => {
    for (const length of [0, 1, 40, 300, 5000, 280_000]) {
      for (const letters of [1, 5, 60, 256]) {
        const bytes = sampleOf(length, letters);
        expect(whole('zstd', compress(bytes, level), length).equals(bytes)).toBe(true);
      }
    }
  });

  test('reads a stream of several frames that is longer than its window, in pieces of any size', async () => {
    const bytes = sampleOf(2_500_000, 60);
    const skippable = Buffer.from([0x5a, 0x2a, 0x4d, 0x18, 3, 0, 0, 0, 1, 2, 3]);
    const stream = Buffer.concat([compress(bytes, 1), skippable, CHECKED.zstd]);
    for (const step of [999, Infinity])
      expect((await streamed('zstd', stream, step)).equals(Buffer.concat([bytes, TEXT]))).toBe(true);
    await expect(streamed('zstd', stream.subarray(0, -1), Infinity)).rejects.toThrow('ends early');
  });
});

test('Snappy has literals and matches of every form', async () => {
  const elements = [
    [2 << 2, 97, 98, 99],
    [1 | (3 << 2), 3],
    [2 | (19 << 2), 1, 0],
    [3 | (1 << 2), 29, 0, 0, 0],
    [60 << 2, 1, 120, 121],
  ];
  const bytes = Buffer.from([34, ...elements.flat()]);
  const text = `abcabcabca${'a'.repeat(20)}bcxy`;
  expect([String(whole('snappy', bytes, 34)), String(await streamed('snappy', bytes, 1))]).toEqual([text, text]);
});

/** Random elements with the output that they stand for. Many are the pairs and repeats that integers of 8 bytes give. */
function snappyOf(seed) {
  const random = randomOf(seed);
  const [elements, output] = [[], []];
  function literal(length) {
    const bytes = Array.from({ length }, () => random(256));
    elements.push((length - 1) << 2, ...bytes);
    output.push(...bytes);
  }
  function match(length, wanted) {
    const offset = Math.min(wanted, output.length);
    const isShort = length >= 4 && length < 12 && offset < 2048 && random(4) > 0;
    if (isShort) elements.push(1 | ((length - 4) << 2) | ((offset >> 8) << 5), offset & 255);
    else elements.push(2 | ((length - 1) << 2), offset & 255, offset >> 8);
    for (let i = 0; i < length; i++) output.push(output.at(-offset));
  }
  const oddOneIn = [2, 20, 200][seed % 3];
  for (const length = random(6000); output.length < length; ) {
    const isOdd = random(oddOneIn) === 0;
    const low = 1 + random(isOdd ? 60 : 4);
    literal(low);
    match(isOdd ? 1 + random(64) : 8 - low + Number(random(30) === 0), 1 + random(random(9) ? 5000 : 16));
    if (random(4) === 0) match(1 + random(64), 8);
  }
  const length = [(output.length & 127) | 128, output.length >> 7];
  return { bytes: Buffer.from([...length, ...elements]), output: Buffer.from(output) };
}

test("Snappy's quick loops give what its elements stand for", async () => {
  for (let seed = 0; seed < 150; seed++) {
    const { bytes, output } = snappyOf(seed);
    expect(whole('snappy', bytes, output.length).equals(output)).toBe(true);
    expect((await streamed('snappy', bytes, 1 + seed * 7)).equals(output)).toBe(true);
  }
});

test.each([
  ['a pair', [0, 1, 1 | (3 << 2), 8]],
  ['a repeat', [2 | (7 << 2), 8, 0]],
])('Snappy refuses %s that reaches before the output', (_, first) => {
  const rest = Array(40).fill([0, 1, 1 | (3 << 2), 8]);
  expect(() => whole('snappy', Buffer.from([200, 2, ...first, ...rest.flat()]), 328)).toThrow(CompressionError);
});

test('LZ4 frames are read as a stream, in pieces of any size', async () => {
  const frames = Buffer.concat([CHECKED['lz4-frame'], CHECKED['lz4-frame']]);
  for (const step of [1, 7, Infinity])
    expect(await streamed('lz4-frame', frames, step)).toEqual(Buffer.concat([TEXT, TEXT]));
  await expect(streamed('lz4-frame', frames.subarray(0, -1), Infinity)).rejects.toThrow('ends early');
});

test.each(['zstd', 'lz4-frame'])('no flipped bit gets past the checksums of %s', (codec) => {
  expect(whole(codec, CHECKED[codec], TEXT.length)).toEqual(TEXT);
  for (let bit = 0; bit < CHECKED[codec].length * 8; bit++) {
    const bytes = Buffer.from(CHECKED[codec]);
    bytes[bit >> 3] ^= 1 << (bit & 7);
    let result = TEXT;
    try {
      result = whole(codec, bytes, TEXT.length);
    } catch (error) {
      expect(error).toBeInstanceOf(CompressionError);
    }
    expect(result.equals(TEXT)).toBe(true);
  }
});

test.each(['zstd', 'snappy', 'lz4'])('%s refuses damaged bytes or stays within its output', (codec) => {
  const random = randomOf(7);
  const frame = compress(sampleOf(5000, 60), 3);
  let refused = 0;
  for (let round = 0; round < 1000; round++) {
    const bytes = Buffer.from(codec === 'zstd' ? frame : [0x88, 0x27, ...frame.subarray(random(500))]);
    for (let i = 0; i <= round % 3; i++) bytes[2 + random(bytes.length - 2)] = random(256);
    try {
      whole(codec, bytes, 5000);
    } catch (error) {
      expect(error).toBeInstanceOf(CompressionError);
      refused++;
    }
  }
  expect(refused).toBeGreaterThan(300);
});
