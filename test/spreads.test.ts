// A field that a function only spreads into its result is read only if something needs it later.

import { join } from 'node:path';
import { from, read } from 'millrace';
import { describe, expect, test } from 'vitest';
import { scratchFolder } from './files.fixture.ts';
import { onModel } from './runs.fixture.ts';

const INLINE = { executor: 'inline', onReport() {} };
const ROWS = [1, 2, 3].map((id) => ({ id, qty: id * 2, kind: `kind ${id % 2}`, note: `note ${id}` }));
const kinds = from([{ kind: 'kind 1', qty: 7 }]);
const joined = (type, fn) => (set) => set.join(kinds, { on: 'kind', type, with: fn });

/** Each with whether it does without `note`. */
const JOBS = [
  [(set) => set.map((r) => ({ ...r, n: r.qty + 1 })), true],
  [(set) => set.map(({ qty, ...rest }) => ({ n: qty, ...rest })), true],
  [(set) => set.map((r) => ({ id: 0, n: 1, ...r })).map((r) => ({ ...r, n: r.n + r.qty })), true],
  [(set) => set.map((r) => ({ ...r, n: Object.keys(r).length })), false],
  [(set) => set.map((r) => ({ ...r, n: r[r.id > 1 ? 'note' : 'kind'] })), false],
  [(set) => set.map(({ qty, ...rest }) => ({ ...rest, n: JSON.stringify(rest) })), false],
  [(set) => set.map((r) => ({ ...r, n: { ...r } })), false],
  [joined('inner', (a, b) => ({ ...a, ...b, n: a.qty })), true],
  [joined('left', (a, b) => ({ ...a, n: b?.qty ?? 0 })), true],
  [joined('inner', (a, b) => ({ ...b, id: a.id, n: a })), false],
];

describe.each(['parquet', 'csv', 'jsonl'])('from %s', (format) => {
  test.each(JOBS)('%s gives the same fields', async (job, isSpared) => {
    const path = join(scratchFolder(), `rows.${format}`);
    await from(ROWS).write(path, INLINE);
    for (const narrowed of [(set) => set, (set) => set.select('id', 'n')]) {
      const expected = await onModel(narrowed(job(from(ROWS))).sortBy('id')).collect();
      for (const compile of [true, false])
        expect(
          await narrowed(job(read(path)))
            .sortBy('id')
            .collect({ ...INLINE, compile }),
        ).toEqual(expected);
    }
    const plan = await job(read(path)).select('id', 'n').explain(INLINE);
    expect(/source of \((?:id|n|qty|kind|, )+\) {2}\[read /.test(plan)).toBe(isSpared);
  });
});
