import { existsSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { Heap } from '@millrace/codec';
import fc from 'fast-check';
import { expect, it } from 'vitest';
import { discard, Spool, spooledBlocks, spooledBytes } from './spool.ts';

const heap = new Heap();

it('gives back the same blocks, however they fall across pages and the file, and notices a changed bit', () => {
  const folder = mkdtempSync(join(tmpdir(), 'spool-test-'));
  const check = (blocks, free, place) => {
    const pages = new Map();
    const page = () => (pages.size < free ? pages.set(pages.size, new Uint8Array(16)).size - 1 : null);
    const memory = {
      reserve: () => ({ page, close() {} }),
      view: (number) => pages.get(number),
      free: (number) => pages.delete(number),
      tempPath: () => join(folder, 'spool'),
      countSpill() {},
    };
    const spool = new Spool({ memory, heap });
    for (const block of blocks) spool.append(block);
    const spooled = spool.finish();
    expect(Array.from(spooledBlocks({ memory, heap }, spooled), (block) => new Uint8Array(block))).toEqual(blocks);
    if (spooled.path) {
      const bytes = readFileSync(spooled.path);
      bytes[place % bytes.length] ^= 1;
      writeFileSync(spooled.path, bytes);
      expect(() => [...spooledBlocks({ memory, heap }, spooled)]).toThrow('is not as it was written');
    }
    discard(memory, spooled);
    expect([pages.size, existsSync(memory.tempPath())]).toEqual([0, false]);
  };
  fc.assert(fc.property(fc.array(fc.uint8Array({ minLength: 1, maxLength: 50 })), fc.nat(8), fc.nat(), check), {
    seed: 1,
  });
  rmSync(folder, { recursive: true });
});

it('hands over full pages from the front, and keeps exactly the rest', () => {
  const folder = mkdtempSync(join(tmpdir(), 'spool-test-'));
  const check = (blocks, free) => {
    const pages = [];
    const memory = {
      reserve: () => ({ page: () => (pages.length < free ? pages.push(new Uint8Array(16)) - 1 : null), close() {} }),
      view: (number) => pages[number],
      free() {},
      tempPath: () => join(folder, 'spool'),
      countSpill() {},
    };
    const taken = [];
    const spool = new Spool({ memory, heap }, (full) => taken.push(...full.map((page) => Buffer.from(pages[page]))));
    for (const block of blocks) spool.append(block);
    const spooled = spool.finish();
    const rest = Array.from(spooledBytes({ memory, heap }, spooled), (piece) => Buffer.from(piece));
    expect(Buffer.concat([...taken, ...rest])).toEqual(Buffer.concat(blocks));
    expect(spooled.pages.length).toBeLessThanOrEqual(4);
    discard(memory, spooled);
  };
  const blocks = fc.array(fc.uint8Array({ minLength: 1, maxLength: 150, size: 'max' }));
  fc.assert(fc.property(blocks, fc.nat(30), check), { seed: 1, numRuns: 300 });
  rmSync(folder, { recursive: true });
});
