import { readdirSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { Arena, Heap } from '@millrace/kernels';
import { localMemory } from '@millrace/runtime-memory';
import fc from 'fast-check';
import { describe, expect, onTestFinished, test } from 'vitest';
import { assertConforms, shuffleConformance } from '../../../testkit/src/conformance/index.ts';
import { chooseShuffle } from '../choose.ts';
import { shuffles } from '../index.ts';

const heap = new Heap();
const openFiles = () => readdirSync('/dev/fd').length;

function open(name, bytes = '64MiB', compress = false) {
  const budget = localMemory({ bytes });
  const arena = new Arena(heap);
  onTestFinished(async () => {
    const leaks = budget.leaks();
    await budget.close();
    expect([leaks, arena.bytes]).toEqual([[], 0]);
  });
  const manager = shuffles[name]({ memory: budget.memory, arena, compress });
  const write = (map, partitions, blocks) => {
    const writer = manager.writer({ shuffle: 0, map, attempt: 0 }, partitions);
    for (const [partition, text] of blocks) writer.write(partition, Buffer.from(text));
    return writer.commit();
  };
  const read = (maps, from, to) => Array.from(manager.reader(maps, from, to), (block) => Buffer.from(block).toString());
  return { budget, manager, write, read };
}

const numbered = (count, partitions, size) =>
  Array.from({ length: count }, (_, i) => [(i * 31) % partitions, String(i).padEnd(size)]);
const textsOf = (blocks, partition) => blocks.filter(([p]) => p === partition).map(([, text]) => text);

describe.each(Object.keys(shuffles))('%s', (name) => {
  for (const check of shuffleConformance(shuffles[name])) test(check.name, check.run);

  test('conforms with compression', () =>
    assertConforms(shuffleConformance(shuffles[name], { compress: true }).slice(7)));

  test('keeps order through hundreds of spills, within the budget and with few files open', async () => {
    const { budget, manager, write, read } = open(name, '1MiB');
    const blocks = numbered(name === 'bypass' ? 500 : 4000, 50, 20_000);
    const before = openFiles();
    const maps = [write(0, 50, blocks)];
    for (const _block of manager.reader(maps, 0, 1)) expect(openFiles()).toBeLessThanOrEqual(before + 2);
    expect(read(maps, 7, 8)).toEqual(textsOf(blocks, 7));
    expect(budget.peak).toBeLessThanOrEqual(2 ** 20);
    expect(openFiles()).toBeLessThanOrEqual(before);
    await manager.release(maps);
  });

  test('keeps order when sweeps of ascending partitions are longer than its buffer, or shorter', async () => {
    const { manager, write, read } = open(name, '1MiB');
    const sweeps = [100, 3, 100, 100, 1, 40, 7, 100].flatMap((length) => Array.from({ length }, (_, p) => p));
    const blocks = sweeps.map((partition, i) => [partition, String(i).padEnd(9000)]);
    const maps = [write(0, 100, blocks)];
    for (const p of [0, 2, 39, 99]) expect(read(maps, p, p + 1)).toEqual(textsOf(blocks, p));
    expect(read(maps, 0, 100)).toHaveLength(blocks.length);
    await manager.release(maps);
  });

  test('takes more blocks than one list holds, and empty ones', async () => {
    const { manager, write, read } = open(name);
    const blocks = Array.from({ length: 70_000 }, (_, i) => [(i >> 10) % 3, i % 100 ? String(i) : '']);
    const maps = [write(0, 3, blocks)];
    expect(read(maps, 1, 2).join()).toBe(textsOf(blocks, 1).join());
    await manager.release(maps);
  });

  test('refuses a partition that does not exist', () => {
    const writer = open(name).manager.writer({ shuffle: 0, map: 0, attempt: 0 }, 2);
    expect(() => writer.write(2, Buffer.from('x'))).toThrow(/partition 2, of 2/);
    writer.abort();
  });
});

test('memory hands out shared pages, and spills only under pressure', async () => {
  const { budget, manager, write } = open('memory', '4MiB');
  const small = write(0, 2, numbered(10, 2, 1000));
  expect([...manager.reader([small], 0, 2)].every((block) => block.buffer instanceof SharedArrayBuffer)).toBe(true);
  expect(budget.spilledBytes).toBe(0);
  const large = write(1, 2, numbered(300, 2, 10_000));
  expect(budget.spilledBytes).toBeGreaterThan(0);
  const ordered = write(2, 1, numbered(10, 1, 10_000));
  expect(ordered.overflow).toBeNull();
  await manager.release([small, large, ordered]);
});

test('compression makes the file smaller', async () => {
  const { manager, write } = open('sort', '64MiB', true);
  const output = write(0, 2, numbered(100, 2, 10_000));
  expect(statSync(output.path).size).toBeLessThan(50_000);
  await manager.release([output]);
});

test('a change to any byte of a map file is found', async () => {
  const { manager, write, read } = open('sort');
  const maps = [null, write(1, 2, numbered(4, 2, 90))];
  const intact = readFileSync(maps[1].path);
  for (let at = 0; at < intact.length; at++) {
    writeFileSync(
      maps[1].path,
      intact.map((byte, i) => (i === at ? byte ^ (1 << (at % 8)) : byte)),
    );
    expect(() => [read(maps, 0, 1), read(maps, 1, 2)]).toThrow(
      expect.objectContaining({ code: 'BLOCK_LOST', place: { map: 1, file: maps[1].path } }),
    );
  }
  await manager.release(maps);
});

test('push reads merged files, and the originals for what is damaged or was too large to merge', async () => {
  const { manager, write, read } = open('push');
  const blocks = [
    [0, 'small'],
    [1, 'large'.padEnd(2 ** 21)],
    [2, 'merged'],
  ];
  const maps = [write(0, 3, blocks), write(1, 3, blocks)];
  const { folder } = maps[0];
  expect(readdirSync(folder)).toEqual(['0', '2']);
  writeFileSync(`${folder}/0`, readFileSync(`${folder}/0`).fill(0, 33, 35));
  expect(read(maps, 0, 2).map((text) => text.trim())).toEqual(['small', 'small', 'large', 'large']);
  for (const { original } of maps) rmSync(original.path);
  expect(read(maps, 2, 3)).toEqual(['merged', 'merged']);
  await manager.release(maps);
});

test('the checksum kernel agrees with its twin', () => {
  const absorb = (state, words) =>
    state.map((lane, i) => Math.imul(lane ^ words[i], 0x9e3779b1)).map((product) => product ^ (product >>> 15));
  const splat = (word) => [word, word, word, word];
  const twin = (bytes) => {
    const padded = new Uint8Array(Math.ceil(bytes.length / 16) * 16);
    padded.set(bytes);
    const states = [1, 2, 3, 4].map(splat);
    for (let at = 0; at < bytes.length; at += 16) {
      const lane = at < bytes.length - (bytes.length % 64) ? (at / 16) % 4 : 0;
      states[lane] = absorb(states[lane], new Int32Array(padded.buffer, at, 4));
    }
    return [...states, splat(bytes.length)].reduce(absorb, splat(5)).reduce((sum, lane) => (sum * 31 + lane) | 0);
  };
  const arena = new Arena(heap);
  const room = arena.u8(400);
  const property = fc.property(fc.uint8Array({ maxLength: 300, size: 'max' }), (bytes) => {
    room.set(bytes, 1);
    expect(arena.kernels.checksumBytes(room.byteOffset + 1, bytes.length)).toBe(twin(bytes));
  });
  fc.assert(property, { seed: 1 });
  arena.close();
});

test('auto keeps what fits in pages, and says why', () => {
  const choose = (bytes) => chooseShuffle({ partitions: 8, bytes, pageBytes: 2 ** 26 });
  expect([undefined, 2 ** 20, 2 ** 30].map((bytes) => choose(bytes).name)).toEqual(['memory', 'memory', 'sort']);
  expect(choose(2 ** 30).reason).toMatch(/1 GiB.*64 MiB/);
});

describe('shedding', () => {
  test('leaves every block that is still wanted, however the freed pages are used again', async () => {
    const { manager, write, read } = open('memory');
    const block = fc.tuple(fc.nat(5), fc.constantFrom(0, 1, 16, 70_000, 2 ** 17, 2 ** 18, 300_000));
    const maps = fc.array(fc.array(block, { maxLength: 12 }), { minLength: 1, maxLength: 3 });
    const check = async (sizes, firstMap, firstPartition) => {
      const blocks = sizes.map((map) => map.map(([to, size], i) => [to, String.fromCharCode(97 + i).repeat(size)]));
      const outputs = blocks.map((own, map) => write(map, 6, own));
      manager.shedder(outputs)(firstMap, firstPartition);
      const other = write(0, 1, [[0, '?'.repeat(2 ** 22)]]);
      for (let partition = firstPartition; partition < 6; partition++) {
        const wanted = textsOf(blocks.slice(firstMap).flat(), partition);
        expect(read(outputs.slice(firstMap), partition, partition + 1).join() === wanted.join()).toBe(true);
      }
      await manager.release([...outputs, other]);
    };
    await fc.assert(fc.asyncProperty(maps, fc.nat(2), fc.nat(6), check), { seed: 1, numRuns: 60 });
  });

  test('is refused where a block is in a file', async () => {
    const { manager, write } = open('memory', '1MiB');
    const outputs = [write(0, 50, numbered(100, 50, 20_000))];
    expect(manager.shedder(outputs)).toBeUndefined();
    await manager.release(outputs);
  });
});
