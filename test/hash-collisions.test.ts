// No option swaps the hash function, so this drives the engine's own sources, on this thread.
import { KeyEncoder } from '@millrace/codec';
import { afterAll, describe, expect, test, vi } from 'vitest';
import { count, range } from '../packages/engine/src/index.ts';
import { SETTINGS } from './threads.fixture.ts';

const { keys } = KeyEncoder.prototype;
const constantHash = vi.spyOn(KeyEncoder.prototype, 'keys').mockImplementation(function (batch) {
  const encoded = keys.call(this, batch);
  return { ...encoded, hashes: encoded.hashes.fill(0) };
});
afterAll(() => constantHash.mockRestore());

const KEYS = 200;
const ids = [...Array(KEYS).keys()];
/** Each key twice, and together several times what a thread has of the least budget. */
const rows = (length = 2 * KEYS) => range(length).map((n) => ({ key: String(n % KEYS).padEnd(2000, '.') }));

describe.each(SETTINGS)('$name', ({ spills, options }) => {
  async function collect(set) {
    constantHash.mockClear();
    const onReport = vi.fn();
    const records = await set.collect({
      ...options,
      ...(spills && { memory: options.memory / 2 }),
      executor: 'inline',
      onReport,
    });
    expect(constantHash).toHaveBeenCalled();
    // The last stage writes no shuffle, so what it spills is its operator's.
    expect(onReport.mock.lastCall[0].stages.at(-1).spilledBytes > 0).toBe(spills);
    return records.sort((a, b) => a[0] - b[0]);
  }

  test.each(['hash', 'sort', 'none'])('a constant hash gives each group once with combine: %s', async (combine) => {
    const groups = rows().groupBy('key', { combine }).aggregate({ n: count() });
    expect(await collect(groups.map(({ key, n }) => [Number.parseInt(key, 10), n]))).toEqual(ids.map((id) => [id, 2]));
  });

  test('a constant hash gives each distinct key once', async () => {
    const kept = rows().distinct('key');
    expect(await collect(kept.map(({ key }) => [Number.parseInt(key, 10)]))).toEqual(ids.map((id) => [id]));
  });

  test('a constant hash joins each key with itself alone', async () => {
    const pair = (left, right) => [Number.parseInt(left.key, 10), Number.parseInt(right.key, 10)];
    const joined = rows(KEYS).join(rows(KEYS), { on: 'key', type: 'full', strategy: 'hash', with: pair });
    expect(await collect(joined)).toEqual(ids.map((id) => [id, id]));
  });
});
