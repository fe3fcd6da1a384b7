import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { from, read } from 'millrace';
import { expect, test } from 'vitest';
import { scratchFolder } from './files.fixture.ts';
import { onModel } from './runs.fixture.ts';

const INLINE = { executor: 'inline', parallelism: 3, onReport() {} };
const ROWS = Array.from({ length: 300 }, (_, id) => {
  const day = new Date(Date.UTC(2024, 0, (id * id) % 11));
  return {
    k: id % 7,
    id,
    day: day.toISOString(),
    n: (id * 5) % 9,
    gap: id % 50 === 49 ? null : id % 4,
    note: `note ${id}`,
  };
});

test.each(['parquet', 'csv', 'jsonl'])(
  'a reduce of %s files keeps the record that calling it would',
  async (format) => {
    const folder = `${join(scratchFolder(), 'rows')}/`;
    await from(ROWS).write(folder, { ...INLINE, format, rowsPerFile: 40 });
    const reducers = [
      (a, b) => (b.day > a.day ? b : a),
      (a, b) => (a.n < b.n ? a : b),
      (a, b) => (a.gap <= b.gap ? a : b),
      // biome-ignore lint/complexity/useMathMinMax: these are texts
      (a, b) => ({ ...a, n: a.n + b.n, day: b.day < a.day ? b.day : a.day }),
    ];
    for (const fn of reducers)
      for (const narrowed of [(set) => set, (set) => set.select('k', 'id')]) {
        const job = (set) => narrowed(set.groupBy('k').reduce(fn)).sortBy('k');
        expect(await job(read(folder)).collect(INLINE), `${fn}`).toEqual(await onModel(job(from(ROWS))).collect());
      }
  },
);

test('a field that a reduce only passes on is not read unless it is needed', async () => {
  const path = join(scratchFolder(), 'rows.csv');
  writeFileSync(path, 'k,id,n,note\n1,2,3,a\n');
  const ids = read(path)
    .groupBy('k')
    .reduce((a, b) => (a.n < b.n ? a : b))
    .select('id');
  expect(await ids.explain(INLINE)).toMatch(/of \(k, id, n\)/);
});
