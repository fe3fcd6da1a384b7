import { expect, test } from 'vitest';
import { gridOf, rangesToKeep } from './block-grid.ts';
import { MemoryHistory } from './memory-history.ts';
import { Timeline } from './timeline.ts';

const sum = (values) => values.reduce((a, b) => a + b, 0);

test('a timeline of 100,000 tasks stays small, loses no work and keeps its failures apart', () => {
  const timeline = new Timeline(0);
  for (let task = 0; task < 100_000; task++) {
    const began = (task >> 2) * 3;
    const outcome = task % 9973 === 5 ? 'failed' : 'done';
    timeline.add({ stage: (task >> 2) % 3, task, attempt: 0, outcome }, { thread: task % 4, began, ended: began + 2 });
  }
  const spans = timeline.spans();
  expect(spans.length).toBeLessThanOrEqual(3000);
  expect(sum(spans.map((span) => span.tasks))).toBe(100_000);
  expect(sum(spans.map((span) => span.busyMs))).toBe(200_000);
  expect(spans.filter((span) => span.outcome === 'failed').map(({ task, tasks }) => [task, tasks])).toEqual(
    Array.from({ length: 11 }, (_, i) => [5 + i * 9973, 1]),
  );
});

test('a timeline stays small when every task fails', () => {
  const timeline = new Timeline(0);
  for (let task = 0; task < 20_000; task++) {
    timeline.add(
      { stage: 0, task, attempt: 1, outcome: 'failed' },
      { thread: task % 256, began: task, ended: task + 1 },
    );
  }
  expect(timeline.spans().length).toBeLessThanOrEqual(3000);
});

test('memory history stays small, and keeps a peak that fell between two readings', () => {
  const history = new MemoryHistory();
  for (let ms = 0; ms < 100_000; ms += 2) history.add(ms, { used: 10, peak: ms < 777 ? 10 : 99, spilledBytes: ms });
  const samples = history.samples();
  expect(samples.length).toBeLessThanOrEqual(400);
  expect(samples.filter(({ bytes }) => bytes !== 10).map(({ bytes }) => bytes)).toEqual([99]);
  expect(samples.at(-1)).toEqual({ atMs: 99_998, bytes: 10, spilledBytes: 99_998 });
});

test('a small grid is exact, and a large one sums neighbours', () => {
  expect(gridOf([{ bytes: [1, 2] }, { bytes: [3, 4] }], 2).bytes).toEqual([
    [1, 2],
    [3, 4],
  ]);
  const bytes = Array.from({ length: 130 }, (_, partition) => (partition === 129 ? 7 : 1));
  const grid = gridOf(new Array(10_000).fill({ bytes }), 130);
  expect([grid.bytes.length, grid.bytes[0].length, grid.mapsPerRow, grid.partitionsPerColumn]).toEqual([
    32, 44, 313, 3,
  ]);
  expect([grid.bytes[0][0], grid.bytes[0][43]]).toEqual([313 * 3, 313 * 7]);
  expect(sum(grid.bytes.flat())).toBe(10_000 * 136);
});

test('of too many rectangles, those that split a partition are kept', () => {
  const whole = Array.from({ length: 500 }, (_, at) => ({ maps: [0, 8], partitions: [at, at + 1] }));
  const halves = [
    [0, 4],
    [4, 8],
  ].map((maps) => ({ maps, partitions: [500, 501] }));
  expect(rangesToKeep([...whole, ...halves], 8)).toEqual(halves);
  expect(rangesToKeep([whole[0], whole[0]], 8)).toEqual([whole[0]]);
});
