import { expect, test } from 'vitest';
import { duration, exact, rounded } from '../figures.ts';
import { closingLine } from './display.ts';
import { frameOf } from './frame.ts';

const running = {
  id: 1,
  name: 'source → map → combine',
  state: 'running',
  fraction: 0.5,
  rows: 4e6,
  bytes: 2 ** 28,
  rowsPerSecond: 2e6,
  bytesPerSecond: 2 ** 27,
  spilledBytes: 0,
  elapsedMs: 2000,
  remainingMs: 2000,
};
const progress = (stages) => ({
  elapsedMs: 3000,
  memory: { used: 2 ** 20, budget: 2 ** 30 },
  spilledBytes: 2048,
  stages,
});

test('a frame has a line for each stage, and one for the job', () => {
  expect(frameOf(progress([running]), { columns: 90, rows: 24, colour: false })).toEqual([
    'stage 1 ██████░░░░░░  50%  2 s left · 2M rows/s · 128 MiB/s  source → map → combine',
    'memory 1 MiB of 1 GiB · spilled 2 KiB · 3 s so far',
  ]);
});

test('a frame fits any screen, and keeps the running stage in it', () => {
  for (let columns = 12; columns < 140; columns++) {
    const stages = Array.from({ length: 50 }, (_, id) => ({
      ...running,
      id,
      state: id < 30 ? 'done' : id === 30 ? 'running' : 'waiting',
      ...(id === 30 && { fraction: columns % 2 ? null : 0.99, elapsedMs: columns * 100 }),
    }));
    const lines = frameOf(progress(stages), { columns, rows: 8, colour: false });
    expect(lines.length).toBeLessThan(7);
    expect(Math.max(...lines.map((line) => line.length))).toBeLessThan(columns);
    expect(lines).toContainEqual(expect.stringMatching(/^stage 30/));
  }
});

test('only a job of half a second has a closing line', () => {
  const outputs = [{ path: 'out.csv', rows: 1200 }];
  expect(closingLine({ wallMs: 499, outputs })).toBeUndefined();
  expect(closingLine({ wallMs: 1540, outputs })).toBe('Done in 1.5 s: 1,200 rows to out.csv');
  expect(closingLine({ wallMs: 600, outputs: [{ path: null, rows: 101 }] })).toBe('Done in 600 ms: the first 100 rows');
});

test('figures round up into the next unit', () => {
  expect([9999, 10_000, 999_999, 1_250_000_000].map(rounded)).toEqual(['9,999', '10k', '1M', '1.3B']);
  expect([0.42, 999.6, 59_990, 3_599_900].map(duration)).toEqual(['0.4 ms', '1 s', '1 min 0 s', '1 h 0 min']);
  expect([-1234567, 1234.56789].map(exact)).toEqual(['-1,234,567', '1,234.56789']);
});
