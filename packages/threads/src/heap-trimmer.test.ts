import { getHeapStatistics } from 'node:v8';
import { GiB, MiB } from '@millrace/core';
import { expect, it, onTestFinished, vi } from 'vitest';
import { HeapTrimmer } from './heap-trimmer.ts';

const heapBytes = () => getHeapStatistics().total_heap_size;

const garbage = () => Array.from({ length: 30 }, () => new Array(MiB / 8).fill(0.5));

it('gives back what a heap gains late under a small share, and leaves alone what it gains at once', async () => {
  let now = 0;
  const clock = vi.spyOn(performance, 'now').mockImplementation(() => now);
  onTestFinished(() => clock.mockRestore());
  const trimmer = new HeapTrimmer();
  const later = (share) => {
    now += 1000;
    return trimmer.trim(share);
  };
  const settle = () => expect(Array.from({ length: 100 }, () => later(MiB)).filter(Boolean)).toEqual([]);

  settle();
  let kept = garbage();
  expect([later(GiB), later(512 * MiB)]).toEqual([undefined, undefined]);
  const before = heapBytes();
  kept.length = 0;
  await later(MiB);
  expect(heapBytes()).toBeLessThan(before - 25 * MiB);

  kept = garbage();
  settle();
  expect(kept).toHaveLength(30);
});
