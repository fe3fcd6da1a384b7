import { fileURLToPath } from 'node:url';
import { assertConforms, partitionerConformance, shuffleConformance } from '@millrace/testkit';
import { range } from 'millrace';
import { expect, test } from 'vitest';
import { jump } from '../examples/plugins/jump-partitioner.ts';
import { logShuffle } from '../examples/plugins/log-shuffle.ts';

const example = (name) => fileURLToPath(new URL(`../examples/plugins/${name}.ts`, import.meta.url));

test('the example shuffle conforms', () => assertConforms(shuffleConformance(logShuffle)));

test('the example partitioner conforms', () => assertConforms(partitionerConformance(() => ({ partition: jump }))));

test('the example partitioner moves keys only to a new partition, and about its fair share', () => {
  const moved = Array.from({ length: 10_000 }, (_, i) => `user ${i}`).filter((key) => jump(key, 9) !== jump(key, 10));
  expect(new Set(moved.map((key) => jump(key, 10)))).toEqual(new Set([9]));
  expect(Math.abs(moved.length - 1000)).toBeLessThan(100);
});

test('a job runs with both, on worker threads', async () => {
  const reports = [];
  const parts = await range(3000)
    .partitionCustom('jump', (n) => n % 100, 4)
    .mapPartition((numbers) => [[...numbers]])
    .collect({
      plugins: [example('log-shuffle'), example('jump-partitioner')],
      shuffle: 'log',
      parallelism: 2,
      onReport: (report) => reports.push(report),
    });
  const all = Array.from({ length: 3000 }, (_, n) => n);
  expect(parts).toEqual([0, 1, 2, 3].map((partition) => all.filter((n) => jump(n % 100, 4) === partition)));
  expect(reports[0].exchanges[0].shuffle).toBe('log');
});
