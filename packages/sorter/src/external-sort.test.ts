import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { afterAll, expect, it } from 'vitest';
import { externalSort } from './external-sort.ts';

const tempDir = mkdtempSync(join(tmpdir(), 'external-sort-'));
afterAll(() => rmSync(tempDir, { recursive: true }));

const rows = Array.from({ length: 30_000 }, (_, id) => ({ id, n: (id * 7919) % 1009, pad: 'p'.repeat(90) }));
async function* streamed() {
  yield* rows;
}
async function all(sorted) {
  const out = [];
  for await (const row of sorted) out.push(row);
  return out;
}

it.each([
  ['key', { key: (row) => row.n }],
  ['compare', { compare: (a, b) => a.n - b.n }],
])('sorts an async iterable of ten times its budget by %s, stably, and leaves nothing', async (_, order) => {
  const ids = [];
  let spilling = false;
  for await (const row of externalSort(streamed(), { ...order, memory: '256KiB', tempDir })) {
    if (ids.push(row.id) === 1) spilling = readdirSync(tempDir).length > 0;
  }
  expect(ids.join()).toBe(
    rows
      .toSorted((a, b) => a.n - b.n)
      .map((row) => row.id)
      .join(),
  );
  expect({ spilling, left: readdirSync(tempDir) }).toEqual({ spilling: true, left: [] });
});

it('removes its files when the caller leaves early', async () => {
  for await (const _ of externalSort(rows, { key: (row) => row.n, memory: '256KiB', tempDir })) break;
  expect(readdirSync(tempDir)).toEqual([]);
});

it('orders by code point, with null last in both directions', async () => {
  const values = ['\u{1F600}', null, 'z', '\uFF5E'];
  expect(await all(externalSort(values))).toEqual(['z', '\uFF5E', '\u{1F600}', null]);
  expect(await all(externalSort(values, { descending: true }))).toEqual(['\u{1F600}', '\uFF5E', 'z', null]);
});

it('names the field that cannot be stored', async () => {
  await expect(all(externalSort([{ a: { b: () => 1 } }]))).rejects.toThrow("field 'a.b' is a function");
});
